#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "ocl_uncoalesced/kernels/access.hpp"
#include "ocl_uncoalesced/kernels/programs.hpp"

namespace shakedown::ocl {

inline constexpr std::uint64_t largest_tuned_group = 1024;

// A vector width, and the largest work-group that the device runs its kernel in.
struct Width {
  std::uint64_t floats, largest_group;
};

// Tries every width in every order, then the leaders at other work-group sizes, and then lets the
// best few take turns, so that one lucky trial does not decide. `trial` returns seconds.
Tuning search(const std::vector<Width>& widths, std::uint64_t reads,
              const std::function<double(const Tuning&)>& trial);

// The search, on the device. `input` must be filled. None of its times becomes a figure.
Tuning tune(const Queue& queue, Access access, const Build& build, const Buffer& input);

}  // namespace shakedown::ocl
