#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "common/arguments/axis.hpp"
#include "common/results/table.hpp"

namespace shakedown {

// A flag that is not an axis, so it must not change what a figure means.
struct Option {
  std::string name;        // without the dashes
  std::string value_name;  // "DIR"; empty for a switch
  std::string help;
  std::string fallback = {};  // the value when it is not given
};

// Flags under one name. What the user gives beside --preset overrides it, flag by flag.
struct Preset {
  std::string name;
  std::string help;
  std::map<std::string, std::string> flags;  // {{"size", "100kB:1MB:100kB"}, {"samples", "100"}}
};

enum class Format { table, csv, json };

// The command line, parsed.
struct Settings {
  std::vector<std::string> command;
  Selection selection;                         // the axis flags that were given
  std::map<std::string, std::string> options;  // a switch is present, and empty, when given
  std::vector<std::string> passed_through;
  Format format = Format::table;
  std::string out_dir, limits_path, note;
  int samples = 0;
  bool samples_given = false;  // by --samples or a preset
  double timeout_seconds = 300;
  std::uint64_t seed = 1;
  bool dry_run = false, verbose = false;
};

// Reads a file on rank 0 and returns its bytes on every rank; SharedError past `most_bytes`.
using SharedFileReader =
    std::function<std::string(const std::string& path, std::size_t most_bytes)>;

// All that a miniapp declares. Help, --dry-run, the contract's checks and the columns follow.
// The hooks run alike on every rank, and may throw SharedError.
struct Miniapp {
  Schema schema;
  std::string summary;
  std::vector<Option> options = {};
  std::vector<Preset> presets = {};
  int default_samples = 10;
  // Arguments that start with this are left in Settings::passed_through for a library.
  std::string pass_through_prefix = {};

  // Library versions, for --version and the run record. MPI may not have started.
  std::function<Fields()> software = {};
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
