#include "common/timing/clock.hpp"

#include <algorithm>
#include <ctime>

namespace shakedown {

double clock_resolution_seconds() {
  timespec step{};
  clock_getres(CLOCK_MONOTONIC, &step);
  return static_cast<double>(step.tv_sec) + static_cast<double>(step.tv_nsec) * 1e-9;
}

double clock_cost_seconds() {
  constexpr int batches = 9, readings = 1000;
  double least = 1;
  for (int batch = 0; batch < batches; ++batch) {
    Stopwatch watch;
    double total = 0;
    for (int i = 0; i < readings; ++i) total += watch.lap();
    least = std::min(least, total / readings);
  }
  return least;
}

}  // namespace shakedown
