#include "mpi_pingpong/blame/retest.hpp"

#include <cmath>

#include "common/timing/statistics.hpp"

namespace shakedown::pingpong {

// Each control follows its suspect, in case the whole machine has slowed. Noise comes and goes but
// a fault is always there, so being quick once ends the retest.
Retest retest(const Probe& suspect, const Probe& control, Standard standard) {
  constexpr std::size_t turns = 9;
  auto& [level, bar, expected] = standard;
  if (level == 0) {
    const std::optional<double> first = control(0), second = control(1);
    if (!first || !second) return {};
    level = std::min(*first, *second);
  }
  const double half_bar = expected * std::sqrt(bar);
  std::vector<double> times, controls;
  for (std::size_t turn = 0; turn < turns; ++turn) {
    const std::optional<double> seconds = suspect(turn);
    if (!seconds || *seconds <= level * half_bar) return {.quick_turn = turn};
    times.push_back(*seconds);
    if (const std::optional<double> sound = control(turn)) controls.push_back(*sound);
  }
  if (controls.size() < 2) return {};
  Retest outcome{.seconds = median(times), .control_seconds = median(controls)};

  // Were it like the others, its quickest time would top all but one of theirs once in 5000 tries.
  std::ranges::sort(controls, std::greater<>());
  const double quickest = std::ranges::min(times);
  outcome.confirmed = quickest > controls[1] && quickest > outcome.control_seconds * half_bar &&
                      outcome.seconds > std::max(level, outcome.control_seconds) * expected * bar;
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
