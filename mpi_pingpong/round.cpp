#include "mpi_pingpong/round.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "common/arguments/units.hpp"
#include "common/base/hash.hpp"
#include "mpi_pingpong/results.hpp"

namespace shakedown::pingpong {

RoundRunner::RoundRunner(mpi::World& world, const Fabric& fabric, const Gpus& gpus,
                         const Settings& settings, const Case& c, std::uint64_t key)
    : world_(world),
      fabric_(fabric),
      gpus_(gpus),
      case_(c),
      plan_(make_plan(make_experiment(c), settings, world.oversubscribed())),
      key_(key) {
  if (plan_.memory == Memory::device) obstacles_ = from_every_rank(world, take_device_memory());
}

// Returns why it could not.
std::string RoundRunner::take_device_memory() {
  if (!gpus_.problem().empty() || !may_play(world_.rank())) return gpus_.problem();
  try {
    buffers_.emplace(plan_.buffer_bytes(), gpus_.driver());
    return {};
  } catch (const std::runtime_error& error) {
    const std::uint64_t bytes = Buffers::footprint(plan_.buffer_bytes(), Pages::normal);
    return fmt::format("GPU {} refused {}, as {}; lower --size, or free its memory",
                       gpus_.id_of(world_.rank()), format_quantity(static_cast<double>(bytes), "B"),
                       error.what());
  }
}

std::string RoundRunner::obstacle_at(int rank) const {
  if (obstacles_.empty() || obstacles_[rank].empty()) return {};
  return fmt::format("on {}, {}", world_.host_of(rank), obstacles_[rank]);
}

std::string RoundRunner::obstacle_to(Pair pair) const {
  const std::string first = obstacle_at(pair.first);
  return first.empty() ? obstacle_at(pair.second) : first;
}

std::string RoundRunner::why_none_can_play() const {
  for (int rank = 0; rank < std::ssize(obstacles_); ++rank) {
    if (obstacles_[rank].empty() && may_play(rank)) return {};
  }
  return obstacle_at(0);
}

std::optional<Result> RoundRunner::measure(const Round& round) {
  Round playable = round;
  std::erase_if(playable, [&](Pair pair) { return !obstacle_to(pair).empty(); });
  std::optional<Result> result = play(playable, playable.size() == round.size());
  const std::optional<Pair> pair = mpi::pair_of(round, world_.rank());
  if (!pair || pair->first != world_.rank()) return std::nullopt;
  if (!result) result = world_.blank_result(case_, *pair).skip(obstacle_to(*pair));
  describe(*pair, *result);
  return result;
}

std::optional<Result> RoundRunner::play(const Round& round, bool is_whole) {
  const int rank = world_.rank();
  const std::optional<Pair> pair = mpi::pair_of(round, rank);
  key_ = mix(key_);
  std::optional<End> end;
  std::function<void()> timing;
  if (pair) {
    if (!buffers_) buffers_.emplace(plan_.buffer_bytes(), plan_.pages);
    end.emplace(plan_, *buffers_, *pair, rank, key_);
    timing = [&] {
      world_.in_step(*pair, [&] {
        // This would count toward an aggregate's interval.
        if (round.size() == 1 && world_.shares_node(*pair)) align_queue(*end);
        time_samples(*end);
      });
    };
  }
  world_.wait_for_all();  // Rank 0 may still be printing, and others allocating.
  if (end) warm_up(*end);
  const double quickest = quickest_seconds(end);
  if (end) end->seconds.resize(samples_in_time(plan_, end->expected_seconds, quickest));
  const double expected_seconds =
      end ? end->expected_seconds * static_cast<double>(end->seconds.size()) : 0;
  const double seconds = world_.time_together(expected_seconds, mpi::World::Idle::sleep, timing);

  std::optional<Result> result;
  if (pair) {
    const Inspections inspections = verify(*end);
    if (rank == pair->first) result = pair_result(world_, case_, *pair, *end, inspections);
  }
  if (is_whole && (round.size() > 1 || plan_.pairing == Pairing::far))
    aggregate(round, result, seconds);
  return result;
}

// Collective, where time is bounded: one sample of the round's quickest pair.
double RoundRunner::quickest_seconds(const std::optional<End>& end) {
  double seconds = end ? end->expected_seconds : HUGE_VAL;
  if (plan_.seconds == 0) return seconds;
  world_.wait_for_all(end ? mpi::World::Idle::spin : mpi::World::Idle::sleep);
  MPI_Request request = MPI_REQUEST_NULL;
  CALL_MPI(MPI_Iallreduce, MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MIN, MPI_COMM_WORLD,
           &request);
  world_.wait(request, -1, "MPI_Iallreduce");
  return seconds;
}

void RoundRunner::describe(Pair ranks, Result& result) const {
  if (plan_.memory == Memory::device) gpus_.describe(ranks, plan_.uses_every_rail(), result);
  fabric_.describe(ranks, result);
  const bool crowded = fabric_.shares_nic(ranks.first) || fabric_.shares_nic(ranks.second);
  if (crowded && plan_.uses_every_rail() && !world_.shares_node(ranks))
    result.labels.emplace_back("one-nic");
  if (!plan_.pairs_nodes()) return;
  result.subject.set("rail", fabric_.rail_of(ranks.first));
  if (plan_.rails == Rails::all && world_.ranks() == world_.nodes())
    result.labels.emplace_back("one-rail");
}

// Each kind of link has an aggregate of its own, so shared memory never counts for the network.
// One wrong pair leaves the round without any.
void RoundRunner::aggregate(const Round& round, std::optional<Result>& result, double seconds) {
  enum { intra_node, inter_node, any_wrong };
  const auto kind_of = [&](Pair pair) {
    return world_.shares_node(pair) ? intra_node : inter_node;
  };
  std::array<double, 3> greatest{}, samples{};
  int kind = intra_node;
  if (result) {
    kind = kind_of(*mpi::pair_of(round, world_.rank()));
    greatest[kind] = seconds;
    samples[kind] = static_cast<double>(result->samples());
    greatest[any_wrong] = result->status == Status::wrong ? 1 : 0;
  }
  world_.wait_for_all();
  CALL_MPI(MPI_Allreduce, MPI_IN_PLACE, greatest.data(), greatest.size(), MPI_DOUBLE, MPI_MAX,
           MPI_COMM_WORLD);
  CALL_MPI(MPI_Allreduce, MPI_IN_PLACE, samples.data(), samples.size(), MPI_DOUBLE, MPI_SUM,
           MPI_COMM_WORLD);
  if (!result || greatest[any_wrong] > 0) return;
  const auto pairs =
      std::count_if(round.begin(), round.end(), [&](Pair pair) { return kind_of(pair) == kind; });
  if (pairs > 1 || plan_.pairing == Pairing::far)
    add_aggregate(*result, plan_, static_cast<int>(pairs), samples[kind], greatest[kind]);
}

}  // namespace shakedown::pingpong
