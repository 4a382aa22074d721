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

// One line of names and commas; nothing if there is no node to pull.
std::string render_exclude_list(const Assessment& assessment, std::vector<std::string>& warnings);

}  // namespace shakedown::signoff
