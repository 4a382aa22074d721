#pragma once

#include <algorithm>
#include <chrono>
#include <ctime>
#include <vector>

namespace shakedown {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

  // The time since the last lap. Laps leave no gap between them, and cost one clock reading each.
  double lap() {
    const Clock::time_point before = start_;
    start_ = Clock::now();
    return std::chrono::duration<double>(start_ - before).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

// The step of Stopwatch's clock, as the system states it.
inline double clock_resolution_seconds() {
  timespec step{};
  clock_getres(CLOCK_MONOTONIC, &step);
  return static_cast<double>(step.tv_sec) + static_cast<double>(step.tv_nsec) * 1e-9;
}

// What one reading costs, measured now.
inline double clock_cost_seconds() {
  constexpr int batches = 9, readings = 1000;
  double least = 1;
  for (int batch = 0; batch < batches; ++batch) {
    const Stopwatch watch;
    for (int i = 1; i < readings; ++i) watch.seconds();
    least = std::min(least, watch.seconds() / readings);
  }
  return least;
}

// Calls `one_sample(n)` for n = 0, 1, ... and keeps the seconds that it returns after the first
// `warm_ups`. It prepares, times, verifies and shows progress by itself; n lets its data differ by
// sample.
template <class Function>
std::vector<double> take_samples(int warm_ups, int samples, Function&& one_sample) {
  std::vector<double> seconds;
  seconds.reserve(static_cast<std::size_t>(samples));
  for (int n = 0; n < warm_ups + samples; ++n) {
    const double sample = one_sample(n);
    if (n >= warm_ups) seconds.push_back(sample);
  }
  return seconds;
}

}  // namespace shakedown
