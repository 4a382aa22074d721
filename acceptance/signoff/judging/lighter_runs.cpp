#include "acceptance/signoff/judging/lighter_runs.hpp"

#include <fmt/format.h>

#include "acceptance/signoff/judging/threads.hpp"
#include "common/results/table.hpp"

namespace shakedown::signoff {
namespace {

// A number of ranks that is not known, or not the same on all nodes, is 0.
bool is_lighter(const Exhibit& e, const Exhibit& full) {
  const auto size = [](const Exhibit& of) {
    return std::pair(of.run->ranks_per_node, of.run->hosts.size());
  };
  return size(e) != size(full) && size(e).first <= size(full).first &&
         size(e).second <= size(full).second && threads_of(e) >= threads_of(full);
}

}  // namespace

void LighterRuns::note(const Exhibits& exhibits) {
  candidates_.clear();
  const bool fixes_load =
      clause_.ranks_per_node > 0 || std::ranges::any_of(clause_.terms, sets_size);
  if (!fixes_load || clause_.is_aggregate() || clause_.across == Across::cv) return;
  // A disk's figure grows with its ranks, as an aggregate does. The batch script starts fewer ranks
  // only for another clause, whose limit is then the one that applies.
  std::ranges::copy_if(exhibits, std::back_inserter(candidates_), [&](const Exhibit& e) {
    if (run_of(e).batch_step != nullptr && e.run->ranks_per_node > 0) return false;
    return e.figure && !e.set_aside && run_of(e).states_load && !e.subject->has("path") &&
           std::ranges::find_first_of(*e.labels, clause_.forbid) == e.labels->end();
  });
}

// Later launches of the clause's own outvote such a miss, but not under across=worst.
std::string LighterRuns::debt_in(const Exhibits& evidence) const {
  if (candidates_.size() <= evidence.size()) return {};
  std::map<std::uint64_t, const Exhibit*> last;
  std::set<const Witness*> judged;
  for (const Exhibit& e : evidence) {
    const Exhibit*& known = last[e.route];
    if (known == nullptr || e.run->launch > known->run->launch) known = &e;
    judged.insert(e.run);
  }
  for (const Exhibit& e : candidates_) {
    const auto found = last.find(e.route);
    if (found == last.end() || judged.contains(e.run)) continue;
    const Exhibit& full = *found->second;
    if (!is_lighter(e, full) ||
        (clause_.across != Across::worst && e.run->launch < full.run->launch) ||
        clause_.met_by(clause_.relative() ? 100 * *e.figure / *full.figure : *e.figure))
      continue;
    return fmt::format(
        "{} missed the limit under a lighter load; repair it and run again, or if the launch was "
        "at "
        "fault, move {} away",
        describe_subject(*e.subject), run_of(e).file);
  }
  return {};
}

}  // namespace shakedown::signoff
