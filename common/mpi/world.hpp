#pragma once

#include <functional>
#include <string>
#include <vector>

#include "common/mpi/calls.hpp"
#include "common/run/run.hpp"

namespace shakedown::mpi {

// "mpi": the first line of the library's version. Works before MPI starts.
Fields software();

// MPI_COMM_WORLD, and where its ranks run.
class World final : public Job {
 public:
  World(int& argc, char**& argv);

  int rank() const override { return rank_; }
  int ranks() const override { return static_cast<int>(node_of_.size()); }
  int nodes() const override { return static_cast<int>(hosts_.size()); }
  // Nodes count from 0 by their lowest rank. Ranks that share memory or a host name share a node.
  int node_of(int rank) const { return node_of_.at(static_cast<std::size_t>(rank)); }
  int ranks_on_node(int node) const;
  std::string host_of(int rank) const override;
  // "inter-node" or "intra-node"
  std::string link(int rank, int peer) const;
  // host, peer, rank and peer_rank
  Fields pair_subject(int rank, int peer) const;
  bool oversubscribed() const override { return oversubscribed_; }

  enum class Idle { sleep, spin };
  // A barrier for a wait of any length: it does not time out while the ranks that are still
  // working call heartbeat(). Ranks leave it out of step, so start no timer on it. A rank that
  // must serve one-sided operations meanwhile spins.
  void wait_for_all(Idle idle = Idle::sleep);
  // Collective: if any rank has a problem, all throw SharedError with the first, and its host.
  void refuse_if_any(const std::string& problem);

  std::string broadcast(const std::string& text) override;
  std::vector<std::string> gather(const std::string& text) override;
  void finalize() override;
  [[noreturn]] void abort(int status) override;
  [[noreturn]] void leave(int status) override;

 private:
  void map_nodes();
  void wait_as_root(Idle idle);
  void pulse();

  MPI_Comm comm_ = MPI_COMM_NULL;  // a duplicate, so that a miniapp's messages never meet ours
  int rank_ = 0;
  std::vector<int> node_of_;
  std::vector<std::string> hosts_;
  bool oversubscribed_ = false;
  bool waiting_for_root_ = false;
};

// run_miniapp, across MPI_COMM_WORLD.
int run_miniapp(int argc, char** argv, const Miniapp& miniapp,
                const std::function<void(Run&, World&)>& measure);

}  // namespace shakedown::mpi
