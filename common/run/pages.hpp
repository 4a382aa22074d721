#pragma once

#include <cstddef>
#include <memory>

namespace shakedown {

enum class Pages { normal, huge };

// As this kernel has them: a huge page is 2 MiB on x86-64, and 512 MiB beside 64 KiB pages.
std::size_t page_bytes(Pages pages);
// `bytes`, rounded up.
std::size_t whole_pages(std::size_t bytes, Pages pages);

// Untouched memory that starts on a page of that kind. Only its whole huge pages can be huge, and
// a kernel without them gives normal ones. It is not from the heap, whose pages would keep the
// advice and pass it on to the next case.
class PageBuffer {
 public:
  // Throws std::system_error.
  PageBuffer(std::size_t bytes, Pages pages);
  std::byte* data() const { return data_; }

 private:
  std::shared_ptr<void> mapping_;  // copies share it
  std::byte* data_;
};

}  // namespace shakedown
