#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace shakedown::signoff {

// The hosts of a plain list, an MPI host file, a table with a column of nodes as sinfo prints it,
// or Slurm's NodeName= lines. An entry is a name, or NODE=HOSTNAME for a node that calls itself
// otherwise than Slurm does. Throws SharedError with the line, where a word may be no host.
std::vector<std::string> parse_host_file(std::string_view bytes, const std::string& file_name);

// The first few words, in comments or anywhere, that look like the `entries` and are not among
// them.
std::vector<std::string> hosts_passed_over(std::string_view bytes, const std::string& file_name,
                                           const std::vector<std::string>& entries);

}  // namespace shakedown::signoff
