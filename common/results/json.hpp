#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "common/results/record.hpp"

namespace shakedown {

// One line of JSON Lines, with its newline. Bytes that are not UTF-8 become U+FFFD.
std::string to_json(const RunRecord& run);
std::string to_json(const std::string& run_id, const Result& result);
std::string to_json(const std::string& run_id, const Suspect& suspect);
std::string to_json(const std::string& run_id, const Verdict& verdict);
std::string to_json(const std::string& run_id, const EndRecord& end);
// For --dry-run: a case, and the ids of the clauses that it will answer.
std::string planned_case_json(const Case& planned, const std::vector<std::string>& clause_ids);

// Verdicts, which a reader works out afresh, and kinds that it does not know are monostate.
struct Record {
  std::string run_id;
  std::variant<std::monostate, RunRecord, Result, Suspect, EndRecord> body;
};

// Throws std::runtime_error with the cause. A newer `format` throws SharedError.
Record parse_record(std::string_view line);

}  // namespace shakedown
