#include "mpi_pingpong/blame/diagnosis.hpp"

#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <cmath>
#include <map>
#include <numeric>
#include <random>

#include "common/base/hash.hpp"
#include "mpi_pingpong/schedule.hpp"

namespace shakedown::pingpong {
namespace {

using Parts = std::set<std::string>;

enum class Rounds { all, near, far };

// A simulated tree of switches. Every NIC and path differs a little for good, each measurement has
// noise of its own, and now and then something gets in its way. An uplink slows its pairs only once
// they are more than it can carry.
struct Cluster {
  std::vector<int> leaves = {4, 4, 4};  // their sizes
  int leaves_in_a_pod = 0;              // 0: they hang on the core
  int rails = 1;
  Rounds pairing = Rounds::all;
  int rounds = 0;  // 0: the default
  bool one_way = false, bulk = true;
  double narrowing = 1;  // nodes on a leaf, for each one that its uplink can carry
  double hop_cost = 0.01;
  double nic_spread = 0.01, path_spread = 0.01, noise = 0.02, disturbed_share = 0.002;
  // How many times as slow a part is: "n3", "n3 rail 1", "n3 sending", "n1-n5", "leaf2", "pod0"
  std::map<std::string, double> faults = {};
  std::uint64_t seed = 1;
  // The figure at this place in the rounds is this many times as long, that one time.
  std::pair<std::size_t, double> odd_figure = {0, 1};
};

class ClusterSimulation {
 public:
  explicit ClusterSimulation(const Cluster& cluster)
      : cluster_(cluster), topology_(addresses(cluster)), random_(cluster.seed) {
    for (int i = 0; i < 2 * nodes() * cluster.rails + 101; ++i)
      offsets_.push_back(normal_(random_));
  }

  int nodes() const { return static_cast<int>(topology_[topology_.top()].nodes.size()); }
  void add_fault(const std::string& part, double factor) { cluster_.faults[part] = factor; }

  std::vector<Round> rounds() const {
    const auto of = [&](const auto& schedule, int count) {
      std::vector<Round> all(cluster_.rounds > 0 ? cluster_.rounds : count);
      for (int i = 0; i < std::ssize(all); ++i) all[i] = schedule.round(i);
      return all;
    };
    if (cluster_.pairing == Rounds::all)
      return of(Tournament(nodes(), cluster_.seed), Tournament::rounds(nodes()));
    const NearSchedule near(topology_, cluster_.seed);
    if (cluster_.pairing == Rounds::near) return of(near, near.fewest_rounds());
    const FarSchedule far(topology_.branches(topology_.top()), cluster_.seed);
    return of(far, far.fewest_rounds());
  }

  std::vector<Finding> findings(const std::vector<Finding>& earlier = {}) {
    look_up_faults();
    std::vector<Timing> timings;
    for (const Round& round : rounds())
      std::ranges::copy(measure(round), std::back_inserter(timings));
    timings.at(cluster_.odd_figure.first).seconds *= cluster_.odd_figure.second;
    Inquiry inquiry{
        .nodes = nodes(), .tolerance = 0.1, .one_way = cluster_.one_way, .topology = &topology_};
    if (cluster_.bulk) inquiry.hop_seconds = 0.05 * base_seconds;
    return diagnose(timings, inquiry, earlier, [&](const Round& round) { return measure(round); })
        .findings;
  }

  // As in Cluster::faults; parts that cannot be told apart are joined by "or".
  Parts accused() {
    Parts parts;
    for (const Finding& finding : findings()) {
      std::vector<std::string> names;
      names.reserve(finding.switches.size() + finding.nodes.size());
      for (const int number : finding.switches) names.push_back(topology_[number].name);
      std::ranges::sort(names);
      for (const int node : finding.nodes) names.push_back(fmt::format("n{}", node));
      std::string text = fmt::format("{}", fmt::join(names, finding.is_link() ? "-" : " or "));
      if (finding.rail) text += fmt::format(" rail {}", *finding.rail);
      if (finding.direction != Direction::both)
        text += finding.direction == Direction::sending ? " sending" : " receiving";
      EXPECT_TRUE(parts.insert(text).second) << text << " is named twice";
    }
    return parts;
  }

