#include "mpi_pingpong/round.hpp"

#include <algorithm>
#include <array>

#include "common/base/hash.hpp"
#include "common/run/watchdog.hpp"
#include "mpi_pingpong/benchmark.hpp"
#include "mpi_pingpong/figures.hpp"
#include "mpi_pingpong/pacing.hpp"

namespace shakedown::pingpong {

RoundRunner::RoundRunner(mpi::World& world, const Settings& settings, const Case& c,
                         std::uint64_t key)
    : world_(world),
      case_(c),
      plan_(make_plan(c, settings, world.oversubscribed())),
      timeout_seconds_(settings.timeout_seconds),
      key_(key) {}

std::optional<Result> RoundRunner::measure(const Round& round) {
  const int rank = world_.rank();
  const auto pair = std::find_if(round.begin(), round.end(),
                                 [&](Pair p) { return p.first == rank || p.second == rank; });
  key_ = mix(key_);
  std::optional<Benchmark> benchmark;
  if (pair != round.end()) {
    if (!buffers_) buffers_.emplace(plan_.buffer_bytes(), plan_.huge_pages);
    benchmark.emplace(plan_, *buffers_, *pair, rank, key_);
  }
  world_.wait_for_all();  // Rank 0 may still be printing, and others allocating.
  if (benchmark) benchmark->warm_up();

  const Stopwatch since_start = start_together(world_);
  if (benchmark) benchmark->time_samples();
  const double seconds = since_start.seconds();
  finish_quietly(world_, timeout_seconds_ / 4);

  std::optional<Result> result;
  if (benchmark) {
    benchmark->verify();
    if (rank == pair->first) result = pair_result(world_, case_, plan_, *pair, *benchmark);
  }
  if (round.size() > 1) aggregate(round, result, seconds);
  return result;
}

// Each kind of link has an aggregate of its own, so shared memory never counts for the network.
// One wrong pair leaves the round without any.
void RoundRunner::aggregate(const Round& round, std::optional<Result>& result, double seconds) {
  enum { intra_node, inter_node, any_wrong };
  const auto kind_of = [&](Pair pair) {
    return world_.node_of(pair.first) == world_.node_of(pair.second) ? intra_node : inter_node;
  };
  std::array<double, 3> greatest{};
  int kind = intra_node;
  if (result) {
    kind = kind_of({world_.rank(), static_cast<int>(result->subject.count("peer_rank"))});
    greatest[kind] = seconds;
    greatest[any_wrong] = result->status == Status::wrong ? 1 : 0;
  }
  world_.wait_for_all();
  heartbeat("MPI_Allreduce");
  mpi::check(MPI_Allreduce(MPI_IN_PLACE, greatest.data(), greatest.size(), MPI_DOUBLE, MPI_MAX,
                           MPI_COMM_WORLD),
             "MPI_Allreduce");
  if (!result || greatest[any_wrong] > 0) return;
  const auto pairs =
      std::count_if(round.begin(), round.end(), [&](Pair pair) { return kind_of(pair) == kind; });
  if (pairs > 1) add_aggregate(*result, plan_, static_cast<int>(pairs), greatest[kind]);
}

}  // namespace shakedown::pingpong
