#pragma once

#include <cstdint>
#include <vector>

#include "mpi_pingpong/buffers.hpp"
#include "mpi_pingpong/channel.hpp"

namespace shakedown::pingpong {

// One rank's part in measuring one pair. Both ends call warm_up, time_samples and verify, in order.
struct End {
  // Both ends give the same `key`, from which the data follows.
  End(const Plan& case_plan, const Buffers& memory, mpi::Pair pair, int rank, std::uint64_t key);

  const Plan& plan;
  const Buffers& buffers;
  Channel channel;
  std::uint64_t outgoing_key, incoming_key;
  std::vector<double> seconds;  // of each sample; its size is how many to take
  double expected_seconds = 0;  // of one, from the warm-up; alike at both ends if time is bounded
};

void warm_up(End& end);
// More of that for small windows within a node. No other message may come between it and the
// samples.
void align_queue(End& end);
void time_samples(End& end);

}  // namespace shakedown::pingpong
