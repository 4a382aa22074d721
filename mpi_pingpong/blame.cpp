#include "mpi_pingpong/blame.hpp"

#include <algorithm>

#include "common/text.hpp"
#include "common/timing/statistics.hpp"

namespace shakedown::pingpong {
namespace {

constexpr std::size_t retests = 5;

// Measures the pairs alone, in turn. Most of the retests must be slow, both against the fleet's
// level and against an ordinary pair measured straight after, in case the whole machine has slowed.
bool confirm(Finding& finding, const std::vector<Pair>& pairs, double bar, const Fleet& fleet,
             const MeasureAlone& measure_alone) {
  std::vector<double> alone, controls;
  std::vector<Pair> slow_pairs;
  std::size_t fine = 0;
  for (std::size_t n = 0; n < retests; ++n) {
    const Pair pair = pairs[n % pairs.size()];
    const std::optional<double> seconds = measure_alone(pair);
    if (seconds) alone.push_back(*seconds);
    std::optional<double> control;
    if (seconds && *seconds > fleet.level_seconds * bar) {
      control = measure_alone(fleet.typical[n % fleet.typical.size()]);
    }
    if (control) controls.push_back(*control);
    if (seconds && control && *seconds > *control * bar) {
      add_once(slow_pairs, pair);
    } else if (++fine > retests / 2) {
      return false;
    }
  }
  finding.fleet_seconds = fleet.level_seconds;
  finding.alone_seconds = median(alone);
  finding.control_seconds = median(controls);
  return slow_pairs.size() > 1 || pairs.size() == 1;  // One bad link does not convict a node.
}

}  // namespace

Blame find_blame(const std::vector<Timing>& timings, int nodes, double tolerance,
                 const MeasureAlone& measure_alone) {
  Blame blame;
  if (timings.empty()) return blame;
  const Fleet fleet = survey(timings, nodes, tolerance);
  blame.node_bar = fleet.node_bar;
  if (fleet.typical.empty()) {
    blame.untested = fleet.slow_pairs.size();
    return blame;
  }
  const auto retest = [&](Finding finding, const std::vector<Pair>& pairs, double bar) {
    const bool confirmed = confirm(finding, pairs, bar, fleet, measure_alone);
    if (confirmed) blame.findings.push_back(std::move(finding));
    blame.cleared += confirmed ? 0 : 1;
    return confirmed;
  };

  std::vector<bool> guilty(nodes);
  for (const SlowNode& slow : fleet.slow_nodes) {
    guilty[slow.node] = retest({.nodes = {slow.node},
                                .slow_partners = static_cast<int>(slow.slow_pairs.size()),
                                .partners = slow.partners,
                                .seconds = slow.seconds},
                               slow.slow_pairs, fleet.node_bar);
  }
  std::size_t links = 0;
  for (const Timing& slow : fleet.slow_pairs) {
    const auto [a, b] = slow.nodes;
    if (guilty[a] || guilty[b]) continue;
    if (++links > most_links_retested) {
      ++blame.untested;
    } else {
      retest({.nodes = {std::min(a, b), std::max(a, b)}, .seconds = slow.seconds}, {slow.nodes},
             fleet.link_bar);
    }
  }
  return blame;
}

}  // namespace shakedown::pingpong
