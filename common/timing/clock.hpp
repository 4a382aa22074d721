#pragma once

#include <chrono>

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
double clock_resolution_seconds();
// What one reading costs, measured now.
double clock_cost_seconds();

}  // namespace shakedown
