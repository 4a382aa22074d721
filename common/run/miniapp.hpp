#pragma once

#include <functional>
#include <string>
#include <vector>

#include "common/arguments/command_line.hpp"
#include "common/results/table.hpp"

namespace shakedown {

// Reads a file on rank 0 and returns its bytes on every rank; SharedError past `most_bytes`.
using SharedFileReader =
    std::function<std::string(const std::string& path, std::size_t most_bytes)>;

// All that a miniapp declares. The hooks run alike on every rank, and may throw SharedError.
struct Miniapp {
  Interface interface;
  // Library versions, for --version and the run record. MPI may not have started.
  std::function<Fields()> software = [] { return Fields(); };
  // How to lay out these cases.
  std::function<std::vector<Table>(const std::vector<Case>&)> tables = {};
  // Optional: turns the axis flags into several selections, whose cases follow one another.
  std::function<std::vector<Selection>(const Settings&, const SharedFileReader&)> selections = {};
  // Optional: refuses bad options and impossible cases, before --dry-run or any measuring.
  std::function<void(const Settings&, const std::vector<Case>&)> check = {};
  // Optional: if it returns text, that is printed in place of a run (for a flag such as --list).
  std::function<std::string(const Settings&)> listing = {};
};

}  // namespace shakedown
