#pragma once

#include <set>
#include <string>
#include <vector>

#include "acceptance/signoff/campaign/figures.hpp"
#include "acceptance/signoff/campaign/roster.hpp"
#include "common/contract/contract.hpp"

// Whether enough was measured for a clause to pass.
namespace shakedown::signoff {

inline constexpr std::size_t fewest_for_a_median = 3;

// The results that answer one case of a clause.
struct Evidence {
  const Campaign& campaign;
  const App& app;
  const BoundClause& bound;
  const Case& wanted;
  const std::vector<const Reading*>& readings;
  Measure measure;
  std::vector<Figure> figures;

  std::size_t subjects() const;
  // "test=pingpong size=8, n01 -> n02"
  std::string describe(Id series, Id subject) const;
};

// Names the hosts that have fewer devices than another; empty if there are none.
std::string missing_devices(const Campaign& campaign, const App& app,
                            const std::vector<Figure>& figures);

// The first reason why this case is not tested; empty if there is none.
std::string find_gap(const Evidence& evidence);

// The hosts of the roster that a clause is about: all, unless it has a term on host or peer.
std::vector<Id> hosts_concerned(const BoundClause& bound, const Roster& roster);

// Adds those of `expected` that have no figure in this case.
void add_untested(const Evidence& evidence, const std::vector<Id>& expected,
                  std::set<Id>& untested);

// The hosts of the roster that are behind no verified result at all.
std::set<Id> hosts_without_results(const Campaign& campaign, const Roster& roster);

// "n01, n02, and 7 more"
std::string list_hosts(const Campaign& campaign, const std::set<Id>& hosts, std::size_t most);

}  // namespace shakedown::signoff
