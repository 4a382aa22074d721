#pragma once

#include <string>
#include <vector>

namespace shakedown::signoff {

struct Repair {
  std::vector<std::string> nodes;
  double seconds = 0;  // since 1970
  std::string note;
};

// Lines of a hostlist, a time with its zone, and any words. Throws SharedError.
std::vector<Repair> read_repairs(const std::string& path);

}  // namespace shakedown::signoff
