#pragma once

#include <bitset>
#include <cstdint>
#include <string>

namespace shakedown::umap {

using Cpus = std::bitset<8192>;

// Those that it may run on.
Cpus cpus_of_this_thread();
// As the kernel writes it: "0-3,8".
std::string cpu_list(const Cpus& cpus);

// The sum over the distinct caches that serve `cpus`; 0 if Linux does not say.
std::uint64_t last_level_cache_bytes(const Cpus& cpus);

}  // namespace shakedown::umap
