#pragma once

#include <cstdint>

#include "ocl_uncoalesced/kernels/access.hpp"

// Which floats each work-item reads: the host's own account of reads.cl and tuned.cl.
namespace shakedown::ocl {

inline std::uint64_t permute(std::uint64_t x, const Access& access) {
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

// The first float of a work-item's read. The tuned kernel leaves out those past the end.
inline std::uint64_t position(const Access& access, std::uint64_t item, std::uint64_t read) {
  return with_positions(access, [&](auto position_of) { return position_of(item, read); });
}

}  // namespace shakedown::ocl
