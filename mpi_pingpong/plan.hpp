#pragma once

#include <cstdint>

#include "common/run/miniapp.hpp"

namespace shakedown::pingpong {

enum class Test { pingpong, stream, duplex };

// The last timed sample is sent from this much further into the send buffer than the others.
inline constexpr std::uint64_t last_sample_shift = 4096;

// What a pair does for one case. A sample is one round trip, or one window.
struct Plan {
  Test test = Test::pingpong;
  std::uint64_t size = 0;
  int window = 1;
  bool huge_pages = false;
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

Plan make_plan(const Case& c, const Settings& settings, bool oversubscribed);

// How many rounds a case with pairing=all takes. Throws SharedError past a million pairs.
int rounds_to_run(const Case& c, int nodes);

}  // namespace shakedown::pingpong
