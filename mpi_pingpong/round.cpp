#include "mpi_pingpong/round.hpp"

#include <algorithm>
#include <array>

#include "common/base/hash.hpp"
#include "mpi_pingpong/results.hpp"

namespace shakedown::pingpong {

RoundRunner::RoundRunner(mpi::World& world, const Settings& settings, const Case& c,
                         std::uint64_t key)
    : world_(world),
      case_(c),
      plan_(make_plan(make_experiment(c), settings, world.oversubscribed())),
      key_(key) {}

std::optional<Result> RoundRunner::measure(const Round& round) {
  const int rank = world_.rank();
  const std::optional<Pair> pair = mpi::pair_of(round, rank);
  key_ = mix(key_);
  std::optional<End> end;
  std::function<void()> timing;
  if (pair) {
    if (!buffers_) buffers_.emplace(plan_.buffer_bytes(), plan_.pages);
    end.emplace(plan_, *buffers_, *pair, rank, key_);
    timing = [&] { world_.in_step(*pair, [&] { time_samples(*end); }); };
  }
  world_.wait_for_all();  // Rank 0 may still be printing, and others allocating.
  const double expected_seconds = end ? warm_up(*end) : 0;
  const double seconds = world_.time_together(expected_seconds, mpi::World::Idle::sleep, timing);

  std::optional<Result> result;
  if (pair) {
    const Inspections inspections = verify(*end);
    if (rank == pair->first) result = pair_result(world_, case_, *pair, *end, inspections);
  }
  if (round.size() > 1) aggregate(round, result, seconds);
  return result;
}

// Each kind of link has an aggregate of its own, so shared memory never counts for the network.
// One wrong pair leaves the round without any.
void RoundRunner::aggregate(const Round& round, std::optional<Result>& result, double seconds) {
  enum { intra_node, inter_node, any_wrong };
  const auto kind_of = [&](Pair pair) {
    return world_.shares_node(pair) ? intra_node : inter_node;
  };
  std::array<double, 3> greatest{};
  int kind = intra_node;
  if (result) {
    kind = kind_of(*mpi::pair_of(round, world_.rank()));
    greatest[kind] = seconds;
    greatest[any_wrong] = result->status == Status::wrong ? 1 : 0;
  }
  world_.wait_for_all();
  CALL_MPI(MPI_Allreduce, MPI_IN_PLACE, greatest.data(), greatest.size(), MPI_DOUBLE, MPI_MAX,
           MPI_COMM_WORLD);
  if (!result || greatest[any_wrong] > 0) return;
  const auto pairs =
      std::count_if(round.begin(), round.end(), [&](Pair pair) { return kind_of(pair) == kind; });
  if (pairs > 1) add_aggregate(*result, plan_, static_cast<int>(pairs), greatest[kind]);
}

}  // namespace shakedown::pingpong
