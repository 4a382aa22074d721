#pragma once

#include "acceptance/signoff/assessment.hpp"

namespace shakedown::signoff {

// The campaign in plain words, short enough for the first page however large it is.
struct DigestEntry {
  std::string heading, tone;  // a verdict's name as a class of the page, or empty
  std::vector<std::string> lines;
};
std::vector<DigestEntry> digest_of(const Assessment& assessment);

}  // namespace shakedown::signoff
