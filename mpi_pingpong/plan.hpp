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
  // About how long the samples may take; 0 if they are all taken, however long that is.
  double seconds = 0;
  int fewest_samples = 1;  // that a pair takes although its time is up
  // `slots` is as much of a window as fits in 16 MiB, and at least one message.
  // The checked pass is `checked_samples` windows of `slots` messages, `stride` bytes apart.
  int checked_samples = 0, slots = 1;
  std::uint64_t stride = 0;

  // Both directions together, without a stream's acknowledgement.
  int messages_per_sample() const { return test == Test::stream ? window : 2 * window; }
  bool has_small_messages() const { return size <= 256; }
  // Of the send buffer, and of the receive buffer.
  std::uint64_t buffer_bytes() const;
};

Plan make_plan(const Experiment& experiment, const Settings& settings, bool oversubscribed);
// For measuring a suspect again and again. Only the last timed sample is checked.
Plan hurried(Plan plan);

// How many samples of `own_seconds` a pair takes in time. Pairs that run side by side take as many
// as the quickest, so that their aggregate is fair, unless one is far slower.
int samples_in_time(const Plan& plan, double own_seconds, double quickest_seconds);
// How many of `planned` untimed samples it has time for.
int untimed_in_time(const Plan& plan, double own_seconds, int fewest, int planned);

}  // namespace shakedown::pingpong
