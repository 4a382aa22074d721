#include "mpi_pingpong/blame/blame.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "mpi_pingpong/blame/retest.hpp"

namespace shakedown::pingpong {
namespace {

constexpr std::size_t most_pairs_dropped = 4, most_witnesses = 3;
constexpr double noisy_bar = 1.4;
constexpr int most_passes = 3;

class Inquest {
 public:
  Inquest(const Inquiry& inquiry, const MeasureAlone& measure_alone)
      : inquiry_(inquiry), measure_alone_(measure_alone), guilty_(inquiry.nodes) {
    for (int node = 0; node < inquiry.nodes; ++node) guilty_[node] = inquiry.known.contains({node});
  }

  // The shortest paths come first: a node shows best where no uplink is in the way.
  Blame hold(const std::vector<Timing>& timings) {
    std::map<int, std::vector<Timing>> by_distance;
    for (const Timing& timing : timings) {
      if (!inquiry_.crosses_slow_switch(timing.nodes))
        by_distance[distance(timing.nodes)].push_back(timing);
    }
    for (auto& [length, alike] : by_distance) examine(std::move(alike));
    std::erase_if(blame_.findings, [&](const Finding& finding) {
      return finding.is_link() && is_explained({finding.nodes[0], finding.nodes[1]});
    });
    return blame_;
  }

 private:
  void examine(std::vector<Timing> timings) {
    Fleet fleet = survey(timings, inquiry_.nodes, inquiry_.tolerance);
    // A disturbance raises the level and the bar, so a fault can hide below them. It is unlikely
    // to meet a pair every time.
    for (int pass = 0; pass < most_passes && timings.size() <= most_links_retested &&
                       fleet.link_bar > std::max(noisy_bar, 1 + inquiry_.tolerance);
         ++pass) {
      keep_quicker_alone(timings);
      fleet = survey(timings, inquiry_.nodes, inquiry_.tolerance);
    }
    if (inquiry_.topology == nullptr && pair_slow_nodes(fleet, timings))
      fleet = survey(timings, inquiry_.nodes, inquiry_.tolerance);
    blame_.node_bar = std::max(blame_.node_bar, fleet.node_bar);
    if (blame_.near_seconds == 0) blame_.near_seconds = blame_.far_seconds = fleet.near_seconds;
    if (fleet.far_seconds > blame_.far_seconds * fleet.node_bar)
      blame_.far_seconds = fleet.far_seconds;

    slow_share_ = fleet.slow_shares;
    retest_nodes(fleet);
    retest_within_slow_leaves(fleet, timings);
    retest_nearer_levels(fleet, std::move(timings));
    retest_links(fleet);
  }

  void keep_quicker_alone(std::vector<Timing>& timings) const {
    for (auto& [nodes, seconds, rail] : timings)
      seconds = std::min(seconds, measure_alone_(nodes).value_or(seconds));
  }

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

  // No node of such a leaf is a sound mate, and the leaf would be taken to explain them all.
  void retest_within_slow_leaves(const Fleet& fleet, const std::vector<Timing>& timings) {
    std::map<int, std::vector<Timing>> by_leaf;
    for (const Timing& timing : timings) {
      const auto [a, b] = timing.nodes;
      if (share_a_leaf(timing.nodes) && is_doubtful(a) && is_doubtful(b) && sound_mates(a).empty())
        by_leaf[inquiry_.topology->leaf_of(a)].push_back(timing);
    }
    for (auto& [leaf, own] : by_leaf) compare_with_quickest(std::move(own), fleet);
  }

  void compare_with_quickest(std::vector<Timing> pairs, const Fleet& fleet) {
    // Only one of three leaves a given node out, and it may have been disturbed.
    if (pairs.size() == 3) keep_quicker_alone(pairs);
    std::ranges::sort(pairs, {}, &Timing::seconds);
    const std::vector<int> mates = {pairs.front().nodes.first, pairs.front().nodes.second};
    std::set<int> seen;
    for (const auto& [nodes, seconds, rail] : pairs) {
      for (const int node : {nodes.first, nodes.second}) {
        if (seen.insert(node).second && seconds > pairs.front().seconds * fleet.node_bar)
          convict({.nodes = {node}, .partners = 2, .seconds = seconds}, mates, mates,
                  {0, fleet.node_bar}, fleet);
      }
    }
  }

