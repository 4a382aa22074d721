#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <fstream>
#include <memory>
#include <system_error>

namespace shakedown {

enum class Pages { normal, huge };

// As this kernel has them: a huge page is 2 MiB on x86-64, and 512 MiB beside 64 KiB pages.
inline std::size_t page_bytes(Pages pages) {
  static const std::size_t huge_bytes = [] {
    std::size_t bytes = 2 << 20;  // for a kernel that has none
    std::ifstream("/sys/kernel/mm/transparent_hugepage/hpage_pmd_size") >> bytes;
    return bytes;
  }();
  return pages == Pages::huge ? huge_bytes : static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
}

// `bytes`, rounded up.
inline std::size_t whole_pages(std::size_t bytes, Pages pages) {
  const std::size_t page = page_bytes(pages);
  return (bytes + page - 1) / page * page;
}

// Untouched memory that starts on a page of that kind. Only its whole huge pages can be huge, and
// a kernel without them gives normal ones. It is not from the heap, whose pages would keep the
// advice and pass it on to the next case.
class PageBuffer {
 public:
  // Throws std::system_error.
  PageBuffer(std::size_t bytes, Pages pages) {
    // Slack at both ends allows the alignment, and keeps the kernel from merging the advised range
    // with a neighbour, so that smaps lists it by itself.
    const std::size_t page = page_bytes(pages), mapped = bytes + 2 * page;
    void* start = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) {
      const int error = errno;
      throw std::system_error(
          error, std::generic_category(),
          "cannot map " + std::to_string(mapped) + " bytes; ask for a smaller case");
    }
    mapping_.reset(start, [mapped](void* mapping) { munmap(mapping, mapped); });
    data_ = static_cast<std::byte*>(start) + page - reinterpret_cast<std::uintptr_t>(start) % page;
    madvise(data_, bytes, pages == Pages::huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  }

  std::byte* data() const { return data_; }

 private:
  std::shared_ptr<void> mapping_;  // copies share it
  std::byte* data_;
};

}  // namespace shakedown
