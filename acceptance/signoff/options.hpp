#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/run/miniapp.hpp"

namespace shakedown::signoff {

// A text is empty if its flag was not given.
struct Options {
  std::vector<std::string> command, results, baseline;
  std::string limits, hosts, repairs, html, exclude_file, drain_file;
  bool plan = false;
  std::string plan_on;
  std::size_t plan_launches = 1;
  std::map<std::string, std::uint64_t> plan_ranks_per_node;  // by miniapp
  Format format = Format::table;
  bool verbose = false;
  std::string print_instead;  // --help or --version
  std::string doubt;          // why the words may not mean what was meant
};

// Throws std::runtime_error, and leaves in `options` what it had read by then.
void parse_options(const std::vector<std::string>& command, Options& options);

}  // namespace shakedown::signoff
