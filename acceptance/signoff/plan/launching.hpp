#pragma once

#include <set>

#include "common/contract/contract.hpp"
#include "common/contract/hosts.hpp"

namespace shakedown::signoff {

// How a clause has to be launched. It follows from the clause alone, since there may be no result
// yet to declare its miniapp.
struct Launching {
  // `ranks_per_node` is for a clause that does not say; 0 chooses.
  Launching(const Clause& clause, std::uint64_t ranks_per_node, bool one_node);

  bool tasks_alone = false;    // each task is a run of its own
  bool needs_partner = false;  // it measures between nodes
  bool pairs_ranks = false;    // so an odd one would sit out
  bool needs_all = false;      // its figures or pairs depend on which nodes take part
  bool of_the_whole = false;   // its figure would be lower on a part of the machine
  bool of_all_rails = false;   // so it needs a rank for each NIC
  bool spans_leaves = false;   // and all of its nodes are at hand; the planner sets it
  std::uint64_t ranks = 1;     // on each node

  // Whether ranks are dealt out to the nodes in turn, and not in blocks.
  bool is_cyclic(std::size_t nodes, std::uint64_t ranks_per_node) const;
  // As few launches as give each of `owed` a figure, out of `pool`. A pool of one gets the
  // nearest of `spares` for a partner.
  std::vector<std::set<Id>> cover(std::set<Id> owed, const std::set<Id>& pool,
                                  const std::set<Id>& spares, std::uint64_t ranks_per_node) const;

 private:
  std::size_t most_nodes(std::size_t nodes, std::uint64_t ranks_per_node) const;

  std::vector<Term> sizes_;  // on `nodes` and `ranks`
  bool within_node_ = false, neighbors_ = false;
};

}  // namespace shakedown::signoff
