#pragma once

#include <functional>
#include <string>

#include "common/mpi/world.hpp"

namespace shakedown::pgas {

// Ranks of MPI_COMM_WORLD. The origin makes the calls, and the owner holds the indexed array.
struct Roles {
  int origin, owner;
};
// The pair that `rank` is in. With an odd number of ranks the last is in none: both are -1.
Roles roles_of(int rank, int ranks, const std::string& pairing);

// This rank and its partner, on a communicator of their own. Every wait names the partner.
class Pair {
 public:
  static constexpr int origin_rank = 0, owner_rank = 1;
  enum Tag { signal_tag, indices_tag, payload_tag, text_tag };

  // Collective over the world.
  Pair(mpi::World& world, const std::string& pairing);
  Pair(const Pair&) = delete;
  Pair& operator=(const Pair&) = delete;
  ~Pair();

  bool sits_out() const { return comm_ == MPI_COMM_NULL; }
  Roles roles() const { return roles_; }
  bool is_origin() const { return is_origin_; }
  int partner() const { return is_origin_ ? roles_.owner : roles_.origin; }
  bool shares_memory() const { return shares_memory_; }
  MPI_Comm comm() const { return comm_; }

  void start_send(const void* data, std::size_t count, MPI_Datatype type, Tag tag,
                  MPI_Request& request) const;
  void start_receive(void* data, std::size_t count, MPI_Datatype type, Tag tag,
                     MPI_Request& request) const;
  void wait(MPI_Request& request) const;
  void signal() const;
  void await_signal() const;
  // The owner's text, on both ranks.
  std::string from_owner(const std::string& text) const;
  // All pairs call it. The origins of those that are within one node do `step` one at a time.
  void in_turn(const std::function<void()>& step) const;

 private:
  int other() const { return is_origin_ ? owner_rank : origin_rank; }

  Roles roles_;
  bool is_origin_, oversubscribed_, shares_memory_ = false;
  int turn_before_ = MPI_PROC_NULL, turn_after_ = MPI_PROC_NULL;  // ranks of the world
  MPI_Comm comm_ = MPI_COMM_NULL;
};

}  // namespace shakedown::pgas
