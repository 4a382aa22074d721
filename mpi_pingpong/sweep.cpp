#include "mpi_pingpong/sweep.hpp"

#include <fmt/format.h>

#include <set>

#include "common/arguments/units.hpp"
#include "common/base/hash.hpp"
#include "common/base/text.hpp"
#include "common/run/host.hpp"
#include "mpi_pingpong/blame/suspects.hpp"
#include "mpi_pingpong/node_rounds.hpp"
#include "mpi_pingpong/remarks.hpp"
#include "mpi_pingpong/round.hpp"

namespace shakedown::pingpong {
namespace {

void refuse_if_out_of_memory(const Run& run, mpi::World& world) {
  const int neighbours = world.ranks_on_node(world.node_of(world.rank()));
  const std::uint64_t available = available_memory_bytes();
  std::string problem;
  for (const Case& c : run.cases()) {
    const Plan plan = make_plan(make_experiment(c), run.settings(), world.oversubscribed());
    const int ranks = plan.uses_every_rail() ? neighbours : 1;
    // The samples' times are held three times over while their statistics are taken.
    std::uint64_t each = 3 * sizeof(double) * plan.samples;
    if (plan.memory == Memory::host) each += Buffers::footprint(plan.buffer_bytes(), plan.pages);
    if (each <= available / ranks) continue;
    problem = fmt::format(
        "size={} needs {} for each rank, {} on this node, and {} of memory is available; lower "
        "--size, or start fewer ranks per node",
        format_bytes(plan.size), format_quantity(static_cast<double>(each), "B"),
        format_quantity(static_cast<double>(each) * ranks, "B"),
        format_quantity(static_cast<double>(available), "B"));
    break;
  }
  world.refuse_if_any(problem);
}

std::vector<Result> report(Run& run, const std::optional<Result>& mine) {
  return run.report(mine ? std::vector{*mine} : std::vector<Result>{});
}

Round directed(Round round, Flow direction) {
  if (direction == Flow::forward) return round;
  for (Pair& pair : round) std::swap(pair.first, pair.second);
  return round;
}

// Whether some ranks add nothing to the load on the network in the way that others' data goes.
bool spares_network(const mpi::World& world, const Round& round, Test test) {
  std::set<int> senders;
  for (const Pair pair : round) senders.insert(world.node_of(pair.first));
  return std::ranges::any_of(round, [&](Pair pair) {
    return test == Test::stream ? senders.contains(world.node_of(pair.second))
                                : world.shares_node(pair);
  });
}

void measure_ranks(Run& run, const mpi::World& world, RoundRunner& runner) {
  const Plan& plan = runner.plan();
  const Round round = directed(rank_pairs(plan.pairing, world.ranks()), plan.direction);
  std::optional<Result> result = runner.measure(round);
  const bool odd = world.ranks() % 2 != 0;
  if (result && odd) result->details.set("rank_sitting_out", world.ranks() - 1);
  if (result && (odd || (!world.shares_node(*mpi::pair_of(round, world.rank())) &&
                         spares_network(world, round, plan.test))))
    result->labels.emplace_back("idle-ranks");
  report(run, result);
}

void measure_nodes(Run& run, const mpi::World& world, const Fabric& fabric,
                   const NodeRounds& rounds, RoundRunner& runner, Suspects& suspects) {
  const Plan& plan = runner.plan();
  const bool sampled =
      plan.pairing == Pairing::all && rounds.count < Tournament::rounds(world.nodes());
  for (int number = 0; number < rounds.count; ++number) {
    const Round nodes = directed(rounds.nodes(number), plan.direction);
    std::optional<Result> result = runner.measure(fabric.rank_pairs(nodes, plan.uses_every_rail()));
    if (result) result->details.set("round", number);
    if (result && sampled) result->labels.emplace_back("sampled");
    // Of an odd number, one always sits out.
    if (result && plan.pairing == Pairing::far && 2 * std::ssize(nodes) + 1 < world.nodes())
      result->labels.emplace_back("took-turns");
    suspects.add(report(run, result));
  }
}

void skip(Run& run, const mpi::World& world, const Case& c, const std::string& cause) {
  std::optional<Result> result;
  if (world.rank() == 0)
    result.emplace(Result{.parameters = c, .subject = {{"host", world.host_of(0)}}}).skip(cause);
  report(run, result);
}

}  // namespace

void sweep(Run& run, mpi::World& world, const std::optional<TopologyFile>& topology,
           const GpuChoice& gpu) {
  const Gpus gpus(run, world, gpu);
  if (world.ranks() < 2) {
    throw SharedError(
        "one rank has no partner; start two or more, as in mpiexec -n 2 mpi_pingpong");
  }
  const Fabric fabric(world, topology);
  const std::uint64_t seed = run.settings().seed;
  for (const Case& c : run.cases()) {
    const Experiment experiment = make_experiment(c);
    if (experiment.pairs_nodes()) node_rounds(experiment, world, fabric, seed);
  }
  refuse_if_out_of_memory(run, world);
  if (world.rank() == 0) remark_on_setup(run, world, fabric);

  Suspects suspects(run, world, fabric, gpus);
  std::uint64_t key = seed;
  for (const Case& c : run.cases()) {
    run.begin(c);
    key = mix(key, 1);
    RoundRunner runner(world, fabric, gpus, run.settings(), c, key);
    if (const std::string cause = runner.why_none_can_play(); !cause.empty()) {
      skip(run, world, c, cause);
    } else if (!runner.plan().pairs_nodes()) {
      measure_ranks(run, world, runner);
    } else if (const NodeRounds rounds = node_rounds(runner.plan(), world, fabric, seed);
               rounds.count == 0) {
      skip(run, world, c, rounds.why_none);
    } else {
      measure_nodes(run, world, fabric, rounds, runner, suspects);
      suspects.investigate(run.schema().display(c), rounds.count, runner);
    }
  }
  suspects.remark();
}

}  // namespace shakedown::pingpong
