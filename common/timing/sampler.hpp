#pragma once

#include <cstddef>
#include <vector>

namespace shakedown {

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
