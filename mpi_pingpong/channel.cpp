#include "mpi_pingpong/channel.hpp"

#include <algorithm>
#include <array>
#include <climits>

namespace shakedown::pingpong {
namespace {

constexpr int data_tag = 1, control_tag = 2, trade_tag = 3;

// MPI-3 counts are ints, so a longer message is one element of a type made of GiB and a rest.
void describe_long_message(std::uint64_t size, MPI_Datatype* type) {
  constexpr int gib = 1 << 30;
  mpi::Datatype whole_gib;
  CALL_MPI(MPI_Type_contiguous, gib, MPI_BYTE, whole_gib.out());
  const std::array<MPI_Datatype, 2> parts = {whole_gib.get(), MPI_BYTE};
  const std::array counts = {static_cast<int>(size / gib), static_cast<int>(size % gib)};
  const std::array<MPI_Aint, 2> offsets = {0, static_cast<MPI_Aint>(size - size % gib)};
  CALL_MPI(MPI_Type_create_struct, 2, counts.data(), offsets.data(), parts.data(), type);
  CALL_MPI(MPI_Type_commit, type);
}

}  // namespace

void Channel::exchange(const Window& window) {
  switch (test_) {
    case Test::pingpong:
      return round_trip(window);
    case Test::stream:
      return stream(window);
    case Test::duplex:
      return small_messages_ && window.messages >= 16 ? lean_duplex(window) : duplex(window);
  }
}

void Channel::round_trip(const Window& window) const {
  if (first_) send(window.send, count_, type_, data_tag);
  receive(window.receive, count_, type_, data_tag);
  if (!first_) send(window.send, count_, type_, data_tag);
}

void Channel::stream(const Window& window) {
  char acknowledgement = 0;
  if (first_) {
    post_sends(window, 0, window.messages);
    complete(sends_, window.messages);
    receive(&acknowledgement, 1, MPI_CHAR, control_tag);
  } else {
    post_receives(window);
    complete(receives_, window.messages);
    send(&acknowledgement, 1, MPI_CHAR, control_tag);
  }
}

// The second end waits to be asked, or it could send a window before the first has started to time
// it. Its acknowledgement travels beside its own window.
void Channel::duplex(const Window& window) {
  post_receives(window);
  if (first_) {
    send(nullptr, 0, MPI_BYTE, control_tag);
  } else {
    receive(nullptr, 0, MPI_BYTE, control_tag);
  }
  post_sends(window, 0, window.messages);
  complete(receives_, window.messages);
  if (!first_) send(nullptr, 0, MPI_BYTE, control_tag);
  complete(sends_, window.messages);
  if (first_) receive(nullptr, 0, MPI_BYTE, control_tag);
}

// A small message costs as little as an empty one, so the first of one window does the asking, and
// the last of the other the acknowledging.
void Channel::lean_duplex(const Window& window) {
  const int last = window.messages - 1;
  if (first_) {
    post_sends(window, 0, 1);
    post_receives(window);
    post_sends(window, 1, window.messages);
    complete(sends_, window.messages);
    complete(receives_, window.messages);
  } else {
    post_receives(window);
    complete(receives_, 1);
    post_sends(window, 0, last);
    complete(receives_, window.messages);
    post_sends(window, last, window.messages);
    complete(sends_, window.messages);
  }
}

void Channel::send(const void* data, int count, MPI_Datatype type, int tag) const {
  CALL_MPI_WITH(peer_, MPI_Send, data, count, type, peer_, tag, MPI_COMM_WORLD);
}

void Channel::receive(void* data, int count, MPI_Datatype type, int tag) const {
  CALL_MPI_WITH(peer_, MPI_Recv, data, count, type, peer_, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

void Channel::post_sends(const Window& window, int from, int to) {
  for (int i = from; i < to; ++i) {
    CALL_MPI_WITH(peer_, MPI_Isend, window.send + i * window.stride, count_, type_, peer_, data_tag,
                  MPI_COMM_WORLD, &sends_[i]);
  }
}

void Channel::post_receives(const Window& window) {
  for (int i = 0; i < window.messages; ++i) {
    CALL_MPI_WITH(peer_, MPI_Irecv, window.receive + i * window.stride, count_, type_, peer_,
                  data_tag, MPI_COMM_WORLD, &receives_[i]);
  }
}

// A whole window of long messages could outlast --timeout, so it is waited for in batches.
void Channel::complete(std::vector<MPI_Request>& requests, int messages) const {
  for (int i = 0; i < messages; i += batch_) {
    CALL_MPI_WITH(peer_, MPI_Waitall, std::min(batch_, messages - i), &requests[i],
                  MPI_STATUSES_IGNORE);
  }
}

void Channel::trade(const void* mine, void* theirs, int bytes) const {
  CALL_MPI_WITH(peer_, MPI_Sendrecv, mine, bytes, MPI_BYTE, peer_, trade_tag, theirs, bytes,
                MPI_BYTE, peer_, trade_tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

Channel::Channel(const Plan& plan, int peer, bool first)
    : test_(plan.test),
      peer_(peer),
      first_(first),
      small_messages_(plan.has_small_messages()),
      batch_(plan.slots),
      sends_(plan.window),
      receives_(plan.window) {
  if (plan.size > INT_MAX) {
    describe_long_message(plan.size, long_type_.out());
    type_ = long_type_.get();
  } else {
    count_ = static_cast<int>(plan.size);
  }
}

}  // namespace shakedown::pingpong
