#include "mpi_pingpong/blame/blame.hpp"

#include <algorithm>
#include <cmath>

#include "common/timing/statistics.hpp"

namespace shakedown::pingpong {
namespace {

constexpr std::size_t retests = 9, most_pairs_dropped = 4, fewest_one_way = 3;

// Measures the pairs alone, in turn, each followed by an ordinary pair in case the whole machine
// has slowed. Noise comes and goes but a fault is always there, so a pair that is quick once is
// dropped. `expected` is what these pairs may take without a fault, as a multiple of the fleet's
// level.
bool confirm(Finding& finding, std::vector<Pair> pairs, double bar, double expected,
             const Fleet& fleet, const MeasureAlone& measure_alone) {
  const bool is_node = finding.nodes.size() == 1;
  const double half_bar = expected * std::sqrt(bar);
  std::vector<double> alone, controls;
  for (std::size_t dropped = 0; alone.size() < retests;) {
    const Pair pair = pairs[alone.size() % pairs.size()];
    const std::optional<double> seconds = measure_alone(pair);
    if (seconds && *seconds > fleet.level_seconds * half_bar) {
      const auto control = measure_alone(fleet.typical[alone.size() % fleet.typical.size()]);
      alone.push_back(*seconds);
      if (control) controls.push_back(*control);
      continue;
    }
    std::erase(pairs, pair);
    const bool still_most = is_node && pairs.size() > 1 && 2 * std::ssize(pairs) > finding.partners;
    if (!still_most || ++dropped > most_pairs_dropped) return false;
    alone.clear();
    controls.clear();
  }
  if (controls.size() < 2) return false;
  finding.slow_partners = static_cast<int>(pairs.size());
  finding.fleet_seconds = fleet.level_seconds;
  finding.alone_seconds = median(alone);
  finding.control_seconds = median(controls);

  // Were it like the others, its quickest time would top all but one of theirs once in 5000 tries.
  std::sort(controls.begin(), controls.end(), std::greater<>());
  const double quickest = *std::min_element(alone.begin(), alone.end());
  return quickest > controls[1] && quickest > finding.control_seconds * half_bar &&
         finding.alone_seconds >
             std::max(fleet.level_seconds, finding.control_seconds) * expected * bar;
}

// A node that is slow in one direction only is slow in just half of its one-way pairs.
std::vector<SlowNode> slow_one_way(const std::vector<Timing>& timings, const Fleet& fleet,
                                   const std::vector<bool>& guilty, Direction direction) {
  const auto end_of = [&](Pair pair) {
    return direction == Direction::sending ? pair.first : pair.second;
  };
  const auto counts = [&](Pair pair) { return !guilty[pair.first] && !guilty[pair.second]; };
  std::vector<SlowNode> nodes(guilty.size());
  std::vector<std::vector<double>> slow_times(guilty.size());
  for (const Timing& timing : timings) {
    if (counts(timing.nodes)) ++nodes[end_of(timing.nodes)].partners;
  }
  for (const Timing& slow : fleet.slow_pairs) {
    if (!counts(slow.nodes)) continue;
    const int node = end_of(slow.nodes);
    nodes[node].node = node;
    nodes[node].slow_pairs.push_back(slow.nodes);
    slow_times[node].push_back(slow.seconds);
  }
  std::erase_if(nodes, [](const SlowNode& node) {
    const std::size_t slow = node.slow_pairs.size();
    return slow < fewest_one_way || 2 * static_cast<int>(slow) <= node.partners;
  });
  for (SlowNode& node : nodes) node.seconds = median(slow_times[node.node]);
  return nodes;
}

class Inquest {
 public:
  Inquest(const Inquiry& inquiry, const MeasureAlone& measure_alone)
      : inquiry_(inquiry), measure_alone_(measure_alone), guilty_(inquiry.nodes) {
    for (int node = 0; node < inquiry.nodes; ++node) guilty_[node] = inquiry.known.contains({node});
  }

