#pragma once

#include "common/arguments/command_line.hpp"
#include "common/contract/contract.hpp"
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

// What a run will measure.
struct Plan {
  std::vector<Case> cases;
  std::vector<std::vector<std::string>> clause_ids;  // for each case, the clauses that it answers
  std::vector<BoundClause> clauses;                  // empty without --limits
  std::map<std::string, int> least_samples;          // by case, as its clauses need
  std::vector<std::string> warnings;
  std::string doubt;  // the contract's
};

// The axis flags' cases; with --limits, the contract's, narrowed by the flags. Throws SharedError.
Plan make_plan(const Miniapp& miniapp, const Settings& settings, const SharedFileReader& read);
// What --dry-run prints.
std::string render_plan(const Schema& schema, const Plan& plan, Format format);

}  // namespace shakedown
