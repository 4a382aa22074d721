#pragma once

#include <bit>
#include <cstdint>
#include <string>

#include "ocl_uncoalesced/experiment.hpp"

// How the input is divided between work-items. No OpenCL here.
namespace shakedown::ocl {

// One candidate for the tuned kernel. A work-item takes its vectors from `streams` places in turn.
// With one stream they are contiguous; with as many as it has reads, neighbours read neighbours.
struct Tuning {
  std::uint64_t width = 1;  // floats per vector
  std::uint64_t streams = 1;
  bool across_grid = false;  // the streams span the whole input, not a work-group's part of it
  std::uint64_t group_size = 1;

  std::string order_name(std::uint64_t reads) const;
  bool operator==(const Tuning&) const = default;
};

struct Access {
  Order order = Order::uncoalesced;
  std::uint64_t floats = 0, reads = 1, stride = 1, seed = 0;
  Tuning tuning = {};

  std::uint64_t bytes() const { return floats * sizeof(float); }
  // The bits of the largest position.
  unsigned bits() const { return static_cast<unsigned>(std::bit_width(floats - 1)); }
  std::uint64_t work_items() const;
};

// Not yet tuned: that takes a device.
Access access_of(const Experiment& experiment);

// In vectors, the tuned kernel's read r is at
//   group * group_step + local id * item_step + r % streams * stream_step + r / streams.
struct Steps {
  std::uint64_t group_step, item_step, stream_step;
};
Steps steps_of(const Access& access);

}  // namespace shakedown::ocl
