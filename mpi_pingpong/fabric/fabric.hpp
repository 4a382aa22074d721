#pragma once

#include "common/mpi/world.hpp"
#include "mpi_pingpong/fabric/topology.hpp"
#include "mpi_pingpong/fabric/topology_file.hpp"

namespace shakedown::pingpong {

// Where the job's ranks sit in the network. A rank's rail is its number on its node.
class Fabric {
 public:
  // Collective. Throws SharedError if `file` lacks a node of the job.
  Fabric(mpi::World& world, const std::optional<TopologyFile>& file);

  // Null where it is unknown.
  const Topology* topology() const { return topology_ ? &*topology_ : nullptr; }
  const std::string& why_unknown() const { return why_unknown_; }

  const std::string& host(int node) const { return hosts_[node]; }
  int rail_of(int rank) const;
  int rank_at(int node, int rail) const { return ranks_[node][rail]; }
  // Empty unless the environment names it.
  const std::string& nic(int node, int rail) const { return nics_[ranks_[node][rail]]; }
  // The lowest ranks of these nodes, or each local rank with its equal.
  Round rank_pairs(const Round& nodes, bool every_rail) const;

  // Adds what is known of a pair of ranks to its result: switches, hops and NICs.
  void describe(Pair ranks, Result& result) const;
  // Whether the environment gives it a single NIC, and another rank of its node the same.
  bool shares_nic(int rank) const;

 private:
  void place_nodes(const std::vector<SlurmPlace>& places, const std::optional<TopologyFile>& file);

  const mpi::World& world_;
  std::vector<std::string> hosts_;
  std::vector<std::vector<int>> ranks_;  // by node, then rail
  std::vector<std::string> nics_;        // by rank
  std::optional<Topology> topology_;
  std::string why_unknown_;
};

}  // namespace shakedown::pingpong