  // A faulty node can still be quicker than the far pairs, so each nearer level is surveyed too.
  void retest_nearer_levels(Fleet fleet, std::vector<Timing> timings) {
    for (;;) {
      const double clearly_nearer = fleet.level_seconds / std::pow(fleet.link_bar, 1.5);
      std::erase_if(timings, [&](const Timing& t) { return t.seconds >= clearly_nearer; });
      if (timings.empty()) return;
      fleet = survey(timings, inquiry_.nodes, inquiry_.tolerance);
      retest_nodes(fleet);
    }
  }

  void retest_nodes(const Fleet& fleet) {
    for (const SlowNode& slow : fleet.slow_nodes) {
      if (guilty_[slow.node] || inquiry_.crosses_slow_switch(slow.slow_pairs.front())) continue;
      std::vector<int> partners;
      partners.reserve(slow.slow_pairs.size());
      for (const Pair pair : slow.slow_pairs) partners.push_back(pair.partner_of(slow.node));
      if (fleet.typical.empty()) {
        ++blame_.untested;
      } else if (!convict(
                     {.nodes = {slow.node}, .partners = slow.partners, .seconds = slow.seconds},
                     partners, sound_mates(slow.node), {fleet.level_seconds, fleet.node_bar},
                     fleet)) {
        ++blame_.cleared;
      }
    }
  }

  void retest_links(const Fleet& fleet) {
    for (const Timing& slow : fleet.slow_pairs) {
      const auto [low, high] = std::minmax(slow.nodes.first, slow.nodes.second);
      if (is_explained(slow.nodes) || inquiry_.known.contains({low, high})) continue;
      if (++links_ > most_links_retested || fleet.typical.empty()) {
        ++blame_.untested;
      } else if (std::optional<Finding> link = try_link({low, high}, slow, fleet); !link) {
        ++blame_.cleared;
      } else if (!convict_end(low, slow, fleet) && !convict_end(high, slow, fleet)) {
        blame_.findings.push_back(std::move(*link));
      }
    }
  }

  std::optional<Finding> try_link(Pair ends, const Timing& slow, const Fleet& fleet) const {
    return try_each_way(inquiry_.one_way, [&](Direction direction) {
      const Pair pair = inquiry_.one_way ? facing(direction, ends.first, ends.second) : slow.nodes;
      return if_confirmed(
          {.nodes = {ends.first, ends.second},
           .seconds = slow.seconds,
           .fleet_seconds = fleet.level_seconds},
          retest([&](std::size_t) { return measure_alone_(pair); },
                 [&](std::size_t turn) { return measure_alone_(fleet.ordinary_pair(turn)); },
                 {fleet.level_seconds, fleet.link_bar, fleet.expected(pair)}));
    });
  }

  // The rounds may have given it few partners, or tried it mostly in its sound direction.
  bool convict_end(int node, const Timing& slow, const Fleet& fleet) {
    const int other_end = slow.nodes.partner_of(node);
    const std::vector<int> partners = witnesses(node, other_end);
    if (partners.empty()) return false;
    Standard standard{fleet.level_seconds, fleet.node_bar, fleet.distances[node]};
    std::vector<int> mates = sound_mates(node);
    if (distance({node, partners.front()}) != distance(slow.nodes)) {
      if (!share_a_leaf(slow.nodes)) return false;
      standard.level_seconds = 0;
      mates = {other_end};
    }
    const Finding finding{
        .nodes = {node}, .partners = static_cast<int>(partners.size()), .seconds = slow.seconds};
    return convict(finding, partners, mates, standard, fleet);
  }

  // A mate takes the node's place in the control, so that the two paths differ in nothing else.
  // Without one, a slow path off the leaf may as well be the leaf's uplink.
  bool convict(Finding charge, const std::vector<int>& partners, const std::vector<int>& mates,
               Standard standard, const Fleet& fleet) {
    const int node = charge.nodes.front();
    charge.fleet_seconds = fleet.level_seconds;
    std::optional<Finding> finding = try_each_way(inquiry_.one_way, [&](Direction direction) {
      return try_node(charge, partners, standard, direction, [&](int partner, std::size_t turn) {
        std::vector<int> others = mates;
        std::erase(others, partner);
        return others.empty() ? fleet.ordinary_pair(turn)
                              : facing(direction, others[turn % others.size()], partner);
      });
    });
    if (!finding) return false;
    guilty_[node] = true;
    if (inquiry_.topology != nullptr && mates.empty() && !share_a_leaf({node, partners.front()})) {
      const int leaf = inquiry_.topology->leaf_of(node);
      finding->switches = {leaf};
      inquiry_.slow_switches.insert(leaf);
    }
    blame_.findings.push_back(std::move(*finding));
    return true;
  }

