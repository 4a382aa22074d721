#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "mpi_pingpong/buffers.hpp"
#include "mpi_pingpong/channel.hpp"
#include "mpi_pingpong/pairing.hpp"
#include "mpi_pingpong/payload.hpp"
#include "mpi_pingpong/plan.hpp"

namespace shakedown::pingpong {

// What one end found out about the data that it received, and about its buffers.
struct Inspection {
  std::optional<BadByte> bad_byte = {};
  bool in_timed_sample = false;
  double huge_fraction = 0;
};

// One rank's part in measuring one pair. Both ends call the three steps, in order.
class Benchmark {
 public:
  // Both ends give the same `key`, from which the data follows.
  Benchmark(const Plan& plan, const Buffers& buffers, Pair pair, int rank, std::uint64_t key);

  void warm_up();
  void time_samples();
  // Checks the last timed sample, runs the checked pass, and trades the outcome with the peer.
  void verify();

  const std::vector<double>& seconds() const { return seconds_; }
  const Inspection& mine() const { return mine_; }
  const Inspection& theirs() const { return theirs_; }

 private:
  Window timed_window(std::uint64_t shift) const;
  void checked_sample(int number);
  void inspect(const std::byte* message, Payload payload);

  const Plan& plan_;
  const Buffers& buffers_;
  int peer_;
  Channel channel_;
  std::uint64_t outgoing_key_, incoming_key_;
  std::vector<double> seconds_;
  Inspection mine_, theirs_;
};

}  // namespace shakedown::pingpong
