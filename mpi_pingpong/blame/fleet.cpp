#include "mpi_pingpong/blame/fleet.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace shakedown::pingpong {
namespace {

constexpr double deviations = 5;        // chance alone puts one in three million past this many
constexpr double highest_bar = 2;       // however noisy the fleet, this is worth measuring again
constexpr double ordinary_share = 0.2;  // what this share of pairs do is the fabric, not a fault
constexpr std::size_t fewest_far = 4;   // two groups of two nodes have this many far pairs
constexpr std::size_t most_typical = 5;

double low_median(std::vector<double> values) { return quantile(std::move(values), 0.5); }

std::vector<double> close_to(double seconds, std::vector<double> times) {
  constexpr double reach = 1.05;
  std::erase_if(times,
                [&](double time) { return time < seconds / reach || time > seconds * reach; });
  return times;
}

// The level that `sample`, which is drawn from `times`, points to. On a fabric of several levels,
// its median alone could lie at the edge of one, or among the few faulty pairs between two.
double level_of(const std::vector<double>& sample, const std::vector<double>& times) {
  constexpr int steps_to_the_middle = 6;
  std::vector<double> cluster;
  for (const double share : {0.5, 0.35, 0.2}) {
    std::vector<double> other = close_to(quantile(sample, share), times);
    if (other.size() > cluster.size()) cluster = std::move(other);
  }
  for (int step = 0; step < steps_to_the_middle; ++step) {
    cluster = close_to(low_median(cluster), times);
  }
  return low_median(cluster);
}

// The standard deviation, in log time, of the times that cluster at `level`. Many may lie
// elsewhere, so the nearest quarter of those that can belong to it gives a first guess. The
// divisors are those of a normal distribution.
double spread(const std::vector<double>& times, double level) {
  std::vector<double> distances;
  distances.reserve(times.size());
  double share_above = 0;
  for (const double seconds : times) {
    distances.push_back(std::abs(std::log(seconds / level)));
    if (seconds >= level) share_above += 1 / static_cast<double>(times.size());
  }
  double deviation = quantile(distances, std::min(2 * share_above, 1.0) / 4) / 0.3186;
  for (int refinement = 0; refinement < 2; ++refinement) {
    std::erase_if(distances, [&](double distance) { return distance > 3 * deviation; });
    deviation = low_median(distances) / 0.6745;
  }
  return deviation;
}

double bar(const std::vector<double>& times, double level, double tolerance) {
  return std::max(1 + tolerance,
                  std::min(highest_bar, std::exp(deviations * spread(times, level))));
}

// The pairs that take at least some time, by node. Quicker ones cross fewer switches, and say
// nothing about whether a node keeps up at this level.
struct Graph {
  std::vector<std::vector<Timing>> pairs;
  std::vector<double> medians;  // zero for a node without pairs

  Graph(const std::vector<Timing>& timings, int nodes, double least_seconds) : pairs(nodes) {
    for (const Timing& timing : timings) {
      if (timing.seconds < least_seconds) continue;
      pairs[timing.nodes.first].push_back(timing);
      pairs[timing.nodes.second].push_back(timing);
    }
    for (const auto& own : pairs) medians.push_back(own.empty() ? 0 : low_median(times_of(own)));
  }

  std::vector<double> known_medians() const {
    std::vector<double> known = medians;
    std::erase(known, 0.0);
    return known;
  }
};

int partner(const Timing& timing, int node) {
  return timing.nodes.first == node ? timing.nodes.second : timing.nodes.first;
}

// The fleet, on the assumption that `level` is its slowest ordinary level. It takes a whole bar to
// be accused but half of one to excuse others, so that a level near the bar is not cut in two.
class View {
 public:
  View(const std::vector<Timing>& timings, int nodes, double level, double tolerance)
      : timings_(timings),
        nodes_(nodes),
        level_(level),
        link_bar_(bar(times_of(timings), level, tolerance)),
        graph_(timings, nodes, level / link_bar_),
        node_bar_(std::min(link_bar_, bar(graph_.known_medians(), level, tolerance))) {
    for (int node = 0; node < nodes; ++node) distant_.push_back(is_distant(node));
  }

  // Times of a slower level that is part of the fabric after all, if there is one.
  std::vector<double> slower_level() const {
    std::vector<double> far;
    double others = 0, among_outliers = 0, within_groups = 0;
    for (const Timing& timing : timings_) {
      const auto [a, b] = timing.nodes;
      if (stands_out(a) && stands_out(b)) {
        ++among_outliers;
        if (distant_[a] && distant_[b] && is_quick(timing, a)) ++within_groups;
      } else if (!stands_out(a) && !stands_out(b)) {
        ++others;
        if (timing.seconds > level_ * std::sqrt(link_bar_)) far.push_back(timing.seconds);
      }
    }
    if (far.size() >= fewest_far && static_cast<double>(far.size()) > ordinary_share * others) {
      return far;
    }
    if (within_groups <= ordinary_share * among_outliers) return {};
    far.clear();
    for (int node = 0; node < nodes_; ++node) {
      if (distant_[node]) far.push_back(graph_.medians[node]);
    }
    return far;
  }

