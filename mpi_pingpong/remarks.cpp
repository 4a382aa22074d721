#include "mpi_pingpong/remarks.hpp"

#include <fmt/core.h>

#include "common/arguments/units.hpp"
#include "common/base/text.hpp"
#include "common/timing/clock.hpp"
#include "mpi_pingpong/blame.hpp"
#include "mpi_pingpong/pairing.hpp"

namespace shakedown::pingpong {
namespace {

constexpr std::size_t most_pairs_listed = 8;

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

}  // namespace

void remark_on_setup(Run& run, const mpi::World& world) {
  std::vector<std::string> pairings;
  for (const Case& c : run.cases()) add_once(pairings, c.text("pairing"));
  for (const std::string& pairing : pairings) remark_on_pairing(run, world, pairing);
  if (world.ranks() > 3 && !run.settings().verbose) {
    run.remark("The tables summarise the pairs; --verbose gives the figures of each.");
  }
  if (world.nodes() >= fewest_nodes_for_blame && !contains(pairings, "all")) {
    run.remark("To name slow nodes and links, run with --pairing all.");
  }
  run.remark(fmt::format("Clock: resolution {}; a reading costs {}, and each sample includes one.",
                         format_quantity(clock_resolution_seconds(), "s"),
                         format_quantity(clock_cost_seconds(), "s")));
}

}  // namespace shakedown::pingpong
