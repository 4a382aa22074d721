#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <random>

#include "mpi_pingpong/fabric/topology_file.hpp"
#include "mpi_pingpong/schedule.hpp"

namespace shakedown::pingpong {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Topology from_file(const std::string& text, const char* hosts) {
  const TopologyFile file(text, "topology.conf");
  std::vector<Address> addresses;
  for (const std::string& host : expand_hostlist(hosts))
    addresses.push_back(file.address_of(host).value());
  return Topology(addresses);
}

Topology from_slurm(const std::vector<SlurmPlace>& places) {
  return Topology(slurm_addresses(places, expand_hostlist("host[0-9]")));
}

TEST(TopologyFile, EachWayToWriteATreeGivesTheSameOne) {
  for (const char* text :
       {"SwitchName=a Nodes=n[1-2]\nSwitchName=b Nodes=n3,n4\nSwitchName=top Switches=a,b\n",
        "# ours\r\nswitchname=top\tSWITCHES=a,b LinkSpeed=9\r\n\r\nSwitchName=a nodes=N[1-2] # "
        "x\r\n"
        "SwitchName = b Nodes=n3,\\\r\n  n4",
        "$ scontrol show topology\nSwitchName=a Level=0 LinkSpeed=1 Nodes=n[1-2]\n"
        "SwitchName=b Level=0 LinkSpeed=1 Nodes=n[3-4]\nSwitchName=c Level=0 Nodes=(null)\n"
        "SwitchName=top Level=1 LinkSpeed=1 Nodes=n[1-4] Switches=a,b,c\n",
        "SwitchName=a \\\n Nodes=n[1-2].example.org\nSwitchName=b Nodes=\"n3,n4\"\n"
        "SwitchName=top Switches=a,b\nSwitchName=root Switches=top\n"}) {
    SCOPED_TRACE(text);
    const Topology topology = from_file(text, "n[1-4]");
    EXPECT_EQ(topology.path_to(1), "top/a");
    EXPECT_EQ(topology.path_to(3), "top/b");
    EXPECT_EQ(topology.hops({0, 1}), 1);
    EXPECT_EQ(topology.hops({0, 3}), 3);
    EXPECT_TRUE(topology.spans_the_fabric());
  }
}

TEST(TopologyFile, AMistakeIsRefusedWithItsLine) {
  for (const auto& [text, cause] : std::vector<std::pair<const char*, const char*>>{
           {"", "puts no node"},
           {"- topology: default\n  tree:\n", "puts no node"},
           {"Include other.conf\n", "line 1: Include is not followed"},
           {"SwitchName=a Nodes=n1, n2\n", "line 1: 'n2' is not"},
           {"SwitchName=a Node=n1\n", "line 1: 'Node=n1' is not"},
           {"SwitchName=a Nodes=n[2-1]\n", "line 1: '2-1' ends before"},
           {"SwitchName=a Nodes=n1\nNodes=n2\n", "line 2: it has no SwitchName"},
           {"SwitchName=a Nodes=n1\nSwitchName=A Nodes=n2\n", "line 2: A is described twice"},
           {"SwitchName=a Nodes=n1\nSwitchName=top Switches=a,b\n", "line 2: no line describes"},
           {"SwitchName=a Nodes=n1\nSwitchName=b Switches=a,c\nSwitchName=c Switches=b\n", "loop"},
           {"SwitchName=a Nodes=n[1-2000000]\n", "more than 1000000"}}) {
    const auto read = [bytes = text] { TopologyFile(bytes, "topology.conf"); };
    EXPECT_THAT(read, ThrowsMessage<SharedError>(HasSubstr(cause))) << text;
  }
}

TEST(Topology, TheSpinesOfAFatTreeCountAsOne) {
  const Topology topology = from_file(
      "SwitchName=a Nodes=n1\nSwitchName=b Nodes=n2\n"
      "SwitchName=s1 Switches=a,b\nSwitchName=s2 Switches=a,b\n",
      "n[1-2]");
  EXPECT_EQ(topology.hops({0, 1}), 3);
  EXPECT_EQ(topology[topology.top()].name, "s1,s2");
}

TEST(Topology, ABranchMaySkipALevel) {
  const Topology file = from_file(
      "SwitchName=a Nodes=n0\nSwitchName=b Nodes=n1\nSwitchName=c Nodes=n2\n"
      "SwitchName=pod Switches=a,b\nSwitchName=core Switches=pod,c\n",
      "n[0-2]");
  const char* pattern = "switch.switch.switch.node";
  const Topology slurm = from_slurm({{"core.pod.a.n0", pattern, "n0"},
                                     {"core.pod.b.n1", pattern, "n1"},
                                     {"core..c.n2", pattern, "n2"}});
  for (const Topology& topology : {file, slurm}) {
    EXPECT_EQ(topology.hops({0, 1}), 3);
    EXPECT_EQ(topology.hops({0, 2}), 4);
    EXPECT_EQ(topology.branches(topology.top()), (std::vector<std::vector<int>>{{2}, {0, 1}}));
  }
}

TEST(Topology, ANodeUnderTwoLeavesIsNearToBothAndNeverFarFromEither) {
  const Topology topology = from_file(
      "SwitchName=a Nodes=n[0-1]\nSwitchName=b Nodes=n[1-2]\nSwitchName=c Nodes=n3\n"
      "SwitchName=top Switches=a,b,c\n",
      "n[0-3]");
  EXPECT_EQ(topology[topology.leaf_of(1)].name, "a,b");
  EXPECT_EQ(topology.hops({0, 1}), 1);
  EXPECT_EQ(topology.hops({1, 2}), 1);
  EXPECT_EQ(topology.hops({0, 2}), 3);
  EXPECT_EQ(topology.branches(topology.top()), (std::vector<std::vector<int>>{{3}, {0, 1, 2}}));
}

TEST(Topology, HopsAreNotGuessedWithoutARootOrInBlocks) {
  const char* rootless = "SwitchName=a Nodes=n[0-1]\nSwitchName=b Nodes=n2\n";
  EXPECT_EQ(from_file(rootless, "n[0-2]").hops({0, 1}), 1);
  EXPECT_EQ(from_file(rootless, "n[0-2]").hops({0, 2}), std::nullopt);
  EXPECT_TRUE(from_file(rootless, "n[0-2]").spans_the_fabric());
  EXPECT_FALSE(from_file(rootless, "n[0-1]").spans_the_fabric());
  const Topology file =
      from_file("BlockName=a Nodes=n[0-1]\nBlockName=b Nodes=n2\nBlockSizes=2,4\n", "n[0-2]");
  const Topology slurm = from_slurm(
      {{"a.n0", "block.node", ""}, {"a.n1", "block.node", ""}, {"b.n2", "block.node", ""}});
  for (const Topology& blocks : {file, slurm}) {
    EXPECT_EQ(blocks.hops({0, 1}), std::nullopt);
    EXPECT_LT(blocks.distance({0, 1}), blocks.distance({0, 2}));
  }
}

TEST(Topology, AJobOnOneLeafSpansTheFabricOnlyIfThatIsAllOfIt) {
  EXPECT_TRUE(
      from_slurm({{"a.n0", "switch.node", ""}, {"a.n1", "switch.node", ""}}).spans_the_fabric());
  EXPECT_FALSE(from_slurm({{"top.a.n0", "", ""}, {"top.a.n1", "", ""}}).spans_the_fabric());
  EXPECT_FALSE(
      from_slurm({{"a.n0", "block.node", ""}, {"a.n1", "block.node", ""}}).spans_the_fabric());
}

TEST(SlurmAddress, ALevelMayBeAListAndANodeMayHaveADomain) {
  EXPECT_EQ(
      from_slurm({{"s[1-2].a.n0.example.org", "switch.switch.node", "n0.example.org"}}).path_to(0),
      "s1,s2/a");
}

TEST(SlurmAddress, WhatCannotBeReliedOnIsNoTopology) {
  const SlurmPlace sound = {"top.a.n0", "switch.switch.node", "n0"};
  for (const auto& [place, cause] : std::vector<std::pair<SlurmPlace, const char*>>{
           {{}, "host1 has no SLURM_TOPOLOGY_ADDR"},
           {{"n1", "node", "n1"}, "names no leaf switch"},
           {{"top.a.b.n1", "switch.switch.node", "n1"}, "does not fit"},
           {{"a.n1", "switch.switch.switch.node", ""}, "does not fit"},
           {sound, "the launcher copied it"}}) {
    const auto read = [&, other = place] { from_slurm({sound, other}); };
    EXPECT_THAT(read, ThrowsMessage<SharedError>(HasSubstr(cause)));
  }
}

// Leaves of any sizes, with the nodes in any order.
Topology random_tree(std::mt19937& random) {
  std::vector<Address> addresses;
  for (std::size_t leaf = 0, leaves = 2 + random() % 5; leaf < leaves; ++leaf)
    addresses.insert(addresses.end(), 1 + random() % 7, Address{{{std::to_string(leaf)}, {"top"}}});
  std::shuffle(addresses.begin(), addresses.end(), random);
  return Topology(addresses);
}

TEST(FarSchedule, EachRoundHasAllThePairsThatCanCrossAndEveryNodePlays) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 500; ++trial) {
    const Topology topology = random_tree(random);
    const auto leaves = topology.branches(topology.top());
    const std::size_t nodes = topology[topology.top()].nodes.size();
    const std::size_t largest = std::ranges::max(leaves, {}, &std::vector<int>::size).size();
    SCOPED_TRACE(fmt::format("{}", leaves));
    const FarSchedule schedule(leaves, trial);
    std::set<int> played;
    for (int number = 0; number < schedule.fewest_rounds(); ++number) {
      std::set<int> busy;
      for (const Pair pair : schedule.round(number)) {
        ASSERT_EQ(topology.hops(pair), 3);
        busy.insert({pair.first, pair.second});
      }
      ASSERT_EQ(busy.size(), 2 * std::min(nodes / 2, nodes - largest));
      played.merge(busy);
    }
    ASSERT_EQ(played.size(), nodes);
  }
}

TEST(NearSchedule, EveryNodeWithALeafMatePlaysOne) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 500; ++trial) {
    const Topology topology = random_tree(random);
    const NearSchedule schedule(topology, trial);
    std::set<int> played;
    for (int number = 0; number < schedule.fewest_rounds(); ++number) {
      std::set<int> busy;
      for (const Pair pair : schedule.round(number)) {
        ASSERT_EQ(topology.hops(pair), 1);
        ASSERT_TRUE(busy.insert(pair.first).second && busy.insert(pair.second).second);
      }
      played.merge(busy);
    }
    for (const int node : topology[topology.top()].nodes)
      ASSERT_EQ(played.contains(node), topology[topology.leaf_of(node)].nodes.size() > 1);
  }
}

}  // namespace
}  // namespace shakedown::pingpong
