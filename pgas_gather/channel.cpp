#include "pgas_gather/channel.hpp"

#include <array>

namespace shakedown::pgas {

Channel::Channel(const mpi::World& world, const mpi::Round& round)
    : world_(world), pair_(mpi::pair_of(round, world.rank()).value_or(mpi::Pair{-1, -1})) {
  const bool paired = pair_.first >= 0;
  MPI_Comm none = MPI_COMM_NULL;
  CALL_MPI(MPI_Comm_split, MPI_COMM_WORLD, paired ? pair_.first : MPI_UNDEFINED,
           is_origin() ? origin_rank : owner_rank, paired ? comm_.out() : &none);
  if (!paired) return;
  mpi::Comm node;
  int on_node = 0;
  CALL_MPI_WITH(partner(), MPI_Comm_split_type, comm(), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL,
                node.out());
  CALL_MPI(MPI_Comm_size, node.get(), &on_node);
  shares_memory_ = on_node == 2;

  if (!is_origin() || !world.shares_node(pair_)) return;
  for (const mpi::Pair other : round) {
    if (!world.shares_node(other) || !world.shares_node({other.first, pair_.first})) continue;
    if (other.first < pair_.first) turn_before_ = other.first;
    if (other.first > pair_.first && turn_after_ == MPI_PROC_NULL) turn_after_ = other.first;
  }
}

void Channel::start_send(const void* data, std::size_t count, MPI_Datatype type, Tag tag,
                         MPI_Request& request) const {
  CALL_MPI_WITH(partner(), MPI_Isend, data, static_cast<int>(count), type, other(), tag, comm(),
                &request);
}

void Channel::start_receive(void* data, std::size_t count, MPI_Datatype type, Tag tag,
                            MPI_Request& request) const {
  CALL_MPI_WITH(partner(), MPI_Irecv, data, static_cast<int>(count), type, other(), tag, comm(),
                &request);
}

void Channel::signal() const {
  MPI_Request request = MPI_REQUEST_NULL;
  start_send(nullptr, 0, MPI_BYTE, signal_tag, request);
  wait(request);
}

void Channel::await_signal() const {
  MPI_Request request = MPI_REQUEST_NULL;
  start_receive(nullptr, 0, MPI_BYTE, signal_tag, request);
  wait(request);
}

std::string Channel::from_owner(const std::string& text) const {
  std::array<char, 1024> message{};
  const std::size_t room = message.size() - 1;
  MPI_Request request = MPI_REQUEST_NULL;
  if (is_origin()) {
    start_receive(message.data(), room, MPI_CHAR, text_tag, request);
  } else {
    start_send(message.data(), text.copy(message.data(), room), MPI_CHAR, text_tag, request);
  }
  wait(request);
  return message.data();
}

void Channel::in_turn(const std::function<void()>& step) const {
  CALL_MPI_WITH(turn_before_, MPI_Recv, nullptr, 0, MPI_BYTE, turn_before_, signal_tag,
                MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  step();
  CALL_MPI_WITH(turn_after_, MPI_Send, nullptr, 0, MPI_BYTE, turn_after_, signal_tag,
                MPI_COMM_WORLD);
}

}  // namespace shakedown::pgas
