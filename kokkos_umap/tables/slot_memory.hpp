#pragma once

#include <cstdint>
#include <memory>

namespace shakedown::umap {

// Uninitialised words where the default execution space can reach them. On the host they are
// fresh pages, huge ones if the system grants them: a probe then seldom misses the TLB too.
std::shared_ptr<std::uint64_t> allocate_words(std::uint64_t count);

}  // namespace shakedown::umap
