#pragma once

#include <bitset>
#include <cstdint>

namespace shakedown::umap {

using Cpus = std::bitset<8192>;

// Those that it may run on.
Cpus cpus_of_this_thread();

// The sum over the distinct caches that serve `cpus`; 0 if Linux does not say.
std::uint64_t last_level_cache_bytes(const Cpus& cpus);

}  // namespace shakedown::umap
