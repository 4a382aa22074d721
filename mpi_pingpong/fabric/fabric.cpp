#include "mpi_pingpong/fabric/fabric.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <utility>

namespace shakedown::pingpong {
namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : printable(value);
}

std::string named_nic() {
  for (const char* name :
       {"UCX_NET_DEVICES", "MPIR_CVAR_CH4_OFI_PREF_NIC", "FI_CXI_DEVICE_NAME", "PSM3_NIC"}) {
    std::string value = variable(name);
    if (value.starts_with(':')) continue;  // a port, where a wrapper found no card
    if (!value.empty() && value != "all" && value != "any" && value != "-1") return value;
  }
  return "";
}

// Whether two nodes share a leaf in `a` and not in `b`.
bool joins_more(const Topology& a, const Topology& b, int nodes) {
  std::map<int, int> leaves;
  for (int node = 0; node < nodes; ++node) {
    if (leaves.emplace(a.leaf_of(node), b.leaf_of(node)).first->second != b.leaf_of(node))
      return true;
  }
  return false;
}

}  // namespace

Fabric::Fabric(mpi::World& world, const std::optional<TopologyFile>& file)
    : world_(world), hosts_(world.hosts()), ranks_(hosts_.size()) {
  for (int rank = 0; rank < world.ranks(); ++rank) ranks_[world.node_of(rank)].push_back(rank);
  std::vector<std::string> mine = {named_nic()};
  if (ranks_[world.node_of(world.rank())].front() == world.rank()) {
    for (const char* name :
         {"SLURM_TOPOLOGY_ADDR", "SLURM_TOPOLOGY_ADDR_PATTERN", "SLURMD_NODENAME"})
      mine.push_back(variable(name));
  }
  // No printable text has these two separators.
  const std::string all = world.broadcast(join(world.gather(join(mine, "\1")), "\2"));
  std::vector<SlurmPlace> places;
  for (const std::string& rank : split(all, '\2')) {
    const std::vector<std::string> cells = split(rank, '\1');
    nics_.push_back(cells[0]);
    if (cells.size() > 1) places.push_back({cells[1], cells[2], cells[3]});
  }
  place_nodes(places, file);
}

void Fabric::place_nodes(const std::vector<SlurmPlace>& places,
                         const std::optional<TopologyFile>& file) {
  try {
    topology_.emplace(slurm_addresses(places, hosts_));
  } catch (const SharedError& cause) {
    why_unknown_ = cause.what();
  }
  if (!file) return;
  std::vector<Address> addresses;
  std::vector<std::string> missing;
  std::map<std::string, int> namesakes;
  for (const SlurmPlace& place : places) ++namesakes[place.node];
  for (std::size_t node = 0; node < hosts_.size(); ++node) {
    // Slurm may know a node by another name than its own, but mpiexec copies that name to all.
    const std::string& alias = places[node].node;
    std::optional<Address> address = namesakes[alias] == 1 ? file->address_of(alias) : std::nullopt;
    if (!address) address = file->address_of(hosts_[node]);
    if (address) {
      addresses.push_back(std::move(*address));
    } else {
      missing.push_back(hosts_[node]);
    }
  }
  if (!missing.empty())
    throw SharedError(
        fmt::format("--topology: {} has no switch for {}", file->path(), first_few(missing, 4)));
  const std::optional<Topology> slurm = std::exchange(topology_, Topology(std::move(addresses)));
  // One may be finer than the other. Otherwise one is wrong, and far pairs may stay on a leaf.
  if (slurm && joins_more(*slurm, *topology_, world_.nodes()) &&
      joins_more(*topology_, *slurm, world_.nodes())) {
    throw SharedError(
        fmt::format("--topology: {} and Slurm put different nodes on a leaf together; mend the "
                    "file, or if Slurm "
                    "is wrong, start mpi_pingpong through env -u SLURM_TOPOLOGY_ADDR",
                    file->path()));
  }
}

int Fabric::rail_of(int rank) const {
  const std::vector<int>& local = ranks_[world_.node_of(rank)];
  return static_cast<int>(std::ranges::find(local, rank) - local.begin());
}

Round Fabric::rank_pairs(const Round& nodes, bool every_rail) const {
  Round round;
  for (const auto [a, b] : nodes) {
    const std::size_t rails = every_rail ? std::min(ranks_[a].size(), ranks_[b].size()) : 1;
    for (std::size_t rail = 0; rail < rails; ++rail)
      round.push_back({ranks_[a][rail], ranks_[b][rail]});
  }
  return round;
}

void Fabric::describe(Pair ranks, Result& result) const {
  const Pair nodes = {world_.node_of(ranks.first), world_.node_of(ranks.second)};
  for (const auto& [prefix, rank] :
       {std::pair<std::string, int>{"", ranks.first}, {"peer_", ranks.second}}) {
    if (nodes.first != nodes.second && !nics_[rank].empty())
      result.details.set(prefix + "nic", nics_[rank]);
    if (!topology_) continue;
    const int node = world_.node_of(rank);
    result.subject.set(prefix + "switch", (*topology_)[topology_->leaf_of(node)].name);
    result.details.set(prefix + "switches", topology_->path_to(node));
  }
  if (!topology_ || nodes.first == nodes.second) return;
  if (const std::optional<int> hops = topology_->hops(nodes)) result.parameters.set("hops", *hops);
}

// From a list, MPI chooses for each rank, though not around another rank's only NIC.
bool Fabric::shares_nic(int rank) const {
  const auto is_among = [&](int one, int other) {
    return !nics_[one].empty() && contains(split(nics_[other], ','), nics_[one]);
  };
  return std::ranges::any_of(ranks_[world_.node_of(rank)], [&](int other) {
    return other != rank && (is_among(rank, other) || is_among(other, rank));
  });
}

}  // namespace shakedown::pingpong
