#pragma once

#include <string>

namespace shakedown::signoff {

// "cut-short: it was so slow that …", for a reader who has not seen the manual.
std::string explain_label(const std::string& label);

}  // namespace shakedown::signoff
