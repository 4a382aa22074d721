#pragma once

#include <string>
#include <vector>

namespace shakedown::signoff {

struct Repair {
  std::vector<std::string> nodes;
  double seconds = 0;  // since 1970
  std::string note;
};

struct RepairFile {
  std::vector<Repair> repairs;
  std::vector<std::size_t> commented_out;  // the lines of comments that have a time
};

// Lines of a hostlist, a time with its zone, and any words. Throws SharedError.
RepairFile read_repairs(const std::string& path);

// Whether it is named as the batch script names its own, and is not empty.
bool is_repair_file(const std::string& path);

}  // namespace shakedown::signoff
