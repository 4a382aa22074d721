#pragma once

#include "pgas_gather/channel.hpp"
#include "pgas_gather/memory.hpp"

namespace shakedown::pgas {

// The owner's array as an MPI window, in one passive-target epoch for as long as it lives.
// Making and destroying one are collective over the pair.
class Window {
 public:
  enum class Kind { rma, shared };
  Window(const Channel& channel, std::uint64_t size, Kind kind);
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window();

  MPI_Win handle() const { return window_; }
  // On the owner, and on both ranks if it is shared; null elsewhere.
  Array array() const { return array_; }
  static MPI_Aint displacement(std::uint64_t index) {
    return Array::guard + static_cast<MPI_Aint>(index);
  }

  // Completes the origin's operations at the owner.
  void flush() const;
  // Orders this rank's loads and stores against the other's operations.
  void sync() const;

 private:
  const Channel& channel_;
  MPI_Win window_ = MPI_WIN_NULL;
  Array array_;
};

}  // namespace shakedown::pgas
