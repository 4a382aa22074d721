#include "mpi_pingpong/channel.hpp"

#include <algorithm>
#include <array>
#include <climits>

#include "common/mpi/world.hpp"
#include "common/run/watchdog.hpp"

namespace shakedown::pingpong {
namespace {

// Inlined: at 8 bytes, one more call for each message shows in the message rate.
void check(int code, const char* call) {
  if (code != MPI_SUCCESS) mpi::check(code, call);
}

constexpr int data_tag = 1, acknowledgement_tag = 2, trade_tag = 3;

// MPI-3 counts are ints, so a longer message is one element of a type made of GiB and a rest.
MPI_Datatype long_message_type(std::uint64_t size) {
  constexpr int gib = 1 << 30;
  std::array<MPI_Datatype, 2> parts = {MPI_DATATYPE_NULL, MPI_BYTE};
  check(MPI_Type_contiguous(gib, MPI_BYTE, &parts[0]), "MPI_Type_contiguous");
  const std::array counts = {static_cast<int>(size / gib), static_cast<int>(size % gib)};
  const std::array<MPI_Aint, 2> offsets = {0, static_cast<MPI_Aint>(size - size % gib)};
  MPI_Datatype type = MPI_DATATYPE_NULL;
  check(MPI_Type_create_struct(2, counts.data(), offsets.data(), parts.data(), &type),
        "MPI_Type_create_struct");
  check(MPI_Type_commit(&type), "MPI_Type_commit");
  check(MPI_Type_free(&parts[0]), "MPI_Type_free");
  return type;
}

}  // namespace

void Channel::exchange(const Window& window) {
  switch (test_) {
    case Test::pingpong:
      return round_trip(window);
    case Test::stream:
      return stream(window);
    case Test::duplex:
      return duplex(window);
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
    post_sends(window);
    complete(sends_, window.messages);
    receive(&acknowledgement, 1, MPI_CHAR, acknowledgement_tag);
  } else {
    post_receives(window);
    complete(receives_, window.messages);
    send(&acknowledgement, 1, MPI_CHAR, acknowledgement_tag);
  }
}

void Channel::duplex(const Window& window) {
  post_receives(window);
  post_sends(window);
  complete(sends_, window.messages);
  complete(receives_, window.messages);
}

void Channel::send(const void* data, int count, MPI_Datatype type, int tag) const {
  heartbeat("MPI_Send", peer_);
  check(MPI_Send(data, count, type, peer_, tag, MPI_COMM_WORLD), "MPI_Send");
}

void Channel::receive(void* data, int count, MPI_Datatype type, int tag) const {
  heartbeat("MPI_Recv", peer_);
  check(MPI_Recv(data, count, type, peer_, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE), "MPI_Recv");
}

void Channel::post_sends(const Window& window) {
  heartbeat("MPI_Isend", peer_);
  for (int i = 0; i < window.messages; ++i) {
    check(MPI_Isend(window.send + i * window.stride, count_, type_, peer_, data_tag, MPI_COMM_WORLD,
                    &sends_[i]),
          "MPI_Isend");
  }
}

void Channel::post_receives(const Window& window) {
  heartbeat("MPI_Irecv", peer_);
  for (int i = 0; i < window.messages; ++i) {
    check(MPI_Irecv(window.receive + i * window.stride, count_, type_, peer_, data_tag,
                    MPI_COMM_WORLD, &receives_[i]),
          "MPI_Irecv");
  }
}

// A whole window of long messages could outlast --timeout, so it is waited for in batches.
void Channel::complete(std::vector<MPI_Request>& requests, int messages) const {
  for (int i = 0; i < messages; i += batch_) {
    heartbeat("MPI_Waitall", peer_);
    check(MPI_Waitall(std::min(batch_, messages - i), &requests[i], MPI_STATUSES_IGNORE),
          "MPI_Waitall");
  }
}

void Channel::trade(const void* mine, void* theirs, int bytes) const {
  heartbeat("MPI_Sendrecv", peer_);
  check(MPI_Sendrecv(mine, bytes, MPI_BYTE, peer_, trade_tag, theirs, bytes, MPI_BYTE, peer_,
                     trade_tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE),
        "MPI_Sendrecv");
}

Channel::Channel(const Plan& plan, int peer, bool first)
    : test_(plan.test),
      peer_(peer),
      first_(first),
      batch_(plan.slots),
      sends_(plan.window),
      receives_(plan.window) {
  if (plan.size > INT_MAX) {
    type_ = long_message_type(plan.size);
  } else {
    count_ = static_cast<int>(plan.size);
  }
}

Channel::~Channel() {
  if (type_ != MPI_BYTE) MPI_Type_free(&type_);
}

}  // namespace shakedown::pingpong
