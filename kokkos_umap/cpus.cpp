#include "kokkos_umap/cpus.hpp"

#include <sched.h>

#include <fstream>
#include <set>
#include <string>

namespace shakedown::umap {
namespace {

struct Cache {
  std::string users;
  std::uint64_t kib = 0;
};

// Not sysconf(): on AMD processors it gives the whole socket's, of which a core reaches a part.
Cache largest_cache_of(std::size_t cpu) {
  const std::string caches = "/sys/devices/system/cpu/cpu" + std::to_string(cpu) + "/cache/index";
  Cache largest;
  for (int index = 0;; ++index) {
    const std::string folder = caches + std::to_string(index);
    Cache cache;
    if (!(std::ifstream(folder + "/shared_cpu_list") >> cache.users)) return largest;
    std::ifstream(folder + "/size") >> cache.kib;
    if (cache.kib > largest.kib) largest = cache;
  }
}

}  // namespace

Cpus cpus_of_this_thread() {
  Cpus cpus;
  sched_getaffinity(0, sizeof cpus, reinterpret_cast<cpu_set_t*>(&cpus));
  return cpus;
}

std::uint64_t last_level_cache_bytes(const Cpus& cpus) {
  std::set<std::string> counted;
  std::uint64_t bytes = 0;
  for (std::size_t cpu = 0; cpu < cpus.size(); ++cpu) {
    if (!cpus[cpu]) continue;
    const Cache cache = largest_cache_of(cpu);
    if (counted.insert(cache.users).second) bytes += 1024 * cache.kib;
  }
  return bytes;
}

}  // namespace shakedown::umap
