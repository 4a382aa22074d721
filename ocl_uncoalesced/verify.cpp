#include "ocl_uncoalesced/verify.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <random>

#include "common/base/hash.hpp"
#include "common/run/watchdog.hpp"
#include "ocl_uncoalesced/kernels/orders.hpp"

namespace shakedown::ocl {

std::uint32_t Data::value(std::uint64_t position) const {
  const std::uint64_t keyed = position ^ key;
  std::uint32_t x =
      static_cast<std::uint32_t>(keyed) * 0x9e3779b1U + static_cast<std::uint32_t>(keyed >> 32);
  x = (x ^ (x >> 15)) * 0x85ebca6bU;
  return ((x ^ (x >> 16)) & mask) + 1;
}

Data data_for(const Access& access, std::uint64_t key) {
  constexpr std::uint64_t exact_in_a_float = 1 << 24;
  const std::uint64_t largest =
      exact_in_a_float / (Data::largest_scale * access.reads * access.tuning.width);
  return {key, static_cast<std::uint32_t>(std::bit_floor(largest) - 1)};
}

Data fresh_data(const Access& access) {
  std::random_device entropy;
  return data_for(access, mix(entropy(), entropy()));
}

std::vector<float> expected_sums(const Access& access, const Data& data) {
  return with_positions(access, [&](auto position_of) {
    std::vector<float> sums(access.work_items());
    for (std::uint64_t item = 0; item < sums.size(); ++item) {
      if (item % 4096 == 0) heartbeat("computing the expected sums");
      std::uint32_t sum = 0;
      for (std::uint64_t read = 0; read < access.reads; ++read) {
        const std::uint64_t first = position_of(item, read);
        if (first >= access.floats) continue;
        for (std::uint64_t lane = 0; lane < access.tuning.width; ++lane) {
          sum += data.value(first + lane);
        }
      }
      sums[item] = static_cast<float>(sum);
    }
    return sums;
  });
}

void check_sums(const Queue& queue, const Buffer& output, const std::vector<float>& expected,
                int sample) {
  const auto scale = static_cast<float>(Data::scale(sample));
  std::vector<float> sums;
  for (std::uint64_t first = 0; first < expected.size(); first += floats_per_read_back) {
    sums.assign(std::min(floats_per_read_back, expected.size() - first), poison);
    queue.read(output, first, sums);
    for (std::uint64_t n = 0; n < sums.size(); ++n) {
      if (sums[n] == expected[first + n] * scale) continue;
      throw WrongAnswer(
          fmt::format("work-item {} gave {} in place of {} in {}", first + n, sums[n],
                      expected[first + n] * scale,
                      sample == 0 ? "the warm-up" : fmt::format("sample {}", sample)));
    }
  }
}

}  // namespace shakedown::ocl
