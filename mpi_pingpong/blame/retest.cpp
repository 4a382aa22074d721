#include "mpi_pingpong/blame/retest.hpp"

#include <array>
#include <cmath>

#include "common/timing/statistics.hpp"

namespace shakedown::pingpong {
namespace {

// The suspect's quickest time must top all but `excused` of the controls'. Were it like them, it
// would do so once in 5000 tries at the first stage, and once in 67,000 at the second.
struct Stage {
  std::size_t turns, excused;
};
constexpr std::array<Stage, 2> stages = {{{9, 1}, {18, 6}}};

}  // namespace

// Each control follows its suspect, in case the whole machine has slowed. Noise comes and goes but
// a fault is always there, so being quick once ends the retest.
Retest retest(const Probe& suspect, const Probe& control, Standard standard) {
  auto& [level, bar, expected] = standard;
  if (level == 0) {
    const std::optional<double> first = control(0), second = control(1);
    if (!first || !second) return {};
    level = std::min(*first, *second);
  }
  const double half_bar = expected * std::sqrt(bar);
  std::vector<double> times, controls;
  Retest outcome;
  for (const auto [turns, excused] : stages) {
    for (std::size_t turn = times.size(); turn < turns; ++turn) {
      const std::optional<double> seconds = suspect(turn);
      if (!seconds || *seconds <= level * half_bar) return {.quick_turn = turn};
      times.push_back(*seconds);
      if (const std::optional<double> sound = control(turn)) controls.push_back(*sound);
    }
    if (controls.size() <= excused) return {};
    outcome = {.seconds = median(times), .control_seconds = median(controls)};
    const double quickest = std::ranges::min(times);
    if (quickest <= outcome.control_seconds * half_bar ||
        outcome.seconds <= std::max(level, outcome.control_seconds) * expected * bar)
      break;
    std::ranges::sort(controls, std::greater<>());
    outcome.confirmed = quickest > controls[excused];
    if (outcome.confirmed) break;
  }
  return outcome;
}

std::optional<Finding> if_confirmed(Finding finding, const Retest& outcome) {
  if (!outcome.confirmed) return std::nullopt;
  finding.alone_seconds = outcome.seconds;
  finding.control_seconds = outcome.control_seconds;
  return finding;
}

std::optional<Finding> try_each_way(bool one_way,
                                    const std::function<std::optional<Finding>(Direction)>& trial) {
  if (!one_way) return trial(Direction::both);
  std::optional<Finding> sending = trial(Direction::sending),
                         receiving = trial(Direction::receiving);
  if (sending && !receiving) sending->direction = Direction::sending;
  if (receiving && !sending) receiving->direction = Direction::receiving;
  return sending ? sending : receiving;
}

}  // namespace shakedown::pingpong
