#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "common/mpi/calls.hpp"
#include "mpi_pingpong/plan.hpp"

namespace shakedown::pingpong {

// Message i is sent from `send + i * stride` and lands at `receive + i * stride`.
struct Window {
  const std::byte* send = nullptr;
  std::byte* receive = nullptr;
  int messages = 1;
  std::uint64_t stride = 0;
};

// One end of a pair: the MPI calls of a sample, for messages of one size.
class Channel {
 public:
  Channel(const Plan& plan, int peer, bool first);

  bool sends() const { return test_ != Test::stream || first_; }
  bool receives() const { return test_ != Test::stream || !first_; }

  // One sample. Both ends call it.
  void exchange(const Window& window);
  // Trades a few bytes that are no part of the measurement.
  void trade(const void* mine, void* theirs, int bytes) const;

 private:
  void round_trip(const Window& window) const;
  void stream(const Window& window);
  void duplex(const Window& window);
  void lean_duplex(const Window& window);

  void send(const void* data, int count, MPI_Datatype type, int tag) const;
  void receive(void* data, int count, MPI_Datatype type, int tag) const;
  void post_sends(const Window& window, int from, int to);
  void post_receives(const Window& window);
  void complete(std::vector<MPI_Request>& requests, int messages) const;

  Test test_;
  int peer_;
  bool first_;
  bool small_messages_;
  int batch_;
  int count_ = 1;
  mpi::Datatype long_type_;
  MPI_Datatype type_ = MPI_BYTE;
  std::vector<MPI_Request> sends_, receives_;
};

}  // namespace shakedown::pingpong