  Fleet fleet() const {
    Fleet fleet{level_, level_, level_, node_bar_, link_bar_, {}, {}, {}, {}};
    for (int node = 0; node < nodes_; ++node) {
      fleet.distances.push_back(distant_[node] ? graph_.medians[node] / level_ : 1);
      if (!stands_out(node) || distant_[node]) continue;
      if (auto slow = slow_node(node)) fleet.slow_nodes.push_back(std::move(*slow));
    }
    std::vector<Timing> ordinary;
    std::vector<double> near, far;
    for (const Timing& timing : timings_) {
      const auto [a, b] = timing.nodes;
      if (timing.seconds < level_ / link_bar_) near.push_back(timing.seconds);
      if (timing.seconds > level_ * link_bar_ * fleet.expected(timing.nodes)) {
        fleet.slow_pairs.push_back(timing);
      } else if (timing.seconds > level_ * link_bar_) {
        far.push_back(timing.seconds);
      } else if (!stands_out(a) && !stands_out(b)) {
        ordinary.push_back(timing);
      }
    }
    if (!near.empty()) fleet.near_seconds = low_median(near);
    if (!far.empty()) fleet.far_seconds = low_median(far);
    std::sort(fleet.slow_pairs.begin(), fleet.slow_pairs.end(),
              [](const Timing& x, const Timing& y) { return x.seconds > y.seconds; });
    fleet.slow_shares.resize(nodes_);
    for (const Timing& slow : fleet.slow_pairs) {
      for (const int node : {slow.nodes.first, slow.nodes.second})
        fleet.slow_shares[node] += 1 / static_cast<double>(graph_.pairs[node].size());
    }
    fleet.typical = nearest_to_level(std::move(ordinary));
    return fleet;
  }

 private:
  bool stands_out(int node) const { return graph_.medians[node] > level_ * node_bar_; }

  bool leans_out(int node) const { return graph_.medians[node] > level_ * std::sqrt(node_bar_); }

  // Nearer to the fleet's time than to the node's own usual time.
  bool is_quick(const Timing& timing, int node) const {
    return timing.seconds < std::sqrt(level_ * graph_.medians[node]);
  }

  // A small group behind a switch of its own is slow with most partners too, but its members are
  // quick with one another. Two faulty nodes are not.
  bool is_distant(int node) const {
    if (!stands_out(node)) return false;
    const double plainly_quick = level_ * std::pow(graph_.medians[node] / level_, 0.25);
    int lead = 0;
    for (const Timing& timing : graph_.pairs[node]) {
      if (leans_out(partner(timing, node))) {
        lead += is_quick(timing, node) ? 1 : 0;
      } else {
        lead -= timing.seconds < plainly_quick ? 1 : 0;
      }
    }
    return lead > 0;
  }

  // Partners that stand out themselves are no witnesses: that clears a faulty node's partners.
  std::optional<SlowNode> slow_node(int node) const {
    std::vector<double> times;
    std::vector<Pair> slow;
    for (const Timing& timing : graph_.pairs[node]) {
      if (stands_out(partner(timing, node))) continue;
      times.push_back(timing.seconds);
      if (timing.seconds > level_ * node_bar_) slow.push_back(timing.nodes);
    }
    if (slow.size() < 2 || 2 * slow.size() <= times.size()) return std::nullopt;
    return SlowNode{node, low_median(times), static_cast<int>(times.size()), slow};
  }

  std::vector<Pair> nearest_to_level(std::vector<Timing> timings) const {
    const auto distance = [&](const Timing& timing) { return std::abs(timing.seconds - level_); };
    std::sort(timings.begin(), timings.end(),
              [&](const Timing& x, const Timing& y) { return distance(x) < distance(y); });
    std::vector<Pair> pairs(std::min(timings.size(), most_typical));
    for (std::size_t i = 0; i < pairs.size(); ++i) pairs[i] = timings[i].nodes;
    return pairs;
  }

  const std::vector<Timing>& timings_;
  int nodes_;
  double level_, link_bar_;
  Graph graph_;
  double node_bar_;
  std::vector<bool> distant_;
};

}  // namespace

double quantile(std::vector<double> values, double share) {
  const auto at =
      values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), at, values.end());
  return *at;
}

std::vector<double> times_of(const std::vector<Timing>& timings) {
  std::vector<double> times;
  times.reserve(timings.size());
  for (const Timing& timing : timings) times.push_back(timing.seconds);
  return times;
}

std::vector<Timing> seen_on(std::optional<int> rail, std::vector<Timing> timings) {
  if (rail) {
    std::erase_if(timings, [&](const Timing& timing) { return timing.rail != *rail; });
    return timings;
  }
  std::map<std::pair<int, int>, std::vector<double>> by_pair;
  for (const auto& [nodes, seconds, on] : timings)
    by_pair[{nodes.first, nodes.second}].push_back(seconds);
  timings.clear();
  for (const auto& [nodes, times] : by_pair)
    timings.push_back({{nodes.first, nodes.second}, low_median(times)});
  return timings;
}

Fleet survey(const std::vector<Timing>& timings, int nodes, double tolerance) {
  const std::vector<double> times = times_of(timings);
  double level = level_of(Graph(timings, nodes, 0).known_medians(), times);
  // Each turn raises the level to another of the times, so this ends.
  for (;;) {
    const View view(timings, nodes, level, tolerance);
    const std::vector<double> slower = view.slower_level();
    if (slower.empty()) {
      Fleet fleet = view.fleet();
      // A few pairs can understate their spread so far that none is left to compare with.
      const bool too_strict = fleet.typical.empty() && 1 + tolerance < highest_bar;
      return too_strict ? survey(timings, nodes, 2 * tolerance) : fleet;
    }
    const double next = level_of(slower, times);
    level = next > level ? next : low_median(slower);
  }
}

}  // namespace shakedown::pingpong
