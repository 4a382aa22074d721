#pragma once

#include <string>
#include <vector>

#include "acceptance/signoff/assessment.hpp"

namespace shakedown::signoff {

// The report as one HTML page. If gnuplot cannot draw, it adds a warning and keeps the tables.
std::string render_page(const Options& options, const Assessment& assessment,
                        std::vector<std::string>& warnings);

// What stands in for the report when there can be none.
std::string render_page_of_error(const std::string& cause);

}  // namespace shakedown::signoff
