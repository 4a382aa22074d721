#include "mpi_pingpong/sweep.hpp"

#include <fmt/core.h>

#include "common/arguments/units.hpp"
#include "common/base/hash.hpp"
#include "common/base/text.hpp"
#include "common/run/host.hpp"
#include "mpi_pingpong/blame/suspects.hpp"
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
    const int ranks = plan.pairing == Pairing::all ? 1 : neighbours;
    // The samples' times are held three times over while their statistics are taken.
    const std::uint64_t each =
        Buffers::footprint(plan.buffer_bytes(), plan.pages) + 3 * sizeof(double) * plan.samples;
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

void measure_ranks(Run& run, const mpi::World& world, RoundRunner& runner) {
  std::optional<Result> result = runner.measure(rank_pairs(runner.plan().pairing, world.ranks()));
  if (result && world.ranks() % 2 != 0) result->details.set("rank_sitting_out", world.ranks() - 1);
  report(run, result);
}

// Returns how many rounds it ran.
int measure_all_nodes(Run& run, mpi::World& world, RoundRunner& runner, Suspects& suspects) {
  const std::vector<int> leaders = node_leaders(world);
  const Tournament tournament(world.nodes(), run.settings().seed);
  const int rounds = rounds_to_run(runner.plan(), world.nodes());
  for (int number = 0; number < rounds; ++number) {
    Round round = tournament.round(number);
    for (Pair& pair : round) pair = {leaders[pair.first], leaders[pair.second]};
    std::optional<Result> result = runner.measure(round);
    if (result) {
      result->details.set("round", number);
      if (rounds < Tournament::rounds(world.nodes())) result->labels.emplace_back("sampled");
    }
    suspects.add(report(run, result));
  }
  return rounds;
}

void skip_on_one_node(Run& run, const mpi::World& world, const Case& c) {
  std::optional<Result> result;
  if (world.rank() == 0) {
    result = Result{.parameters = c, .subject = {{"host", world.host_of(0)}}};
    result->skip(
        "pairing=all pairs nodes, and every rank is on one node; start ranks on two or "
        "more, or use --pairing halves");
  }
  report(run, result);
}

}  // namespace

void sweep(Run& run, mpi::World& world) {
  if (world.ranks() < 2) {
    throw SharedError(
        "one rank has no partner; start two or more, as in mpiexec -n 2 mpi_pingpong");
  }
  for (const Case& c : run.cases()) {
    const Experiment experiment = make_experiment(c);
    if (experiment.pairing == Pairing::all) rounds_to_run(experiment, world.nodes());
  }
  refuse_if_out_of_memory(run, world);
  if (world.rank() == 0) remark_on_setup(run, world);

  Suspects suspects(run, world);
  std::uint64_t key = run.settings().seed;
  for (const Case& c : run.cases()) {
    run.begin(c);
    key = mix(key, 1);
    RoundRunner runner(world, run.settings(), c, key);
    if (runner.plan().pairing != Pairing::all) {
      measure_ranks(run, world, runner);
    } else if (world.nodes() < 2) {
      skip_on_one_node(run, world, c);
    } else {
      const int rounds = measure_all_nodes(run, world, runner, suspects);
      suspects.investigate(run.schema().display(c), rounds, runner);
    }
  }
  suspects.remark();
}

}  // namespace shakedown::pingpong
