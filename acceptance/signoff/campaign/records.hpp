#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "common/results/record.hpp"

namespace shakedown::signoff {

// Verdicts, which a reader works out afresh, and kinds that it does not know are monostate.
struct Record {
  std::string run_id;
  std::variant<std::monostate, RunRecord, Result, Suspect, EndRecord> body;
};

// Throws std::runtime_error with the cause. A newer `format` throws SharedError.
Record parse_record(std::string_view line);

}  // namespace shakedown::signoff
