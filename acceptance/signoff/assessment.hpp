#pragma once

#include <optional>
#include <string>
#include <vector>

#include "acceptance/signoff/campaign/roster.hpp"
#include "acceptance/signoff/judging/baseline.hpp"
#include "acceptance/signoff/judging/judge.hpp"
#include "acceptance/signoff/options.hpp"
#include "common/contract/verdict.hpp"

namespace shakedown::signoff {

// All that the user gave, read.
struct Inputs {
  Contract contract;  // no clauses without --limits
  std::string contract_checksum;
  Roster roster;
  History history;
  std::string unread_repairs;  // a file of them among the results
  Campaign campaign;
  std::optional<Campaign> baseline;
  std::optional<Means> means;  // with --plan
};

// Throws SharedError.
Inputs read_inputs(const Options& options);

// One case over all its subjects, whether or not a clause is about it.
struct Overview {
  Id series = 0;
  std::vector<std::optional<Fleet>> medians = {};  // by metric
  std::size_t lead = 0;                            // the first metric that it has
  Fleet fleet = {};                                // of that metric
  std::vector<std::string> labels = {};
};

// What the reports print. It points into the inputs.
struct Assessment {
  const Inputs& inputs;
  std::vector<Finding> findings = {};
  std::map<std::string, std::vector<Overview>> overviews = {};  // by miniapp
  Blame blame = {};
  std::vector<PlannedStep> plan = {};
  std::set<Id> untested = {};
  std::optional<Comparison> comparison = {};
  std::vector<std::string> shortfalls = {};  // each makes the campaign incomplete
  bool has_damage = false;                   // among those
  std::vector<std::string> warnings = {};

  std::vector<Verdict> verdicts() const;
  Outcome outcome() const;
  // In order of name.
  std::map<std::string, Id> nodes_to_pull() const;
};

// Throws SharedError for a mistake in a clause.
Assessment assess(const Inputs& inputs);

}  // namespace shakedown::signoff
