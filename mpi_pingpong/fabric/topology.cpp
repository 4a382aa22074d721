#include "mpi_pingpong/fabric/topology.hpp"

#include <map>
#include <numeric>
#include <set>

#include "common/base/text.hpp"

namespace shakedown::pingpong {
namespace {

using Names = std::vector<std::string>;

constexpr int unknown_distance = 1000;

const Names& names_at(const Address& address, std::size_t level) {
  static const Names none;
  return level < address.levels.size() ? address.levels[level] : none;
}

}  // namespace

Topology::Topology(std::vector<Address> addresses) : addresses_(std::move(addresses)) {
  std::map<std::string, int> numbers;
  std::size_t levels = 0;
  for (int node = 0; node < std::ssize(addresses_); ++node) {
    const std::string name = join(addresses_[node].levels.front(), ",");
    const auto [leaf, fresh] = numbers.emplace(name, switches_.size());
    if (fresh) switches_.push_back({name});
    switches_[leaf->second].nodes.push_back(node);
    leaves_.push_back(leaf->second);
    levels = std::max(levels, addresses_[node].levels.size());
  }
  for (std::size_t level = 0; level < levels; ++level) add_level(level);

  std::vector<int> tops;
  for (int i = 0; i < std::ssize(switches_); ++i) {
    if (switches_[i].parent < 0) tops.push_back(i);
  }
  if (tops.size() > 1 || addresses_.front().lacks_root) add_switch("", tops, levels);
}

// Joins the branches that share a switch at this level, directly or through one another.
void Topology::add_level(std::size_t level) {
  std::vector<int> leaders(switches_.size());
  std::iota(leaders.begin(), leaders.end(), 0);
  const auto leader_of = [&](int branch) {
    while (leaders[branch] != branch) branch = leaders[branch] = leaders[leaders[branch]];
    return branch;
  };
  std::map<std::string, int> first_branch;
  std::set<int> branches;
  for (int i = 0; i < std::ssize(switches_); ++i) {
    if (switches_[i].parent >= 0) continue;
    for (const int node : switches_[i].nodes) {
      for (const std::string& name : names_at(addresses_[node], level)) {
        const int other = leader_of(first_branch.emplace(name, i).first->second);
        leaders[leader_of(i)] = other;
        branches.insert(i);
      }
    }
  }
  std::map<int, std::pair<Names, std::vector<int>>> groups;
  for (const auto& [name, branch] : first_branch) groups[leader_of(branch)].first.push_back(name);
  for (const int branch : branches) groups[leader_of(branch)].second.push_back(branch);
  for (const auto& [leader, group] : groups) {
    const auto& [names, children] = group;
    if (level > 0 || children.size() > 1) add_switch(join(names, ","), children, level);
  }
}

void Topology::add_switch(std::string name, const std::vector<int>& children, std::size_t level) {
  Switch added{.name = std::move(name), .children = children, .level = static_cast<int>(level)};
  for (const int child : children) {
    switches_[child].parent = static_cast<int>(switches_.size());
    added.nodes.insert(added.nodes.end(), switches_[child].nodes.begin(),
                       switches_[child].nodes.end());
  }
  switches_.push_back(std::move(added));
}

int Topology::top() const {
  int top = leaves_.front();
  while (switches_[top].nodes.size() < leaves_.size()) top = switches_[top].parent;
  return top;
}

bool Topology::spans_the_fabric() const { return switches_[top()].parent < 0; }

std::vector<int> Topology::uplinks(Pair nodes) const {
  std::vector<int> crossed;
  for (int a = leaves_[nodes.first], b = leaves_[nodes.second]; a != b;) {
    int& lower = a < b ? a : b;
    crossed.push_back(lower);
    lower = switches_[lower].parent;
  }
  return crossed;
}

std::optional<int> Topology::hops(Pair nodes) const {
  const Address &a = addresses_[nodes.first], &b = addresses_[nodes.second];
  int below = 0;
  for (std::size_t level = 0; level < a.levels.size() && !a.is_block; ++level) {
    const Names &mine = a.levels[level], &theirs = names_at(b, level);
    if (std::ranges::find_first_of(mine, theirs) != mine.end()) return below + 1;
    below += (mine.empty() ? 0 : 1) + (theirs.empty() ? 0 : 1);
  }
  return std::nullopt;
}

int Topology::distance(Pair nodes) const {
  if (leaves_[nodes.first] == leaves_[nodes.second]) return 1;
  return hops(nodes).value_or(unknown_distance);
}

std::string Topology::path_to(int node) const {
  Names path;
  for (const Names& level : addresses_[node].levels) {
    if (!level.empty()) path.insert(path.begin(), join(level, ","));
  }
  return join(path, "/");
}

std::vector<std::vector<int>> Topology::branches(int number) const {
  while (switches_[number].children.size() == 1) number = switches_[number].children.front();
  std::vector<std::vector<int>> branches;
  for (const int child : switches_[number].children) branches.push_back(switches_[child].nodes);
  if (!branches.empty()) return branches;
  for (const int node : switches_[number].nodes) branches.push_back({node});
  return branches;
}

}  // namespace shakedown::pingpong
