#pragma once

#include "common/contract/contract.hpp"
#include "common/contract/hosts.hpp"

// The one ruling on a clause, for a launch and for a campaign. docs/contract.md states it.
namespace shakedown {

// A run, as the ruling sees it.
struct Witness {
  std::vector<Id> hosts;
  std::uint64_t ranks_per_node = 0;
  Id launch = 0;        // in order of starting
  Fields storage = {};  // the `filesystem` and `mount` that it wrote to
};

// A result, as one clause sees it. All that it points to must outlast the Judgement.
struct Exhibit {
  const Witness* run;
  const Case* parameters;
  const Fields* subject;
  const std::vector<Id>* hosts;  // a node, the two ends of a pair, or all that shared a file
  Status status;
  const std::string* reason;
  const std::vector<std::string>* labels;
  std::optional<double> figure;
  std::uint64_t samples;  // 0 if it lacks the metric

  Id series;               // numbers the parameters
  Id identity;             // what `subjects` and `launches` count: alike for both ways of a pair
  std::uint64_t route;     // what is judged by itself: a direction, or some nodes at a file system
  std::uint64_t load = 0;  // alike in runs whose figures can be compared
  const std::set<Id>* aliases = nullptr;  // other identities of the same hardware
  bool set_aside = false;                 // by a repair: it then only shows what is owed
};
using Exhibits = std::vector<Exhibit>;
bool is_cpu(const Case& c, const Fields& subject);
inline bool is_cpu(const Exhibit& e) { return is_cpu(*e.parameters, *e.subject); }

// The hardware that is to be accepted.
struct Machine {
  Hosts hosts;
  std::multimap<Id, Fields> devices = {};  // by host: as runs list them, some marked `gone`
  std::string doubt = {};                  // why the results may not all be its own
  bool one_launch = false;                 // what only a campaign can answer is then DEFERRED
  // What only shows between runs, given each case in turn, its evidence, and what was set aside.
  std::function<std::string(const Case&, const Exhibits&, const Exhibits&)> debt_in = {};
};

// What one route achieved in one case.
struct Standing {
  Exhibit exhibit;                    // its first
  std::vector<double> launches = {};  // its worst result in each
  double figure = 0;                  // across those, in the metric's unit
  double reference = 0;               // 100% of a relative limit
  double judged = 0;                  // in the clause's base unit
};

struct Judgement {
  Verdict verdict;
  std::vector<std::vector<Standing>> cases = {};  // those that could be weighed
  std::set<Id> untested = {}, unfinished = {};    // hosts with no figure in a case, or for a device
  std::size_t subjects = SIZE_MAX;                // the fewest, in any case
};

// `exhibits_of` gives the results that have a case's axes. The clause's other terms apply here.
Judgement rule(const Schema& schema, const BoundClause& bound, const Machine& machine,
               const std::function<Exhibits(const Case&)>& exhibits_of);

double figure_across(const std::vector<double>& launches, Across across, bool high_is_best);
// The figure that the best quarter reach, or the best `fewest` if those are more.
double best_quarter(std::vector<double> figures, std::size_t fewest, bool high_is_best);

// The hosts that the clause's terms on hosts and switches select: a set for each end of a pair that
// it names. Names that are not of the machine go to `absent`.
std::vector<std::set<Id>> named_ends(const BoundClause& bound, const Hosts& hosts,
                                     std::vector<std::string>& absent);

// What `subjects` counts, as text: a subject without ranks or switches, a pair in either order.
std::string subject_identity(const Schema& schema, const Fields& subject);

// The ids of a subject's devices, each with its host.
std::vector<std::pair<Id, std::string>> devices_in(const Fields& subject,
                                                   const std::vector<Id>& hosts);

// Where the wall clock contradicts an event timer, its figures take the timer's place.
void correct_timer(Result& result);

}  // namespace shakedown
