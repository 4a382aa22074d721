#include "mpi_pingpong/blame/blame.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <random>
#include <set>

namespace shakedown::pingpong {
namespace {

using Nodes = std::vector<int>;
using Accused = std::set<Nodes>;

// A simulated machine. Nodes and cables differ a little for good, each measurement has noise of its
// own, and now and then something else gets in a measurement's way.
struct Machine {
  int nodes = 8;
  int rounds = 0;  // 0: all
  std::function<int(int)> group_of = [](int) { return 0; };
  double far = 1.5;  // what a pair in different groups takes, against one in the same
  std::map<int, double> slow_nodes = {};
  std::map<int, double> slow_senders = {}, slow_receivers = {};
  std::map<Nodes, double> slow_links = {};
  bool one_way = false;
  Accused known = {};
  double node_spread = 0.01, cable_spread = 0.01, noise = 0.02, disturbed_share = 0.002;
  double noise_in_rounds = 0;  // the most that they add to a pair's time, as a fraction
  double slowdown_alone = 1;   // of the whole machine, after the rounds
  bool faults_last = true;
  bool faults_multiply = true;  // or else the narrower of the fault and the fabric sets the pace
  std::uint64_t seed = 1;
};

class Simulation {
 public:
  explicit Simulation(Machine machine) : machine_(std::move(machine)), random_(machine_.seed) {
    for (int i = 0; i < machine_.nodes; ++i) node_offsets_.push_back(normal_(random_));
    for (int i = 0; i < 10'007; ++i) cable_offsets_.push_back(normal_(random_));
  }

  Blame blame(double tolerance = 0.1) {
    const Tournament tournament(machine_.nodes, machine_.seed);
    const int rounds = machine_.rounds > 0 ? machine_.rounds : Tournament::rounds(machine_.nodes);
    std::vector<Timing> timings;
    for (int number = 0; number < rounds; ++number) {
      for (const Pair pair : tournament.round(number)) {
        timings.push_back({pair, healthy_seconds(pair) * (fault(pair) + delay_in_rounds())});
      }
    }
    return find_blame(timings, {machine_.nodes, tolerance, machine_.one_way, machine_.known},
                      [&](Pair pair) {
                        return healthy_seconds(pair) * machine_.slowdown_alone *
                               (machine_.faults_last ? fault(pair) : 1);
                      });
  }

 private:
  double healthy_seconds(Pair pair) {
    const auto [a, b] = pair;
    const double cable = cable_offsets_[(a * machine_.nodes + b) % cable_offsets_.size()];
    const double seconds =
        1e-6 * std::exp(machine_.node_spread * (node_offsets_[a] + node_offsets_[b]) +
                        machine_.cable_spread * cable + machine_.noise * normal_(random_));
    const bool disturbed = uniform_(random_) < machine_.disturbed_share;
    return seconds * distance(pair) * (disturbed ? 1 + 3 * uniform_(random_) : 1);
  }

  double delay_in_rounds() {
    return machine_.noise_in_rounds == 0 ? 0 : machine_.noise_in_rounds * uniform_(random_);
  }

  double distance(Pair pair) const {
    return machine_.group_of(pair.first) == machine_.group_of(pair.second) ? 1 : machine_.far;
  }

  double fault(Pair pair) const {
    const double worst = worst_fault(pair);
    return machine_.faults_multiply ? worst : std::max(1.0, worst / distance(pair));
  }

  double worst_fault(Pair pair) const {
    const auto factor = [](const auto& faults, const auto& key) {
      return !faults.empty() && faults.contains(key) ? faults.at(key) : 1.0;
    };
    const auto [low, high] = std::minmax(pair.first, pair.second);
    return std::max({factor(machine_.slow_nodes, low), factor(machine_.slow_nodes, high),
                     factor(machine_.slow_senders, pair.first),
                     factor(machine_.slow_receivers, pair.second),
                     factor(machine_.slow_links, Nodes{low, high})});
  }

  Machine machine_;
  std::mt19937_64 random_;
  std::normal_distribution<> normal_;
  std::uniform_real_distribution<> uniform_;
  std::vector<double> node_offsets_, cable_offsets_;
};

Accused accused(const Machine& machine, double tolerance = 0.1) {
  Accused all;
  for (const Finding& finding : Simulation(machine).blame(tolerance).findings) {
    all.insert(finding.nodes);
  }
  return all;
}

void expect_for_many_seeds(Machine machine, const Accused& expected, std::uint64_t seeds = 50) {
  for (machine.seed = 1; machine.seed <= seeds; ++machine.seed) {
    ASSERT_EQ(accused(machine), expected)
        << machine.nodes << " nodes, far " << machine.far << ", seed " << machine.seed;
  }
}

std::function<int(int)> split_at(int first_of_second_group) {
  return [=](int node) { return node >= first_of_second_group ? 1 : 0; };
}

std::function<int(int)> leaves_of(int size) {
  return [=](int node) { return node / size; };
}

TEST(Blame, AFewUnevenPairsDoNotLeaveTheFleetWithoutOrdinaryOnes) {
  const std::vector<Timing> timings = {{{0, 1}, 1.0}, {{0, 3}, 1.3}, {{1, 3}, 1.6},
                                       {{0, 2}, 40},  {{1, 2}, 41},  {{2, 3}, 42}};
  const Fleet fleet = survey(timings, 4, 0.1);
  EXPECT_FALSE(fleet.typical.empty());
  ASSERT_EQ(fleet.slow_nodes.size(), 1);
  EXPECT_EQ(fleet.slow_nodes[0].node, 2);
}

TEST(Blame, AHealthyMachineHasNoSuspects) {
  for (const int nodes : {4, 5, 8, 33}) expect_for_many_seeds({.nodes = nodes}, {});
}

TEST(Blame, ASlowNodeIsNamedAndItsPartnersAreCleared) {
  for (const int nodes : {4, 5, 8, 33}) {
    expect_for_many_seeds({.nodes = nodes, .slow_nodes = {{2, 1.5}}}, {{2}});
  }
}

TEST(Blame, ASlowLinkIsNamedAndItsEndsAreCleared) {
  for (const int nodes : {4, 5, 8, 33}) {
    expect_for_many_seeds({.nodes = nodes, .slow_links = {{{1, 3}, 2}}}, {{1, 3}});
  }
}

TEST(Blame, ThreeSlowNodesOfEightAreNamedHoweverMuchTheyDiffer) {
  expect_for_many_seeds({.slow_nodes = {{0, 1.5}, {1, 1.5}, {6, 40}}, .disturbed_share = 0},
                        {{0}, {1}, {6}});
}

TEST(Blame, ASlowNodeDoesNotHideASlowLink) {
  expect_for_many_seeds({.slow_nodes = {{0, 10}}, .slow_links = {{{4, 5}, 2}}}, {{0}, {4, 5}});
}

TEST(Blame, TwoSlowLinksDoNotConvictTheNodeThatTheyShare) {
  expect_for_many_seeds({.slow_links = {{{1, 3}, 2}, {{3, 6}, 2}}}, {{1, 3}, {3, 6}});
}

TEST(Blame, ANodeThatIsSlowInOneDirectionIsANodeAndNotManyLinks) {
  for (const int nodes : {8, 9, 64}) {
    for (const int node : {2, 3}) {
      const std::map<int, double> slow = {{node, 2}};
      expect_for_many_seeds({.nodes = nodes, .slow_senders = slow, .one_way = true}, {{node}}, 10);
      expect_for_many_seeds({.nodes = nodes, .slow_receivers = slow, .one_way = true}, {{node}},
                            10);
    }
  }
}

TEST(Blame, WhatIsKnownIsNotNamedAgainAndStillClearsItsPartners) {
  const std::map<Nodes, double> links = {{{1, 3}, 2}, {{4, 5}, 2}};
  expect_for_many_seeds({.slow_nodes = {{0, 2}}, .slow_links = links, .known = {{0}, {1, 3}}},
                        {{4, 5}});
}

TEST(Blame, HalfAFleetThatIsSlowShowsAsTwoLevels) {
  const Blame blame = Simulation({.slow_nodes = {{0, 3}, {1, 3}, {2, 3}, {3, 3}}}).blame();
  EXPECT_NEAR(blame.far_seconds / blame.near_seconds, 3, 0.3);
}

TEST(Blame, ATwoLevelFabricHasNoSuspects) {
  for (const double far : {1.15, 1.5, 4.0}) {
    for (const int split : {3, 4}) {
      expect_for_many_seeds({.group_of = split_at(split), .far = far}, {});
    }
    expect_for_many_seeds({.nodes = 4, .group_of = split_at(2), .far = far}, {});
    expect_for_many_seeds({.nodes = 34, .group_of = leaves_of(8), .far = far}, {}, 10);
  }
}

TEST(Blame, TwoNodesBehindASwitchOfTheirOwnAreNoSuspects) {
  for (const double far : {1.25, 4.0}) {
    expect_for_many_seeds({.group_of = split_at(2), .far = far}, {});
    expect_for_many_seeds({.nodes = 34, .group_of = split_at(32), .far = far}, {}, 10);
  }
}

TEST(Blame, FaultsAreFoundInATwoLevelFabric) {
  for (const int split : {4, 8}) {
    expect_for_many_seeds({.nodes = 16, .group_of = split_at(split), .slow_nodes = {{9, 2}}},
                          {{9}});
    expect_for_many_seeds({.nodes = 16, .group_of = split_at(split), .slow_links = {{{1, 9}, 2}}},
                          {{1, 9}});
  }
}

TEST(Blame, ASlowNodeThatIsStillQuickerThanTheFarPairsIsFound) {
  for (const int split : {8, 14}) {
    expect_for_many_seeds({.nodes = 16,
                           .group_of = split_at(split),
                           .far = 3,
                           .slow_nodes = {{2, 1.5}},
                           .faults_multiply = false},
                          {{2}});
  }
}

TEST(Blame, TwoSlowNodesOnOneSwitchDoNotPassForADistantGroup) {
  expect_for_many_seeds({.nodes = 64, .group_of = leaves_of(8), .slow_nodes = {{0, 1.5}, {1, 1.5}}},
                        {{0}, {1}}, 10);
}

TEST(Blame, WhatIsFineAloneIsCleared) {
  const Blame blame = Simulation({.slow_nodes = {{2, 3}}, .faults_last = false}).blame();
  EXPECT_TRUE(blame.findings.empty());
  EXPECT_GT(blame.cleared, 0);
}

TEST(Blame, AHealthyMachineWhoseMeasurementsAreOftenDisturbedHasNoSuspects) {
  for (const int nodes : {4, 8, 33}) {
    expect_for_many_seeds({.nodes = nodes, .disturbed_share = 0.3}, {});
  }
}

// Of 100 machines that differ in their seed.
int times_named(Machine machine, const Nodes& part) {
  int named = 0;
  for (machine.seed = 1; machine.seed <= 100; ++machine.seed)
    named += accused(machine) == Accused{part} ? 1 : 0;
  return named;
}

TEST(Blame, DisturbedControlsSeldomClearASlowLink) {
  EXPECT_GE(times_named({.slow_links = {{{1, 3}, 2}}, .disturbed_share = 0.2}, {1, 3}), 85);
}

TEST(Blame, NoisyRoundsSeldomHideASlowLink) {
  Machine machine{.noise_in_rounds = 1};
  expect_for_many_seeds(machine, {});
  machine.slow_links = {{{1, 3}, 2}};
  EXPECT_GE(times_named(machine, {1, 3}), 85);
}

TEST(Blame, AMachineThatSlowsAsAWholeConvictsNobody) {
  expect_for_many_seeds({.slow_nodes = {{2, 3}}, .slowdown_alone = 3, .faults_last = false}, {});
}

TEST(Blame, ANodeWithinTheToleranceIsNoSuspect) {
  EXPECT_EQ(accused({.slow_nodes = {{2, 1.4}}}, 0.6), Accused{});
}

TEST(Blame, ANoisyFleetRaisesTheBar) {
  expect_for_many_seeds({.nodes = 64, .node_spread = 0.08}, {}, 10);
}

TEST(Blame, TheEvidenceHoldsTheTimings) {
  const Machine exact = {.slow_nodes = {{2, 3}},
                         .node_spread = 0,
                         .cable_spread = 0,
                         .noise = 0,
                         .disturbed_share = 0,
                         .slowdown_alone = 0.5};
  const Finding finding = Simulation(exact).blame().findings.at(0);
  EXPECT_EQ(finding.slow_partners, 7);
  EXPECT_EQ(finding.partners, 7);
  EXPECT_DOUBLE_EQ(finding.seconds, 3e-6);
  EXPECT_DOUBLE_EQ(finding.fleet_seconds, 1e-6);
  EXPECT_DOUBLE_EQ(finding.alone_seconds, 1.5e-6);
  EXPECT_DOUBLE_EQ(finding.control_seconds, 0.5e-6);
}

void expect_99_percent_found_and_nobody_else(Machine machine, std::uint64_t seeds) {
  std::size_t planted = 0, found = 0;
  for (machine.seed = 1; machine.seed <= seeds; ++machine.seed) {
    std::mt19937_64 random(machine.seed);
    machine.slow_nodes.clear();
    while (machine.slow_nodes.size() < 100) {
      machine.slow_nodes[static_cast<int>(random() % machine.nodes)] = 1.2;
    }
    planted += machine.slow_nodes.size();
    for (const Nodes& nodes : accused(machine)) {
      const bool rightly = nodes.size() == 1 && machine.slow_nodes.contains(nodes[0]);
      found += rightly ? 1 : 0;
      for (const int node : nodes) {
        EXPECT_TRUE(rightly) << "node " << node << " of " << nodes.size() << ", seed "
                             << machine.seed;
      }
    }
  }
  testing::Test::RecordProperty("found", std::to_string(found) + "/" + std::to_string(planted));
  EXPECT_GE(100 * found, 99 * planted);
}

TEST(BlameAt4096Nodes, SixteenRoundsFindNodesThatAre20PercentSlow) {
  expect_99_percent_found_and_nobody_else({.nodes = 4096, .rounds = 16}, 10);
}

TEST(BlameAt4096Nodes, SoTheyDoUnderLeafSwitches) {
  expect_99_percent_found_and_nobody_else({.nodes = 4096, .rounds = 16, .group_of = leaves_of(32)},
                                          10);
}

TEST(BlameAt4096Nodes, SoThirtyTwoDoOnTwoIslands) {
  expect_99_percent_found_and_nobody_else({.nodes = 4096, .rounds = 32, .group_of = split_at(2048)},
                                          3);
}

TEST(BlameAt4096Nodes, SoDoAMillionPairs) {
  expect_99_percent_found_and_nobody_else({.nodes = 4096, .rounds = 488}, 1);
}

TEST(BlameAt4096Nodes, ASampleOfTwoIslandsHasNoSuspects) {
  for (const int split : {2048, 2500, 3072, 3900, 4076}) {
    for (const double far : {1.1, 1.2, 1.5}) {
      expect_for_many_seeds({.nodes = 4096, .rounds = 16, .group_of = split_at(split), .far = far},
                            {}, 1);
    }
  }
}

}  // namespace
}  // namespace shakedown::pingpong
