#pragma once

#include <cstdint>
#include <stdexcept>
#include <vector>

#include "ocl_uncoalesced/kernels/programs.hpp"

namespace shakedown::ocl {

struct WrongSum : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Timings {
  Access access;                                              // with the tuning that was timed
  std::uint64_t launches = 1;                                 // per sample
  std::vector<double> event_seconds = {}, wall_seconds = {};  // by sample
};

// Upper bounds on what measure() allocates.
struct Footprint {
  std::uint64_t largest_buffer_bytes, device_bytes, host_bytes;
};
Footprint footprint(const Access& access);

// Part of the tuning on a CPU, whose driver leaves buffers in small pages.
bool asks_for_huge_pages(const Device& device, const Access& access);

// Tunes if the kernel is `tuned`, then times and checks. Throws WrongSum, BuildRefused or
// DeviceError.
Timings measure(const Device& device, Access access, const Build& build, int samples);

// Whether the event timer is too far from the wall clock to be taken at its word.
bool timers_disagree(const Timings& timings);

}  // namespace shakedown::ocl
