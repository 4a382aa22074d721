#include "mpi_pingpong/plan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/error.hpp"
#include "mpi_pingpong/pairing.hpp"

namespace shakedown::pingpong {
namespace {

constexpr std::uint64_t timed_bytes = 1 << 30, untimed_bytes = 16 << 20, cache_line = 64;

int how_many_fit(std::uint64_t each, std::uint64_t budget, int least, int most) {
  return static_cast<int>(
      std::clamp<std::uint64_t>(budget / std::max<std::uint64_t>(each, 1), least, most));
}

}  // namespace

std::uint64_t Plan::buffer_bytes() const {
  return std::max(size + last_sample_shift, stride * slots);
}

Plan make_plan(const Case& c, const Settings& settings, bool oversubscribed) {
  Plan plan;
  const std::string test = c.text("test");
  plan.test = test == "stream" ? Test::stream : test == "duplex" ? Test::duplex : Test::pingpong;
  plan.size = c.count("size");
  if (c.has("window")) plan.window = static_cast<int>(c.count("window"));
  plan.huge_pages = c.text("pages") == "huge";

  // Ranks that share a core may pay a time slice for every message.
  const std::uint64_t sample_bytes = plan.size * plan.messages_per_sample();
  plan.samples = settings.samples_given ? settings.samples
                                        : how_many_fit(sample_bytes, timed_bytes, 5,
                                                       oversubscribed ? 100 : settings.samples);
  plan.warm_ups = how_many_fit(sample_bytes, untimed_bytes, 1, std::clamp(plan.samples, 5, 200));

  plan.stride = (plan.size + cache_line - 1) / cache_line * cache_line;
  plan.slots = how_many_fit(plan.stride, untimed_bytes, 1, plan.window);
  plan.checked_samples = how_many_fit(plan.stride * plan.slots, untimed_bytes, 2, 8);
  return plan;
}

int rounds_to_run(const Case& c, int nodes) {
  constexpr std::int64_t most_pairs = 1'000'000;
  int rounds = Tournament::rounds(nodes);
  if (c.has("rounds")) rounds = std::min(rounds, static_cast<int>(c.count("rounds")));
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
