#include "mpi_pingpong/sweep.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/arguments/units.hpp"
#include "common/error.hpp"
#include "common/hash.hpp"
#include "common/host.hpp"
#include "common/text.hpp"
#include "common/timing/clock.hpp"
#include "mpi_pingpong/options.hpp"
#include "mpi_pingpong/round.hpp"
#include "mpi_pingpong/suspects.hpp"

namespace shakedown::pingpong {
namespace {

constexpr std::size_t most_pairs_listed = 8;

Round rank_pairs(const std::string& pairing, int ranks) {
  return pairing == "halves" ? halves(ranks) : neighbors(ranks);
}

void refuse_if_out_of_memory(const Run& run, mpi::World& world) {
  const int neighbours = world.ranks_on_node(world.node_of(world.rank()));
  const std::uint64_t available = available_memory_bytes();
  std::string problem;
  for (const Case& c : run.cases()) {
    const Plan plan = make_plan(c, run.settings(), world.oversubscribed());
    const int ranks = c.text("pairing") == "all" ? 1 : neighbours;
    const std::uint64_t each = Buffers::footprint(plan.buffer_bytes(), plan.huge_pages);
    if (each <= available / ranks) continue;
    problem = fmt::format(
        "size={} needs {} of buffers on each of the node's {} ranks, and {} of memory is "
        "available; lower --size, or start fewer ranks per node",
        format_bytes(plan.size), format_quantity(static_cast<double>(each), "B"), ranks,
        format_quantity(static_cast<double>(available), "B"));
    break;
  }
  world.refuse_if_any(problem);
}

void remark_on_pairing(Run& run, const mpi::World& world, const std::string& pairing) {
  const auto who = [&](int rank) {
    return fmt::format("rank {} on {}", rank, world.host_of(rank));
  };
  if (pairing == "all") {
    if (world.nodes() < 2) return;
    std::string line =
        fmt::format("pairing=all: {} nodes make {} pairs in {} rounds.", world.nodes(),
                    Tournament::pairs(world.nodes()), Tournament::rounds(world.nodes()));
    if (world.ranks() > world.nodes()) line += " All but the lowest rank of each node sit out.";
    return run.remark(line);
  }
  const Round round = rank_pairs(pairing, world.ranks());
  if (round.size() <= most_pairs_listed || run.settings().verbose) {
    for (const Pair pair : round) {
      run.remark(fmt::format("pairing={}: {} with {}", pairing, who(pair.first), who(pair.second)));
    }
  } else {
    run.remark(fmt::format("pairing={}: {} pairs; --verbose lists them.", pairing, round.size()));
  }
  if (world.ranks() % 2 != 0) {
    run.remark(fmt::format("pairing={}: {} sits out, as the number of ranks is odd.", pairing,
                           who(world.ranks() - 1)));
  }
}

void remark_on_setup(Run& run, const mpi::World& world) {
  std::vector<std::string> pairings;
  for (const Case& c : run.cases()) add_once(pairings, c.text("pairing"));
  for (const std::string& pairing : pairings) remark_on_pairing(run, world, pairing);
  if (world.nodes() > 2 && !contains(pairings, "all")) {
    run.remark("To name slow nodes and links, run with --pairing all.");
  }
  run.remark(fmt::format("Clock: resolution {}; a reading costs {}, and each sample includes one.",
                         format_quantity(clock_resolution_seconds(), "s"),
                         format_quantity(clock_cost_seconds(), "s")));
}

std::vector<Result> report(Run& run, const std::optional<Result>& mine) {
  return run.report(mine ? std::vector{*mine} : std::vector<Result>{});
}

// Returns how many rounds it ran.
int measure_all_nodes(Run& run, mpi::World& world, const Case& c, RoundRunner& runner,
                      Suspects& suspects) {
  const std::vector<int> leaders = node_leaders(world);
  const Tournament tournament(world.nodes(), run.settings().seed);
  const int rounds = rounds_to_run(c, world.nodes());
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
    if (c.text("pairing") == "all") rounds_to_run(c, world.nodes());
  }
  refuse_if_out_of_memory(run, world);
  if (world.rank() == 0) remark_on_setup(run, world);

  const Schema schema = miniapp().schema;
  Suspects suspects(run, world);
  std::uint64_t key = run.settings().seed;
  for (const Case& c : run.cases()) {
    run.begin(c);
    const Plan plan = make_plan(c, run.settings(), world.oversubscribed());
    key = mix(key, 1);
    RoundRunner runner(world, c, plan, key);
    if (c.text("pairing") != "all") {
      report(run, runner.measure(rank_pairs(c.text("pairing"), world.ranks())));
    } else if (world.nodes() < 2) {
      skip_on_one_node(run, world, c);
    } else {
      const int rounds = measure_all_nodes(run, world, c, runner, suspects);
      suspects.investigate(schema.display(c), plan, rounds, runner);
    }
  }
  suspects.remark();
}

}  // namespace shakedown::pingpong
