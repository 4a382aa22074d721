#include "acceptance/signoff/judging/stretches.hpp"

#include <cmath>
#include <utility>

#include "acceptance/signoff/campaign/campaign.hpp"

namespace shakedown::signoff {

std::map<Trail, Launches> launches_of(const Exhibits& evidence) {
  std::map<Trail, Launches> records;
  for (const Exhibit& e : evidence) {
    records[{e.series, e.identity, e.load, {}}].emplace(e.run->launch, &e);
    if (e.subject->has("host")) continue;
    for (const Id host : *e.hosts)
      records[{e.series, e.identity, e.load, host}].emplace(e.run->launch, &e);
  }
  return records;
}

Stretches stretches_of(const Launches& launches, double duration_seconds,
                       const std::function<bool(const Exhibit&)>& is_good) {
  const double longest_gap = duration_seconds / 10;
  Stretches stretches;
  std::size_t good = 0;
  double from = 0, to = -HUGE_VAL, bad_seconds = 0;
  for (const auto& [launch, e] : launches) {
    const Run& run = run_of(*e);
    if (run.started - to > longest_gap) {
      from = to = run.started;
      bad_seconds = 0;
      stretches.latest_launches = good = 0;
    }
    // However long a launch takes, it gives one figure. That answers for the time since the last.
    const double before =
        std::exchange(to, std::max(to, std::min(run.ended, run.started + longest_gap)));
    ++stretches.latest_launches;
    stretches.latest_seconds = to - from;
    stretches.longest_seconds = std::max(stretches.longest_seconds, to - from);
    if (!is_good || is_good(*e)) {
      ++good;
    } else {
      bad_seconds += to - before;
    }
    if (to - from >= duration_seconds && 2 * good >= stretches.latest_launches &&
        2 * bad_seconds <= to - from)
      stretches.held = true;
  }
  return stretches;
}

}  // namespace shakedown::signoff
