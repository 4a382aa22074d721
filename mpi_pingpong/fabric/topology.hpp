#pragma once

#include <optional>

#include "mpi_pingpong/fabric/address.hpp"
#include "mpi_pingpong/tournament.hpp"

namespace shakedown::pingpong {

// Switches that serve the same nodes, such as the spines of a fat tree, count as one.
struct Switch {
  std::string name;  // empty for what joins the blocks, or the tops of a tree without a root
  std::vector<int> nodes = {};     // all below it
  std::vector<int> children = {};  // none on a leaf
  int parent = -1;
  int level = 0;
};

// How the nodes of a job are cabled, as a tree.
class Topology {
 public:
  // An address for each node.
  explicit Topology(std::vector<Address> addresses);

  // Each comes after those below it.
  const std::vector<Switch>& switches() const { return switches_; }
  const Switch& operator[](int number) const { return switches_[number]; }
  int leaf_of(int node) const { return leaves_[node]; }
  // The lowest switch that has all the nodes below it.
  int top() const;
  // False if the fabric has longer paths than any between these nodes.
  bool spans_the_fabric() const;

  // The switches whose uplinks a message between these nodes crosses.
  std::vector<int> uplinks(Pair nodes) const;
  // How many switches it passes, if that is known.
  std::optional<int> hops(Pair nodes) const;
  // Alike for paths that can be compared, and greater for longer ones.
  int distance(Pair nodes) const;
  // "core/pod2/leaf7"
  std::string path_to(int node) const;

  // The nodes below each child of the first switch that branches, from this one down. On a leaf,
  // each node is by itself.
  std::vector<std::vector<int>> branches(int number) const;

 private:
  void add_level(std::size_t level);
  void add_switch(std::string name, const std::vector<int>& children, std::size_t level);

  std::vector<Address> addresses_;
  std::vector<Switch> switches_;
  std::vector<int> leaves_;
};

}  // namespace shakedown::pingpong
