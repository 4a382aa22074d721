#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

// Prints the median seconds per key, after one warm-up, as kokkos_umap takes it.
inline void print_median_time(const char* keys_text, const char* samples_text,
                              double (*insert_once)(std::uint32_t keys)) {
  const auto keys = static_cast<std::uint32_t>(std::stoul(keys_text));
  std::vector<double> seconds(std::stoul(samples_text));
  insert_once(keys);
  for (double& sample : seconds) sample = insert_once(keys);
  std::sort(seconds.begin(), seconds.end());
  std::printf("%g\n", seconds.at(seconds.size() / 2) / keys);
}
