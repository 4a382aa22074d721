#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace shakedown {

inline constexpr std::array<std::string_view, 6> statistic_names = {"median", "mean", "best",
                                                                    "worst",  "p95",  "p99"};

// `worst`, `p95` and `p99` are the slow end, for rates too. p95 needs 20 samples, and p99 100.
struct Statistics {
  std::string unit;
  std::uint64_t samples = 0, ops_per_sample = 1;
  double median = 0, mean = 0, best = 0, worst = 0;
  std::optional<double> p95 = {}, p99 = {};

  std::optional<double> get(std::string_view name) const;
};

// Both take each sample's whole time, and throw if there is none or one is not above zero.
// Seconds per operation.
Statistics time_statistics(std::vector<double> seconds, std::uint64_t ops_per_sample = 1);
// Work per second, in `unit` ("B/s" or "1/s"). The mean is total work over total time.
Statistics rate_statistics(std::vector<double> seconds, double work_per_sample, std::string unit,
                           std::uint64_t ops_per_sample = 1);

// `values` must not be empty.
double median(std::vector<double> values);

}  // namespace shakedown
