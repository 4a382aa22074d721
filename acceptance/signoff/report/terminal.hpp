#pragma once

#include <string>
#include <vector>

#include "acceptance/signoff/assessment.hpp"

namespace shakedown::signoff {

// Without --verbose it fits a screen, however large the campaign. It ends in the RESULT: line.
std::string render_summary(const Options& options, const Assessment& assessment);

// A row per clause.
std::string render_csv(const Assessment& assessment);
// Suspect, verdict and end records.
std::string render_json(const Assessment& assessment);

// "so far: PASS NET-1; NOT TESTED NET-2"
std::string render_verdicts_so_far(const Assessment& assessment);

}  // namespace shakedown::signoff