  Blame hold(std::vector<Timing> timings) {
    Fleet fleet = survey(timings, inquiry_.nodes, inquiry_.tolerance);
    if (pair_slow_nodes(fleet, timings))
      fleet = survey(timings, inquiry_.nodes, inquiry_.tolerance);
    blame_.node_bar = fleet.node_bar;
    blame_.near_seconds = fleet.near_seconds;
    blame_.far_seconds = fleet.far_seconds;

    retest_nodes(fleet, fleet.slow_nodes, Direction::both);
    // Only after whole nodes, whose partners would otherwise seem slow in one direction.
    if (inquiry_.one_way) {
      for (const Direction direction : {Direction::sending, Direction::receiving}) {
        retest_nodes(fleet, slow_one_way(timings, fleet, guilty_, direction), direction);
      }
    }
    retest_nearer_levels(fleet, std::move(timings));
    retest_links(fleet);
    return blame_;
  }

 private:
  // Only how they do with one another tells faulty nodes from a distant group. In the rounds they
  // may have met just once, and been disturbed, or never. Returns whether it changed `timings`.
  bool pair_slow_nodes(const Fleet& fleet, std::vector<Timing>& timings) const {
    std::vector<int> nodes;
    for (const SlowNode& slow : fleet.slow_nodes) {
      if (!guilty_[slow.node]) nodes.push_back(slow.node);
    }
    const std::size_t count = nodes.size();
    if (count < 2) return false;
    for (std::size_t i = 0; i < (count + 1) / 2; ++i) {
      const Pair pair = {nodes[i], nodes[i + count / 2]}, reversed = {pair.second, pair.first};
      const auto met = std::find_if(timings.begin(), timings.end(), [&](const Timing& timing) {
        return timing.nodes == pair || timing.nodes == reversed;
      });
      const auto seconds = measure_alone_(met == timings.end() ? pair : met->nodes);
      if (!seconds) continue;
      if (met == timings.end()) {
        timings.push_back({pair, *seconds});
      } else {
        met->seconds = std::min(met->seconds, *seconds);
      }
    }
    return true;
  }

  // A faulty node can still be quicker than the far pairs, so each nearer level is surveyed too.
  void retest_nearer_levels(Fleet fleet, std::vector<Timing> timings) {
    for (;;) {
      const double clearly_nearer = fleet.level_seconds / std::pow(fleet.link_bar, 1.5);
      std::erase_if(timings, [&](const Timing& t) { return t.seconds >= clearly_nearer; });
      if (timings.empty()) return;
      fleet = survey(timings, inquiry_.nodes, inquiry_.tolerance);
      retest_nodes(fleet, fleet.slow_nodes, Direction::both);
    }
  }

  void retest_nodes(const Fleet& fleet, const std::vector<SlowNode>& nodes, Direction direction) {
    for (const SlowNode& slow : nodes) {
      if (guilty_[slow.node]) continue;
      guilty_[slow.node] = retest({.nodes = {slow.node},
                                   .direction = direction,
                                   .partners = slow.partners,
                                   .seconds = slow.seconds},
                                  slow.slow_pairs, fleet.node_bar, 1, fleet);
    }
  }

  void retest_links(const Fleet& fleet) {
    std::size_t links = 0;
    for (const Timing& slow : fleet.slow_pairs) {
      const auto [low, high] = std::minmax(slow.nodes.first, slow.nodes.second);
      if (guilty_[low] || guilty_[high] || inquiry_.known.contains({low, high})) continue;
      if (++links > most_links_retested) {
        ++blame_.untested;
      } else {
        retest({.nodes = {low, high}, .seconds = slow.seconds}, {slow.nodes}, fleet.link_bar,
               fleet.expected(slow.nodes), fleet);
      }
    }
  }

  bool retest(Finding finding, const std::vector<Pair>& pairs, double bar, double expected,
              const Fleet& fleet) {
    if (fleet.typical.empty()) {
      ++blame_.untested;
      return false;
    }
    if (!confirm(finding, pairs, bar, expected, fleet, measure_alone_)) {
      ++blame_.cleared;
      return false;
    }
    blame_.findings.push_back(std::move(finding));
    return true;
  }

  const Inquiry& inquiry_;
  const MeasureAlone& measure_alone_;
  std::vector<bool> guilty_;
  Blame blame_;
};

}  // namespace

Blame find_blame(std::vector<Timing> timings, const Inquiry& inquiry,
                 const MeasureAlone& measure_alone) {
  return Inquest(inquiry, measure_alone).hold(std::move(timings));
}

}  // namespace shakedown::pingpong
