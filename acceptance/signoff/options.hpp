#pragma once

#include <string>
#include <vector>

#include "common/run/miniapp.hpp"

namespace shakedown::signoff {

// A text is empty if its flag was not given.
struct Options {
  std::vector<std::string> command, results, baseline;
  std::string limits, hosts, html, exclude_file;
  Format format = Format::table;
  bool verbose = false;
  std::string print_instead;  // --help or --version
};

// Throws std::runtime_error, and leaves in `options` what it had read by then.
void parse_options(const std::vector<std::string>& command, Options& options);

}  // namespace shakedown::signoff
