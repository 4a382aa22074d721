#pragma once

#include <cstdint>

#include "common/arguments/command_line.hpp"
#include "mpi_pingpong/experiment.hpp"

namespace shakedown::pingpong {

// The last timed sample is sent from this much further into the send buffer than the others.
inline constexpr std::uint64_t last_sample_shift = 4096;

// What a pair does for one case. A sample is one round trip, or one window.
struct Plan : Experiment {
  int warm_ups = 0, samples = 0;
  // `slots` is as much of a window as fits in 16 MiB, and at least one message.
  // The checked pass is `checked_samples` windows of `slots` messages, `stride` bytes apart.
  int checked_samples = 0, slots = 1;
  std::uint64_t stride = 0;

  // Both directions together, without a stream's acknowledgement.
  int messages_per_sample() const { return test == Test::stream ? window : 2 * window; }
  // Of the send buffer, and of the receive buffer.
  std::uint64_t buffer_bytes() const;
};

Plan make_plan(const Experiment& experiment, const Settings& settings, bool oversubscribed);

}  // namespace shakedown::pingpong
