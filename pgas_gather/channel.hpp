#pragma once

#include <functional>
#include <string>

#include "common/mpi/world.hpp"

namespace shakedown::pgas {

// This rank and its partner, on a communicator of their own. Every wait names the partner.
// The first of the pair is the origin, which makes the calls; the second owns the indexed array.
class Channel {
 public:
  static constexpr int origin_rank = 0, owner_rank = 1;
  enum Tag { signal_tag, indices_tag, payload_tag, text_tag };

  // Collective over the world.
  Channel(const mpi::World& world, const mpi::Round& round);

  bool sits_out() const { return !comm_; }
  mpi::Pair pair() const { return pair_; }
  bool is_origin() const { return world_.rank() == pair_.first; }
  int partner() const { return pair_.partner_of(world_.rank()); }
  bool shares_memory() const { return shares_memory_; }
  MPI_Comm comm() const { return comm_.get(); }

  void start_send(const void* data, std::size_t count, MPI_Datatype type, Tag tag,
                  MPI_Request& request) const;
  void start_receive(void* data, std::size_t count, MPI_Datatype type, Tag tag,
                     MPI_Request& request) const;
  void wait(MPI_Request& request) const { world_.wait(request, partner()); }
  void signal() const;
  void await_signal() const;
  // The owner's text, on both ranks.
  std::string from_owner(const std::string& text) const;
  // All pairs call it. The origins of those that are within one node do `step` one at a time.
  void in_turn(const std::function<void()>& step) const;

 private:
  int other() const { return is_origin() ? owner_rank : origin_rank; }

  const mpi::World& world_;
  mpi::Pair pair_;
  bool shares_memory_ = false;
  int turn_before_ = MPI_PROC_NULL, turn_after_ = MPI_PROC_NULL;  // ranks of the world
  mpi::Comm comm_;
};

}  // namespace shakedown::pgas
