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

// A repairs.txt that lies among the results, or beside their steps, and is not as `given`. Empty if
// there is none.
std::string find_unread_repairs(const std::vector<std::string>& paths,
                                const std::vector<std::string>& files, const std::string& given);

}  // namespace shakedown::signoff
