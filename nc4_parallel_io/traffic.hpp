#pragma once

#include <cstdint>
#include <vector>

// Which bytes of a file this rank moves. netCDF hides where values lie, and in a collective call
// MPI-IO chooses who writes them, so only the system calls can tell. The program therefore has its
// own pwrite, pread and their kin, which take a note and pass each call on unchanged.
namespace shakedown::nc4 {

struct Range {
  std::uint64_t start = 0, end = 0;
};

enum class Direction { write, read };

// By all of this rank's threads, so far.
std::uint64_t bytes_moved(Direction direction);

// While it lives, it notes this thread's calls in one direction.
class Traffic {
 public:
  explicit Traffic(Direction direction);
  Traffic(const Traffic&) = delete;
  Traffic& operator=(const Traffic&) = delete;
  ~Traffic();

  void note(Direction direction, Range range);

  // In the order of the calls. A call that continues the last range lengthens it.
  std::vector<Range> ranges;

 private:
  Direction direction_;
};

}  // namespace shakedown::nc4
