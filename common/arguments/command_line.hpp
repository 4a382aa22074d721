#pragma once

#include "common/arguments/axis.hpp"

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

// What users see of a miniapp. Help, --dry-run, the contract's checks and the columns follow.
struct Interface {
  Schema schema;
  std::string summary;
  std::vector<Option> options = {};
  std::vector<Preset> presets = {};
  int default_samples = 10;
  // Arguments that start with this are left in Settings::passed_through for a library.
  std::string pass_through_prefix = {};
};

enum class Format { table, csv, json };

// The command line, parsed.
struct Settings {
  std::vector<std::string> command;
  std::string help;     // for --help: print this, and do no more
  std::string error;    // for bad usage; held back so that one rank can print it
  Selection selection;  // the axis flags that were given
  std::map<std::string, std::string> options;  // a switch is present, and empty, when given
  std::vector<std::string> passed_through, clause_ids;
  Format format = Format::table;
  std::string out_dir, limits_path, note;
  int samples = 0;
  bool samples_given = false;  // by --samples or a preset
  int least_samples = 1;       // what the current case's clauses need; `samples` is raised to it
  double timeout_seconds = 300;
  std::uint64_t seed = 1;
  bool dry_run = false, verbose = false, version = false;
};

Settings parse_command_line(const Interface& interface, const std::vector<std::string>& command);

}  // namespace shakedown