  // A partner with which it is quick is dropped, as long as most remain.
  std::optional<Finding> try_node(
      Finding charge, std::vector<int> partners, Standard standard, Direction direction,
      const std::function<Pair(int partner, std::size_t turn)>& control) const {
    const auto partner_at = [&](std::size_t turn) { return partners[turn % partners.size()]; };
    for (std::size_t dropped = 0;; ++dropped) {
      const Retest outcome = retest(
          [&](std::size_t turn) {
            return measure_alone_(facing(direction, charge.nodes.front(), partner_at(turn)));
          },
          [&](std::size_t turn) { return measure_alone_(control(partner_at(turn), turn)); },
          standard);
      charge.slow_partners = static_cast<int>(partners.size());
      if (!outcome.quick_turn) return if_confirmed(charge, outcome);
      std::erase(partners, partner_at(*outcome.quick_turn));
      const bool still_most = partners.size() > 1 && 2 * std::ssize(partners) > charge.partners;
      if (!still_most || dropped == most_pairs_dropped) return std::nullopt;
    }
  }

  // The soundest few nodes that are as far from `node` as `other_end` is, or else the nearest.
  std::vector<int> witnesses(int node, int other_end) const {
    const int wanted = distance({node, other_end});
    std::vector<std::tuple<bool, int, bool, double, int>> ranked;
    for (int other = 0; other < inquiry_.nodes; ++other) {
      if (other == node || other == other_end || guilty_[other] || slow_share_[other] > 0.5)
        continue;
      const int length = distance({node, other});
      const bool tainted = inquiry_.crosses_slow_switch({node, other});
      if (tainted && length == wanted) continue;
      ranked.emplace_back(length != wanted, length, tainted, slow_share_[other], other);
    }
    std::ranges::sort(ranked);
    std::vector<int> chosen;
    for (const auto& entry : ranked) {
      if (chosen.size() == most_witnesses || std::get<1>(entry) != std::get<1>(ranked.front()))
        break;
      chosen.push_back(std::get<4>(entry));
    }
    return chosen;
  }

  std::vector<int> sound_mates(int node) const {
    if (inquiry_.topology == nullptr) return {};
    std::vector<int> mates = (*inquiry_.topology)[inquiry_.topology->leaf_of(node)].nodes;
    std::erase_if(
        mates, [&](int mate) { return mate == node || guilty_[mate] || slow_share_[mate] > 0.5; });
    std::ranges::stable_sort(mates, {}, [&](int mate) { return slow_share_[mate]; });
    mates.resize(std::min(mates.size(), most_witnesses));
    return mates;
  }

  bool is_doubtful(int node) const { return !guilty_[node] && slow_share_[node] > 0.5; }

  bool is_explained(Pair pair) const {
    if (guilty_[pair.first] || guilty_[pair.second] || inquiry_.crosses_slow_switch(pair))
      return true;
    if (!share_a_leaf(pair)) return false;
    // A leaf that was named can be slow for its own nodes too.
    const int leaf = inquiry_.topology->leaf_of(pair.first);
    return inquiry_.slow_switches.contains(leaf) && (*inquiry_.topology)[leaf].nodes.size() > 2 &&
           sound_mates(pair.first).empty();
  }

  int distance(Pair pair) const {
    return inquiry_.topology == nullptr ? 0 : inquiry_.topology->distance(pair);
  }
  bool share_a_leaf(Pair pair) const {
    return inquiry_.topology != nullptr &&
           inquiry_.topology->leaf_of(pair.first) == inquiry_.topology->leaf_of(pair.second);
  }

  Inquiry inquiry_;
  const MeasureAlone& measure_alone_;
  std::vector<bool> guilty_;
  std::vector<double> slow_share_;  // by node, of its pairs at the distance being examined
  std::size_t links_ = 0;
  Blame blame_;
};

}  // namespace

Blame find_blame(const std::vector<Timing>& timings, const Inquiry& inquiry,
                 const MeasureAlone& measure_alone) {
  return Inquest(inquiry, measure_alone).hold(timings);
}

}  // namespace shakedown::pingpong
