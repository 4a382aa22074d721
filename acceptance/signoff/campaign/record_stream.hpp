#pragma once

#include <functional>
#include <string>
#include <vector>

#include "acceptance/signoff/campaign/records.hpp"

namespace shakedown::signoff {

struct FoundFiles {
  std::vector<std::string> files;        // in order of name
  std::vector<std::string> passed_over;  // results under another ending, archives and broken links
};

// The files that are named, and the .jsonl files and journals anywhere under the folders. Throws
// SharedError.
FoundFiles find_result_files(const std::vector<std::string>& paths, bool may_be_empty = false);

struct Line {
  std::size_t file = 0, number = 0;
  std::size_t hash = 0;    // of its text
  Record record = {};      // if there is no fault
  std::string fault = {};  // why it is not a record
};

// Calls `use` for each line that is not blank, in order and one at a time, on any thread.
// Throws SharedError for a file that cannot be read, or is in a newer format.
void for_each_line(const std::vector<std::string>& files,
                   const std::function<void(const Line&)>& use);

}  // namespace shakedown::signoff
