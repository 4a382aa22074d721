#include "mpi_pingpong/experiment.hpp"

#include <fmt/core.h>

#include "mpi_pingpong/tournament.hpp"

namespace shakedown::pingpong {
namespace {

const Choices<Test> tests = {
    {"pingpong", Test::pingpong}, {"stream", Test::stream}, {"duplex", Test::duplex}};
const Choices<Pairing> pairings = {
    {"halves", Pairing::halves}, {"neighbors", Pairing::neighbors}, {"all", Pairing::all}};
const Choices<Pages> page_kinds = {{"normal", Pages::normal}, {"huge", Pages::huge}};

}  // namespace

const AxisTable<Experiment>& axis_table() {
  static const AxisTable<Experiment> table = {
      {&Experiment::test,
       tests,
       {.name = "test",
        .help = "round trips, or a window of messages one way or both ways",
        .defaults = "pingpong"}},
      {&Experiment::size,
       {.name = "size",
        .kind = AxisKind::bytes,
        .help = "bytes in a message",
        .defaults = "8,100kB:1MB:100kB",
        .min = 0,
        .max = 0x1p40}},
      {&Experiment::pairing,
       pairings,
       {.name = "pairing",
        .help = "rank i with i + ranks/2, rank 2i with 2i + 1, or every pair of nodes",
        .defaults = "halves"}},
      {&Experiment::pages,
       page_kinds,
       {.name = "pages", .help = "what backs the buffers", .defaults = "normal,huge"}},
      {&Experiment::window,
       {.name = "window",
        .kind = AxisKind::count,
        .help = "messages in flight",
        .defaults = "64",
        .only_if = "test!=pingpong",
        .max = 16384}},
      {&Experiment::rounds,
       {.name = "rounds",
        .kind = AxisKind::count,
        .help = "run only this many rounds, drawn by --seed",
        .only_if = "pairing=all",
        .max = 1e6}}};
  return table;
}

Experiment make_experiment(const Case& c) { return read_case(axis_table(), c); }

std::string pairing_name(Pairing pairing) { return name_of(pairings, pairing); }

Round rank_pairs(Pairing pairing, int ranks) {
  return mpi::pair_off(ranks, pairing == Pairing::neighbors);
}

int rounds_to_run(const Experiment& experiment, int nodes) {
  constexpr std::int64_t most_pairs = 1'000'000;
  int rounds = Tournament::rounds(nodes);
  if (experiment.rounds) rounds = std::min(rounds, *experiment.rounds);
  const std::int64_t side_by_side = nodes / 2;
  if (rounds * side_by_side > most_pairs) {
    throw SharedError(fmt::format(
        "pairing=all would measure {} pairs of {} nodes, which is over a million; sample them "
        "with --rounds K, where K is at most {}",
        rounds * side_by_side, nodes, most_pairs / side_by_side));
  }
  return rounds;
}

}  // namespace shakedown::pingpong
