#include "ocl_uncoalesced/kernels/access.hpp"

#include <fmt/core.h>

#include <bit>
#include <map>
#include <numeric>

#include "common/base/hash.hpp"
#include "common/run/watchdog.hpp"

namespace shakedown::ocl {
namespace {

std::uint64_t round_down(std::uint64_t n, std::uint64_t unit) { return n / unit * unit; }

std::uint64_t permute(std::uint64_t x, const Access& access) {
  const std::uint64_t mask = (std::uint64_t{1} << access.bits()) - 1;
  const unsigned shift = access.bits() / 2 + 1;
  do {
    x = ((x + access.seed) * 0x9e3779b1U) & mask;
    x = ((x ^ (x >> shift)) * 0x85ebca6bU) & mask;
    x ^= x >> shift;
  } while (x >= access.floats);
  return x;
}

// Calls `use` with the function from a work-item and a read to a position. The choice of order
// thus stays out of a loop that visits every float of the input.
template <class Use>
auto with_positions(const Access& a, Use use) {
  using Index = std::uint64_t;
  const Index items = a.work_items();
  switch (a.order) {
    case Order::uncoalesced:
      return use([&](Index item, Index read) { return item * a.reads + read; });
    case Order::coalesced:
      return use([&](Index item, Index read) { return read * items + item; });
    case Order::strided:
      return use([&, rows = a.floats / a.stride](Index item, Index read) {
        const Index turn = read * items + item;
        return turn % rows * a.stride + turn / rows;
      });
    case Order::random:
      return use([&](Index item, Index read) { return permute(read * items + item, a); });
    case Order::tuned:
      break;
  }
  return use([&t = a.tuning, s = steps_of(a)](Index item, Index read) {
    return t.width * (item / t.group_size * s.group_step + item % t.group_size * s.item_step +
                      read % t.streams * s.stream_step + read / t.streams);
  });
}

}  // namespace

std::string Tuning::order_name(std::uint64_t reads) const {
  if (streams == 1) return "contiguous";
  if (streams < reads) return fmt::format("{}-streams", streams);
  return across_grid ? "grid-interleaved" : "group-interleaved";
}

unsigned Access::bits() const { return static_cast<unsigned>(std::bit_width(floats - 1)); }

std::uint64_t Access::work_items() const {
  const std::uint64_t group_floats = tuning.group_size * tuning.width * reads;
  return (floats + group_floats - 1) / group_floats * tuning.group_size;
}

Access access_of(const Case& c, std::uint64_t seed) {
  static const std::map<std::string, Order> orders = {{"uncoalesced", Order::uncoalesced},
                                                      {"coalesced", Order::coalesced},
                                                      {"strided", Order::strided},
                                                      {"random", Order::random},
                                                      {"tuned", Order::tuned}};
  Access access{.order = orders.at(c.text("kernel")),
                .reads = c.count("reads"),
                .stride = c.has("stride") ? c.count("stride") : 1,
                .seed = mix(seed)};
  const std::uint64_t size = c.count("size");
  std::uint64_t unit = std::lcm(access.reads, access.stride) * sizeof(float);
  // The driver needs a work-group size that divides the work-items, so rounding must not leave an
  // awkward number of them by accident. This costs under 1% of the size.
  constexpr std::uint64_t group = 256;
  if (size % unit != 0 && size / unit >= 100 * group) unit *= group;
  access.floats = round_down(size, unit) / sizeof(float);
  return access;
}

Steps steps_of(const Access& access) {
  const Tuning& tuning = access.tuning;
  const std::uint64_t run = access.reads / tuning.streams;
  if (tuning.across_grid) return {tuning.group_size * run, run, access.work_items() * run};
  return {tuning.group_size * access.reads, run, tuning.group_size * run};
}

std::uint64_t position(const Access& access, std::uint64_t item, std::uint64_t read) {
  return with_positions(access, [&](auto position_of) { return position_of(item, read); });
}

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

}  // namespace shakedown::ocl
