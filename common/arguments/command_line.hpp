#pragma once

#include <string>
#include <vector>

#include "common/run/miniapp.hpp"

namespace shakedown {

struct CommandLine {
  Settings settings;
  std::string text;   // for --help or --version: print this, and do no more
  std::string error;  // for bad usage; held back so that one rank can print it
};

CommandLine parse_command_line(const Miniapp& miniapp, const std::vector<std::string>& command);

// The build's versions, then the miniapp's libraries'.
Fields software_of(const Miniapp& miniapp);

}  // namespace shakedown
