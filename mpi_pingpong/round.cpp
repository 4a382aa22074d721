#include "mpi_pingpong/round.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/hash.hpp"
#include "common/timing/clock.hpp"
#include "common/timing/watchdog.hpp"
#include "mpi_pingpong/benchmark.hpp"

namespace shakedown::pingpong {
namespace {

using Metrics = std::map<std::string, Statistics>;

Metrics pair_metrics(const Plan& plan, std::vector<double> seconds) {
  const int messages = plan.messages_per_sample();
  const auto size = static_cast<double>(plan.size);
  Metrics metrics;
  if (plan.test == Test::pingpong) {
    for (double& round_trip : seconds) round_trip /= 2;
    metrics["latency"] = time_statistics(seconds);
    if (size > 0) metrics["bandwidth"] = rate_statistics(seconds, size, "B/s");
  } else {
    metrics["message_rate"] = rate_statistics(seconds, messages, "1/s", messages);
    if (size > 0) metrics["bandwidth"] = rate_statistics(seconds, size * messages, "B/s", messages);
  }
  return metrics;
}

// Pairs with the other kind of link add nothing, so shared memory never counts for the network.
void add_aggregate(Result& result, const mpi::World& world, const Plan& plan, const Round& round,
                   double common_seconds) {
  const std::string link = result.parameters.text("link");
  const auto pairs = std::count_if(round.begin(), round.end(), [&](Pair pair) {
    return world.link(pair.first, pair.second) == link;
  });
  if (pairs < 2) return;
  const double messages = static_cast<double>(pairs) * plan.samples * plan.messages_per_sample();
  result.details.set("aggregate_pairs", pairs).set("common_seconds", common_seconds);
  if (plan.test != Test::pingpong) {
    result.metrics["aggregate_message_rate"] = rate_statistics({common_seconds}, messages, "1/s");
  }
  if (plan.size > 0) {
    result.metrics["aggregate_bandwidth"] =
        rate_statistics({common_seconds}, messages * static_cast<double>(plan.size), "B/s");
  }
}

std::string describe_damage(const mpi::World& world, const Plan& plan, int sender, int receiver,
                            const BadByte& bad, bool in_timed_sample) {
  return fmt::format(
      "a message of {} bytes from {} (rank {}) to {} (rank {}) arrived corrupt in the {}: first "
      "bad offset {}, 0x{:02x} instead of 0x{:02x}",
      plan.size, world.host_of(sender), sender, world.host_of(receiver), receiver,
      in_timed_sample ? "last timed sample" : "checked pass", bad.offset, bad.found, bad.expected);
}

Result pair_result(const mpi::World& world, const Case& c, const Plan& plan, Pair pair,
                   const Benchmark& benchmark) {
  static const double clock_cost = clock_cost_seconds();
  const Inspection &mine = benchmark.mine(), &theirs = benchmark.theirs();
  Result result{.parameters = c, .subject = world.pair_subject(pair.first, pair.second)};
  result.parameters.set("link", world.link(pair.first, pair.second))
      .set("ranks", world.ranks())
      .set("nodes", world.nodes());
  result.details = {{"clock_cost_seconds", clock_cost},
                    {"clock_resolution_seconds", clock_resolution_seconds()}};
  if (plan.huge_pages) {
    const double fraction = std::min(mine.huge_fraction, theirs.huge_fraction);
    result.details.set("huge_fraction", fraction);
    if (fraction < 1) result.labels.emplace_back("no-huge-pages");
  }
  if (theirs.bad_byte) {
    return result.wrong(describe_damage(world, plan, pair.first, pair.second, *theirs.bad_byte,
                                        theirs.in_timed_sample));
  }
  if (mine.bad_byte) {
    return result.wrong(describe_damage(world, plan, pair.second, pair.first, *mine.bad_byte,
                                        mine.in_timed_sample));
  }
  if (std::max(clock_cost, clock_resolution_seconds()) > 0.2 * median(benchmark.seconds())) {
    result.labels.emplace_back("clock-bound");
  }
  return result.verify(pair_metrics(plan, benchmark.seconds()));
}

double least_of_all_ranks(double value) {
  heartbeat("MPI_Allreduce");
  mpi::check(MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MIN, MPI_COMM_WORLD),
             "MPI_Allreduce");
  return value;
}

}  // namespace

RoundRunner::RoundRunner(mpi::World& world, const Case& c, const Plan& plan, std::uint64_t key)
    : world_(world), case_(c), plan_(plan), key_(key) {}

std::optional<Result> RoundRunner::measure(const Round& round) {
  using Idle = mpi::World::Idle;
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

  // On any one rank's clock, the time from entering the first barrier to leaving the second holds
  // every pair's samples. The least of these is the common interval; no two clocks need agree.
  const bool several_pairs = round.size() > 1;
  const Stopwatch interval;
  if (several_pairs) world_.wait_for_all(Idle::spin);
  if (benchmark) benchmark->time_samples();
  if (several_pairs) world_.wait_for_all(Idle::spin);
  const double enclosing_seconds = interval.seconds();

  std::optional<Result> result;
  if (benchmark) {
    benchmark->verify();
    if (rank == pair->first) result = pair_result(world_, case_, plan_, *pair, *benchmark);
  }
  world_.wait_for_all();
  if (several_pairs) {
    // One wrong pair makes this zero, and leaves the round without an aggregate.
    const bool wrong = result && result->status == Status::wrong;
    const double common_seconds = least_of_all_ranks(wrong ? 0 : enclosing_seconds);
    if (result && common_seconds > 0) add_aggregate(*result, world_, plan_, round, common_seconds);
  }
  return result;
}

}  // namespace shakedown::pingpong