 private:
  static constexpr double base_seconds = 1e-4;

  struct Fault {
    double sending, receiving;
  };

  static std::vector<Address> addresses(const Cluster& cluster) {
    std::vector<Address> all;
    for (int leaf = 0; leaf < std::ssize(cluster.leaves); ++leaf) {
      Address address{{{fmt::format("leaf{}", leaf)}, {"core"}}};
      if (cluster.leaves_in_a_pod > 0)
        address.levels.insert(address.levels.begin() + 1,
                              {fmt::format("pod{}", leaf / cluster.leaves_in_a_pod)});
      all.insert(all.end(), cluster.leaves[leaf], address);
    }
    return all;
  }

  double factor(const std::string& part) const {
    const auto found = cluster_.faults.find(part);
    return found == cluster_.faults.end() ? 1 : found->second;
  }

  void look_up_faults() {
    const auto by_rail = [&](const std::string& part, std::vector<Fault>& faults) {
      for (int rail = 0; rail < cluster_.rails; ++rail) {
        const double both = factor(part) * factor(fmt::format("{} rail {}", part, rail));
        faults.push_back({both * factor(part + " sending"), both * factor(part + " receiving")});
      }
    };
    nics_.clear();
    uplinks_.clear();
    for (int node = 0; node < nodes(); ++node) by_rail(fmt::format("n{}", node), nics_);
    for (const Switch& one : topology_.switches()) by_rail(one.name, uplinks_);
    for (const auto& [part, slowness] : cluster_.faults) {
      if (const std::size_t dash = part.find("-n"); dash != std::string::npos)
        links_[{std::stoi(part.substr(1)), std::stoi(part.substr(dash + 2))}] = slowness;
    }
  }

  std::vector<Timing> measure(const Round& round) {
    // By switch: the pairs that go up through it, and those that come down.
    std::vector<std::array<int, 2>> loads(topology_.switches().size());
    const auto way = [&](int number, Pair pair) {
      int above = topology_.leaf_of(pair.first);
      while (above >= 0 && above != number) above = topology_[above].parent;
      return cluster_.one_way && above < 0 ? 1 : 0;
    };
    std::set<int> busy;
    for (const Pair pair : round) {
      if (!busy.insert(pair.first).second || !busy.insert(pair.second).second)
        ADD_FAILURE() << "a node plays twice in a round";
      for (const int number : topology_.uplinks(pair)) ++loads[number][way(number, pair)];
    }
    std::vector<Timing> timings;
    for (const Pair pair : round) {
      const std::vector<int> crossed = topology_.uplinks(pair);
      const auto link = links_.find(std::minmax(pair.first, pair.second));
      for (int rail = 0; rail < cluster_.rails; ++rail) {
        const int from = pair.first * cluster_.rails + rail,
                  to = pair.second * cluster_.rails + rail;
        double slowness = std::max(
            {nics_[from].sending, nics_[to].receiving, link == links_.end() ? 1 : link->second});
        for (const int number : crossed) {
          const Fault fault = uplinks_[number * cluster_.rails + rail];
          const int down = way(number, pair);
          const double room = static_cast<double>(topology_[number].nodes.size()) /
                              (topology_[number].level == 0 ? cluster_.narrowing : 1);
          slowness = std::max(
              slowness, loads[number][down] / room * (down == 1 ? fault.receiving : fault.sending));
        }
        const double distance = 1 + cluster_.hop_cost * static_cast<double>(crossed.size());
        timings.push_back({pair, base_seconds * slowness * distance * scatter(from, to), rail});
      }
    }
    return timings;
  }

  double scatter(int from, int to) {
    const auto offset = [&](std::uint64_t key) { return offsets_[key % offsets_.size()]; };
    const double usual =
        std::exp(cluster_.nic_spread * (offset(from) + offset(to)) +
                 cluster_.path_spread * offset(mix(from, to)) + cluster_.noise * normal_(random_));
    return usual * (uniform_(random_) < cluster_.disturbed_share ? 1 + 3 * uniform_(random_) : 1);
  }

