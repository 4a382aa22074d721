#include "nc4_parallel_io/traffic.hpp"

#include <dlfcn.h>
#include <sys/types.h>
#include <sys/uio.h>

#include <atomic>

namespace shakedown::nc4 {
namespace {

thread_local Traffic* current_traffic = nullptr;
std::atomic<std::uint64_t> all_written = 0, all_read = 0;

// The next definition is libc's, or that of a profiler such as Darshan.
template <Direction direction, class Data, class Count>
struct Relay {
  explicit Relay(const char* name)
      : next(reinterpret_cast<decltype(next)>(dlsym(RTLD_NEXT, name))) {}

  ssize_t operator()(int fd, Data data, Count count, off_t offset) const {
    const ssize_t moved = next(fd, data, count, offset);
    if (moved > 0) (direction == Direction::write ? all_written : all_read) += moved;
    if (moved > 0 && current_traffic != nullptr) {
      const auto start = static_cast<std::uint64_t>(offset);
      current_traffic->note(direction, {start, start + moved});
    }
    return moved;
  }

  ssize_t (*next)(int, Data, Count, off_t);
};

}  // namespace

std::uint64_t bytes_moved(Direction direction) {
  return direction == Direction::write ? all_written : all_read;
}

Traffic::Traffic(Direction direction) : direction_(direction) {
  ranges.reserve(1024);
  current_traffic = this;
}

Traffic::~Traffic() { current_traffic = nullptr; }

void Traffic::note(Direction direction, Range range) {
  if (direction != direction_) return;
  if (!ranges.empty() && ranges.back().end == range.start) {
    ranges.back().end = range.end;
  } else {
    ranges.push_back(range);
  }
}

// Named by their symbols, since libc's headers may define or rename the functions themselves.
#define RELAY(symbol, direction, Data, Count)                                        \
  ssize_t noted_##symbol(int fd, Data data, Count count, off_t offset) asm(#symbol); \
  ssize_t noted_##symbol(int fd, Data data, Count count, off_t offset) {             \
    static const Relay<Direction::direction, Data, Count> relay(#symbol);            \
    return relay(fd, data, count, offset);                                           \
  }

RELAY(pwrite, write, const void*, size_t)
RELAY(pwrite64, write, const void*, size_t)
RELAY(pwritev, write, const iovec*, int)
RELAY(pread, read, void*, size_t)
RELAY(pread64, read, void*, size_t)
RELAY(preadv, read, const iovec*, int)

#undef RELAY

}  // namespace shakedown::nc4
