#include "acceptance/signoff/judging/lighter_runs.hpp"

#include <fmt/format.h>

#include "acceptance/signoff/campaign/figures.hpp"
#include "acceptance/signoff/judging/threads.hpp"
#include "acceptance/signoff/judging/voids.hpp"
#include "common/results/table.hpp"

namespace shakedown::signoff {
namespace {

// A number of ranks that is not known, or not the same on all nodes, is 0. The figure of a disk or
// an aggregate grows with its ranks.
bool is_lighter(const Clause& clause, const Exhibit& e, const Exhibit& full) {
  const auto size = [](const Exhibit& of) {
    return std::pair(of.run->ranks_per_node, of.run->hosts.size());
  };
  if (threads_of(e) < threads_of(full)) return false;
  if (size(e) == size(full)) return e.samples < full.samples;
  // The batch script starts fewer ranks only for another clause, whose limit then applies.
  if (run_of(e).batch_step != nullptr && e.run->ranks_per_node > 0) return false;
  return !clause.is_aggregate() && !e.subject->has("path") && size(e).first <= size(full).first &&
         size(e).second <= size(full).second;
}

}  // namespace

void LighterRuns::note(const std::vector<const Reading*>& readings, const Exhibits& exhibits) {
  candidates_.clear();
  if (clause_.across == Across::cv) return;
  const bool fixes_load =
      clause_.ranks_per_node > 0 || std::ranges::any_of(clause_.terms, sets_size);
  const Measure middle = measure_of(schema_, clause_.metric, "median");
  for (std::size_t i = 0; i < exhibits.size(); ++i) {
    const Exhibit& e = exhibits[i];
    const bool is_short = !e.figure || e.samples < clause_.samples;
    if (e.samples == 0 || e.set_aside || !(fixes_load || is_short) || !run_of(e).states_load ||
        !forbidden_label(clause_, e).empty())
      continue;
    // A percentile that it lacks would be no better than its median.
    candidates_.emplace_back(e).figure =
        e.figure ? e.figure : readings[i]->figure(middle.metric, middle.stat);
  }
}

// Later launches of the clause's own outvote such a miss, but not under across=worst.
std::string LighterRuns::debt_in(const Exhibits& evidence) const {
  if (candidates_.empty()) return {};
  std::map<std::uint64_t, const Exhibit*> last;
  std::set<std::pair<const Witness*, std::uint64_t>> judged;
  for (const Exhibit& e : evidence) {
    const Exhibit*& known = last[e.route];
    if (known == nullptr || e.run->launch > known->run->launch) known = &e;
    judged.emplace(e.run, e.route);
  }
  for (const Exhibit& e : candidates_) {
    const auto found = last.find(e.route);
    if (found == last.end() || judged.contains({e.run, e.route})) continue;
    const Exhibit& full = *found->second;
    if (!e.figure || !is_lighter(clause_, e, full) ||
        (clause_.across != Across::worst && e.run->launch < full.run->launch) ||
        clause_.met_by(clause_.relative() ? 100 * *e.figure / *full.figure : *e.figure))
      continue;
    return fmt::format(
        "{} missed the limit with fewer ranks or samples; repair it and run again, or if the "
        "launch was at fault, move {} away",
        describe_subject(*e.subject), run_of(e).file);
  }
  return {};
}

}  // namespace shakedown::signoff
