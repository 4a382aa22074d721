#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/base/fields.hpp"

// Which floats each work-item reads, what they hold, and so what it must sum to. No OpenCL here.
namespace shakedown::ocl {

enum class Order { uncoalesced, coalesced, strided, random, tuned };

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
  unsigned bits() const;
  std::uint64_t work_items() const;
};

// The case's size is rounded down to whole work-items and strides, which may leave no floats.
Access access_of(const Case& c, std::uint64_t seed);

// In vectors, the tuned kernel's read r is at
//   group * group_step + local id * item_step + r % streams * stream_step + r / streams.
struct Steps {
  std::uint64_t group_step, item_step, stream_step;
};
Steps steps_of(const Access& access);

// The first float of a work-item's read. The tuned kernel leaves out those past the end.
std::uint64_t position(const Access& access, std::uint64_t item, std::uint64_t read);

// The input holds whole numbers, never zero, and small enough to sum exactly in any order.
// A sample's input is value() times its scale, so the sums are computed once for all samples.
struct Data {
  static constexpr std::uint32_t largest_scale = 8;
  std::uint64_t key;
  std::uint32_t mask;

  std::uint32_t value(std::uint64_t position) const;
  static std::uint32_t scale(int sample) {
    return largest_scale - static_cast<std::uint32_t>(sample) % largest_scale;
  }
};
Data data_for(const Access& access, std::uint64_t key);

// By work-item, at a scale of 1.
std::vector<float> expected_sums(const Access& access, const Data& data);

}  // namespace shakedown::ocl
