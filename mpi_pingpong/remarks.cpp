#include "mpi_pingpong/remarks.hpp"

#include <fmt/core.h>

#include "common/arguments/units.hpp"
#include "common/base/text.hpp"
#include "common/timing/clock.hpp"
#include "mpi_pingpong/blame/blame.hpp"
#include "mpi_pingpong/experiment.hpp"
#include "mpi_pingpong/tournament.hpp"

namespace shakedown::pingpong {
namespace {

constexpr std::size_t most_pairs_listed = 8;

void remark_on_pairing(Run& run, const mpi::World& world, Pairing kind) {
  const std::string pairing = pairing_name(kind);
  const auto who = [&](int rank) {
    return fmt::format("rank {} on {}", rank, world.host_of(rank));
  };
  if (kind == Pairing::all) {
    if (world.nodes() < 2) return;
    std::string line =
        fmt::format("pairing=all: {} nodes make {} pairs in {} rounds.", world.nodes(),
                    Tournament::pairs(world.nodes()), Tournament::rounds(world.nodes()));
    if (world.ranks() > world.nodes()) line += " All but the lowest rank of each node sit out.";
    return run.remark(line);
  }
  const Round round = rank_pairs(kind, world.ranks());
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

}  // namespace

void remark_on_setup(Run& run, const mpi::World& world) {
  std::vector<Pairing> pairings;
  for (const Case& c : run.cases()) add_once(pairings, make_experiment(c).pairing);
  for (const Pairing pairing : pairings) remark_on_pairing(run, world, pairing);
  if (world.ranks() > 3 && !run.settings().verbose) {
    run.remark("The tables summarise the pairs; --verbose gives the figures of each.");
  }
  if (world.nodes() >= fewest_nodes_for_blame && !contains(pairings, Pairing::all)) {
    run.remark("To name slow nodes and links, run with --pairing all.");
  }
  run.remark(fmt::format("Clock: resolution {}; a reading costs {}, and each sample includes one.",
                         format_quantity(clock_resolution_seconds(), "s"),
                         format_quantity(clock_cost_seconds(), "s")));
}

}  // namespace shakedown::pingpong
