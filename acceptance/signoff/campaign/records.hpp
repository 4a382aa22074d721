#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "common/results/record.hpp"

namespace shakedown::signoff {

// On the records that signoff prints. They are passed over, so they may be kept among the results.
inline constexpr std::string_view own_run_id = "signoff";

// A result has only the details that signoff uses.
// Verdicts, which a reader works out afresh, and kinds that it does not know are monostate.
struct Record {
  std::string run_id;
  std::variant<std::monostate, RunRecord, Result, Suspect, EndRecord> body = {};
  std::string key = {};      // the same for runs of one schema, and for results of one case
  bool states_load = false;  // of a run: it has ranks_per_node, which is otherwise worked out
};

// Throws std::runtime_error with the cause. A newer `format` throws SharedError.
Record parse_record(std::string_view line);

// Since 1970, of a time as the records give it. Nothing for any other text.
std::optional<double> seconds_of(const std::string& time);

}  // namespace shakedown::signoff
