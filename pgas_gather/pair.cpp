#include "pgas_gather/pair.hpp"

#include <array>
#include <thread>

#include "common/run/watchdog.hpp"

namespace shakedown::pgas {

using mpi::check;

Roles roles_of(int rank, int ranks, const std::string& pairing) {
  const int half = ranks / 2;
  if (rank >= 2 * half) return {-1, -1};
  if (pairing == "halves") return {rank % half, rank % half + half};
  return {rank - rank % 2, rank - rank % 2 + 1};
}

Pair::Pair(mpi::World& world, const std::string& pairing)
    : roles_(roles_of(world.rank(), world.ranks(), pairing)),
      is_origin_(roles_.origin == world.rank()),
      oversubscribed_(world.oversubscribed()) {
  heartbeat("MPI_Comm_split");
  check(MPI_Comm_split(MPI_COMM_WORLD, roles_.origin < 0 ? MPI_UNDEFINED : roles_.origin,
                       is_origin_ ? origin_rank : owner_rank, &comm_),
        "MPI_Comm_split");
  if (sits_out()) return;
  heartbeat("MPI_Comm_split_type", partner());
  MPI_Comm node = MPI_COMM_NULL;
  int on_node = 0;
  check(MPI_Comm_split_type(comm_, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node),
        "MPI_Comm_split_type");
  check(MPI_Comm_size(node, &on_node), "MPI_Comm_size");
  check(MPI_Comm_free(&node), "MPI_Comm_free");
  shares_memory_ = on_node == 2;

  const auto leads_a_pair_here = [&](int rank) {
    const Roles roles = roles_of(rank, world.ranks(), pairing);
    const int here = world.node_of(world.rank());
    return roles.origin == rank && world.node_of(rank) == here &&
           world.node_of(roles.owner) == here;
  };
  if (!leads_a_pair_here(world.rank())) return;
  for (int rank = 0; rank < world.ranks() && turn_after_ == MPI_PROC_NULL; ++rank) {
    if (rank == world.rank() || !leads_a_pair_here(rank)) continue;
    (rank < world.rank() ? turn_before_ : turn_after_) = rank;
  }
}

Pair::~Pair() {
  // It is collective, and the partner knows nothing of an exception here.
  if (sits_out() || std::uncaught_exceptions() > 0) return;
  heartbeat("MPI_Comm_free", partner());
  MPI_Comm_free(&comm_);
}

void Pair::start_send(const void* data, std::size_t count, MPI_Datatype type, Tag tag,
                      MPI_Request& request) const {
  check(MPI_Isend(data, static_cast<int>(count), type, other(), tag, comm_, &request), "MPI_Isend");
}

void Pair::start_receive(void* data, std::size_t count, MPI_Datatype type, Tag tag,
                         MPI_Request& request) const {
  check(MPI_Irecv(data, static_cast<int>(count), type, other(), tag, comm_, &request), "MPI_Irecv");
}

void Pair::wait(MPI_Request& request) const {
  if (request == MPI_REQUEST_NULL) return;
  heartbeat("MPI_Wait", partner());
  if (!oversubscribed_) return check(MPI_Wait(&request, MPI_STATUS_IGNORE), "MPI_Wait");
  // MPI may spin on the very core that the partner needs.
  for (int done = 0;; std::this_thread::yield()) {
    check(MPI_Test(&request, &done, MPI_STATUS_IGNORE), "MPI_Test");
    if (done != 0) return;
  }
}

void Pair::signal() const {
  MPI_Request request = MPI_REQUEST_NULL;
  start_send(nullptr, 0, MPI_BYTE, signal_tag, request);
  wait(request);
}

void Pair::await_signal() const {
  MPI_Request request = MPI_REQUEST_NULL;
  start_receive(nullptr, 0, MPI_BYTE, signal_tag, request);
  wait(request);
}

std::string Pair::from_owner(const std::string& text) const {
  std::array<char, 1024> message{};
  const std::size_t room = message.size() - 1;
  MPI_Request request = MPI_REQUEST_NULL;
  if (is_origin_) {
    start_receive(message.data(), room, MPI_CHAR, text_tag, request);
  } else {
    start_send(message.data(), text.copy(message.data(), room), MPI_CHAR, text_tag, request);
  }
  wait(request);
  return message.data();
}

void Pair::in_turn(const std::function<void()>& step) const {
  heartbeat("MPI_Recv", turn_before_);
  check(MPI_Recv(nullptr, 0, MPI_BYTE, turn_before_, signal_tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE),
        "MPI_Recv");
  step();
  heartbeat("MPI_Send", turn_after_);
  check(MPI_Send(nullptr, 0, MPI_BYTE, turn_after_, signal_tag, MPI_COMM_WORLD), "MPI_Send");
}

}  // namespace shakedown::pgas
