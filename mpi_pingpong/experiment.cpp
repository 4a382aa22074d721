#include "mpi_pingpong/experiment.hpp"

#include <fmt/format.h>

#include "mpi_pingpong/tournament.hpp"

namespace shakedown::pingpong {
namespace {

const Choices<Test> tests = {
    {"pingpong", Test::pingpong}, {"stream", Test::stream}, {"duplex", Test::duplex}};
const Choices<Pairing> pairings = {{"halves", Pairing::halves},
                                   {"neighbors", Pairing::neighbors},
                                   {"all", Pairing::all},
                                   {"near", Pairing::near},
                                   {"far", Pairing::far}};
const Choices<Memory> memories = {{"host", Memory::host}, {"device", Memory::device}};
const Choices<Rails> rail_choices = {{"first", Rails::first}, {"all", Rails::all}};
const Choices<Flow> flows = {{"forward", Flow::forward}, {"reverse", Flow::reverse}};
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
        .help = "rank i with i + ranks/2, rank 2i with 2i + 1, every pair of nodes, nodes on one "
                "switch, or nodes across the top of the fabric",
        .defaults = "halves"}},
      {&Experiment::memory,
       memories,
       {.name = "memory",
        .help = "where the buffers are: in the node's memory, or in each rank's GPU",
        .defaults = "host"}},
      {&Experiment::pages,
       page_kinds,
       {.name = "pages",
        .help = "what backs the buffers",
        .defaults = "normal,huge",
        .only_if = "memory=host"}},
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
        .help = "run this many rounds, drawn by --seed",
        .only_if = "pairing=all,near,far",
        .max = 1e6}},
      {&Experiment::rails,
       rail_choices,
       {.name = "rails",
        .help = "the lowest rank of each node, or every local rank with its equals",
        .defaults = "first",
        .only_if = "pairing=all"}},
      {&Experiment::direction,
       flows,
       {.name = "direction",
        .help = "which end of each pair sends",
        .defaults = "forward",
        .only_if = "test=stream"}}};
  return table;
}

Experiment make_experiment(const Case& c) { return read_case(axis_table(), c); }

std::string pairing_name(Pairing pairing) { return name_of(pairings, pairing); }

Round rank_pairs(Pairing pairing, int ranks) {
  return mpi::pair_off(ranks, pairing == Pairing::neighbors);
}

int rounds_to_run(const Experiment& experiment, int nodes, int rails) {
  int rounds = Tournament::rounds(nodes);
  // Of an odd number, the node that sits out of the first round plays in the second.
  if (experiment.rounds) rounds = std::min(rounds, std::max(*experiment.rounds, 1 + nodes % 2));
  refuse_too_many_pairs(Pairing::all, rounds, std::int64_t{nodes / 2} * rails);
  return rounds;
}

void refuse_too_many_pairs(Pairing pairing, std::int64_t rounds, std::int64_t side_by_side) {
  constexpr std::int64_t most_pairs = 1'000'000;
  if (rounds * side_by_side <= most_pairs) return;
  throw SharedError(fmt::format(
      "pairing={} would measure {} pairs, which is over a million; sample them with --rounds K, "
      "where K is at most {}",
      pairing_name(pairing), rounds * side_by_side, most_pairs / side_by_side));
}

}  // namespace shakedown::pingpong
