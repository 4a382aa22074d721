#pragma once

#include "common/results/record.hpp"

namespace shakedown {

// One line of JSON Lines, in ASCII, with its newline. Bytes that are not UTF-8 become U+FFFD.
std::string to_json(const RunRecord& run);
std::string to_json(const std::string& run_id, const Result& result);
std::string to_json(const std::string& run_id, const Suspect& suspect);
std::string to_json(const std::string& run_id, const Verdict& verdict);
std::string to_json(const std::string& run_id, const EndRecord& end);
// For --dry-run: a case, and the ids of the clauses that it will answer.
std::string planned_case_json(const Case& planned, const std::vector<std::string>& clause_ids);

// For what to_json wrote, as results travel between ranks.
Result parse_result(std::string_view line);

}  // namespace shakedown