  Cluster cluster_;
  Topology topology_;
  std::mt19937_64 random_;
  std::normal_distribution<> normal_;
  std::uniform_real_distribution<> uniform_;
  std::vector<double> offsets_;
  std::vector<Fault> nics_, uplinks_;  // by node or switch, then rail
  std::map<std::pair<int, int>, double> links_;
};

Parts planted(const Cluster& cluster) {
  Parts parts;
  for (const auto& [part, factor] : cluster.faults) parts.insert(part);
  return parts;
}

// Also on the same cluster without its faults, where nothing may be named.
void expect_named(Cluster cluster, const std::optional<Parts>& expected = {}) {
  const Parts parts = expected.value_or(planted(cluster));
  Cluster healthy = cluster;
  healthy.faults.clear();
  for (cluster.seed = 1; cluster.seed <= 10; healthy.seed = ++cluster.seed) {
    SCOPED_TRACE(fmt::format("leaves {}, pairing {}, seed {}", cluster.leaves,
                             static_cast<int>(cluster.pairing), cluster.seed));
    ASSERT_EQ(ClusterSimulation(cluster).accused(), parts);
    ASSERT_EQ(ClusterSimulation(healthy).accused(), Parts{});
  }
}

void expect_named_by_all_and_far(Cluster cluster, const std::optional<Parts>& expected = {}) {
  for (const Rounds pairing : {Rounds::all, Rounds::far}) {
    cluster.pairing = pairing;
    expect_named(cluster, expected);
  }
}

TEST(Diagnosis, ASlowUplinkIsNamedAndNoNode) {
  for (const std::vector<int>& leaves :
       {std::vector{3, 3, 3}, {2, 2, 2}, {3, 3, 2}, {8, 5, 4, 7}, std::vector(9, 4)})
    expect_named_by_all_and_far({.leaves = leaves, .faults = {{"leaf1", 4}}});
}

TEST(Diagnosis, AnUplinkThatIsSlowOnlyUnderFullLoadIsNamed) {
  expect_named_by_all_and_far({.leaves = {8, 8, 8}, .faults = {{"leaf2", 1.3}}});
}

TEST(Diagnosis, OfTwoLeavesBothAreNamed) {
  for (const std::vector<int>& leaves : {std::vector{4, 4}, {2, 2}, {5, 3}})
    expect_named_by_all_and_far({.leaves = leaves, .faults = {{"leaf0", 4}}},
                                Parts{"leaf0 or leaf1"});
}

TEST(Diagnosis, TwoSlowUplinksOfFiveAreNamed) {
  expect_named_by_all_and_far(
      {.leaves = std::vector(5, 4), .faults = {{"leaf0", 2}, {"leaf2", 3}}});
}

TEST(Diagnosis, ASlowNodeIsNamedAndNoSwitch) {
  for (const std::vector<int>& leaves :
       {std::vector{4, 4}, {2, 2}, {3, 3}, {2, 2, 2}, {3, 3, 3}, {8}}) {
    for (const Rounds pairing : {Rounds::all, Rounds::near, Rounds::far})
      expect_named({.leaves = leaves, .pairing = pairing, .faults = {{"n1", 3}}});
  }
}

TEST(Diagnosis, ANodeAndAnUplinkAreToldApartWhereverTheNodeIs) {
  for (const char* node : {"n0", "n4"}) {
    expect_named_by_all_and_far({.leaves = {3, 3, 3}, .faults = {{"leaf1", 4}, {node, 5}}});
    expect_named_by_all_and_far({.leaves = {4, 4}, .faults = {{"leaf1", 4}, {node, 5}}},
                                Parts{"leaf0 or leaf1", node});
  }
}

TEST(Diagnosis, ANodeAloneOnItsLeafCannotBeToldFromIt) {
  for (const char* part : {"n8", "leaf2"})
    expect_named({.leaves = {4, 4, 1}, .faults = {{part, 3}}}, Parts{"leaf2 or n8"});
  expect_named({.leaves = {4, 1}, .faults = {{"n4", 3}}}, Parts{"leaf0 or leaf1 or n4"});
}

TEST(Diagnosis, AnUplinkIsNamedAtItsOwnLevel) {
  for (const char* part : {"leaf4", "pod1"})
    expect_named_by_all_and_far(
        {.leaves = std::vector(9, 4), .leaves_in_a_pod = 3, .faults = {{part, 3}}});
}

TEST(Diagnosis, AnOnlyChildCannotBeToldFromItsParent) {
  expect_named({.leaves = {4, 4, 4}, .leaves_in_a_pod = 1, .faults = {{"leaf1", 3}}},
               Parts{"leaf1 or pod1"});
}

TEST(Diagnosis, ARailIsNamedAndNotItsNode) {
  for (const int rails : {2, 4})
    expect_named_by_all_and_far({.rails = rails, .faults = {{"n5 rail 1", 2}}});
}

TEST(Diagnosis, ANodeThatIsSlowOnEveryRailIsNamedOnce) {
  expect_named_by_all_and_far({.rails = 4, .faults = {{"n5", 2}, {"n2 rail 0", 2}}});
}

TEST(Diagnosis, NodesWithDifferentSlowRailsMakeNoSlowLink) {
  expect_named({.rails = 2, .faults = {{"n5 rail 1", 2}, {"n2 rail 0", 2}}});
}

TEST(Diagnosis, AnUplinkOfOneRailIsNamedWithIt) {
  expect_named_by_all_and_far({.rails = 4, .faults = {{"leaf1 rail 2", 3}}});
}

TEST(Diagnosis, ASlowDirectionIsNamed) {
  for (const char* part :
       {"n5 sending", "n5 receiving", "n5", "leaf1 sending", "leaf1 receiving", "leaf1"})
    expect_named({.one_way = true, .faults = {{part, 3}}});
}

TEST(Diagnosis, ANearLinkIsFoundThoughItIsQuickerThanTheFarPairs) {
  expect_named({.bulk = false, .hop_cost = 0.5, .faults = {{"n0-n2", 1.5}, {"n1-n9", 1.5}}});
}

TEST(Diagnosis, TheLatencyOfASecondLeafIsNoFault) {
  expect_named({.leaves = {4, 4}, .bulk = false, .hop_cost = 0.5, .faults = {{"leaf0", 20}}},
               Parts{"leaf0 or leaf1"});
}

TEST(Diagnosis, NarrowUplinksAreNoFaultAndHideNone) {
  expect_named_by_all_and_far(
      {.leaves = std::vector(6, 8), .narrowing = 3, .faults = {{"n9", 1.4}, {"leaf4", 1.4}}});
}

TEST(Diagnosis, SeveralSlowLinksOfOneLeafAreItsSwitch) {
  expect_named({.leaves = std::vector(6, 4),
                .faults = {{"n0-n5", 2},
                           {"n1-n10", 2},
                           {"n2-n14", 2},
                           {"n3-n23", 2},
                           {"n0-n17", 2},
                           {"n1-n20", 2}}},
               Parts{"leaf0"});
}

TEST(Diagnosis, ALeafThatIsSlowForAllItsNodesIsNamedOnce) {
  expect_named({.faults = {{"n4", 2}, {"n5", 2}, {"n6", 2}, {"n7", 2}}}, Parts{"leaf1"});
}

TEST(Diagnosis, ALeafThatIsSlowForAllItsNodesHidesNoSlowerNode) {
  expect_named({.faults = {{"n4", 2}, {"n5", 2}, {"n6", 5}, {"n7", 2}}}, Parts{"leaf1", "n6"});
  expect_named({.leaves = {3, 3, 3}, .faults = {{"leaf1", 8}, {"n4", 2.5}, {"n3-n5", 1.2}}},
               Parts{"leaf1", "n4"});
}

TEST(Diagnosis, NoOddFigureInTheRoundsChangesWhatIsNamed) {
  using Faults = decltype(Cluster::faults);
  for (const int size : {3, 4}) {
    for (const Faults& faults : std::vector<Faults>{{},
                                                    {{"n4", 2.5}},
                                                    {{"leaf1", 4}},
                                                    {{"leaf1", 4}, {"n4", 2.5}},
                                                    {{"leaf1", 4}, {"n0", 2.5}},
                                                    {{"n0-n8", 2.5}}}) {
      Cluster cluster{.leaves = std::vector(3, size), .disturbed_share = 0, .faults = faults};
      for (int pair = 0; pair < 3 * size * (3 * size - 1) / 2; ++pair) {
        for (const double factor : {0.8, 1.15, 3.0}) {
          cluster.odd_figure = {pair, factor};
          EXPECT_EQ(ClusterSimulation(cluster).accused(), planted(cluster))
              << "leaves of " << size << ", figure " << pair << " times " << factor;
        }
      }
    }
  }
}

TEST(Diagnosis, WhatAnEarlierCaseFoundIsNotNamedAgain) {
  ClusterSimulation simulation({.rails = 2, .faults = {{"leaf1", 3}, {"n0", 2}, {"n9 rail 1", 2}}});
  const std::vector<Finding> first = simulation.findings();
  EXPECT_EQ(first.size(), 3);
  EXPECT_THAT(simulation.findings(first), testing::IsEmpty());
}

// 128 leaves of 32 nodes, in 8 pods.
Cluster large(std::uint64_t seed) {
  return {.leaves = std::vector(128, 32),
          .leaves_in_a_pod = 16,
          .rails = 4,
          .rounds = 32,
          .seed = seed};
}

// Parts of every kind, none of them inside another. The links are among those that the rounds try.
Parts plant(ClusterSimulation& simulation, std::uint64_t seed, int nodes, int rails, int links,
            int leaves, int pods) {
  std::vector<int> pod_order(8), leaf_order(128), node_order(4096);
  for (std::vector<int>* order : {&pod_order, &leaf_order, &node_order}) {
    std::iota(order->begin(), order->end(), 0);
    shuffle(*order, seed);
  }
  Parts parts;
  for (int i = 0; i < pods; ++i) parts.insert(fmt::format("pod{}", pod_order[i]));
  for (int i = 0; i < leaves; ++i) parts.insert(fmt::format("leaf{}", leaf_order[i]));
  for (int i = 0; i < nodes; ++i) parts.insert(fmt::format("n{}", node_order[i]));
  for (int i = nodes; i < nodes + rails; ++i)
    parts.insert(fmt::format("n{} rail {}", node_order[i], i % 4));
  const auto is_sound = [&](int node) {
    return std::ranges::find(node_order, node) - node_order.begin() >= nodes + rails &&
           !parts.contains(fmt::format("leaf{}", node / 32)) &&
           !parts.contains(fmt::format("pod{}", node / 512));
  };
  const Round tried = simulation.rounds()[seed];
  for (const auto [a, b] : tried) {
    if (is_sound(a) && is_sound(b) && links-- > 0)
      parts.insert(fmt::format("n{}-n{}", std::min(a, b), std::max(a, b)));
  }
  for (const std::string& part : parts) simulation.add_fault(part, 1.2);
  return parts;
}

TEST(DiagnosisAt4096Nodes, NinetyNinePercentOfPartsThatAre20PercentSlowAreFound) {
  std::size_t all = 0, found = 0;
  for (std::uint64_t seed = 1; seed <= 4; ++seed) {
    ClusterSimulation simulation(large(seed));
    const Parts parts = plant(simulation, seed, 50, 50, 10, 10, 1);
    all += parts.size();
    for (const std::string& part : simulation.accused()) {
      EXPECT_TRUE(parts.contains(part)) << part << " is sound; seed " << seed;
      found += parts.count(part);
    }
  }
  RecordProperty("found", fmt::format("{}/{}", found, all));
  EXPECT_GE(100 * found, 99 * all);
}

TEST(DiagnosisAt4096Nodes, TenFaultsOfMixedKindsAreToldApart) {
  for (std::uint64_t seed = 1; seed <= 3; ++seed) {
    ClusterSimulation simulation(large(seed));
    const Parts parts = plant(simulation, seed, 3, 2, 2, 2, 1);
    EXPECT_EQ(simulation.accused(), parts) << "seed " << seed;
  }
}

TEST(DiagnosisAt4096Nodes, NothingIsNamedOnAHealthyOneWithWideOrNarrowUplinks) {
  for (const double narrowing : {1.0, 2.0}) {
    Cluster cluster = large(1);
    cluster.narrowing = narrowing;
    EXPECT_EQ(ClusterSimulation(cluster).accused(), Parts{});
  }
}

}  // namespace
}  // namespace shakedown::pingpong
