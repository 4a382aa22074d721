#include "kokkos_umap/cpus.hpp"

#include <sched.h>

#include <set>
#include <string>

#include "common/run/host.hpp"

namespace shakedown::umap {

Cpus cpus_of_this_thread() {
  Cpus cpus;
  sched_getaffinity(0, sizeof cpus, reinterpret_cast<cpu_set_t*>(&cpus));
  return cpus;
}

std::string cpu_list(const Cpus& cpus) {
  std::string list;
  for (std::size_t cpu = 0; cpu < cpus.size(); ++cpu) {
    const bool starts = cpu == 0 || !cpus[cpu - 1], ends = cpu + 1 == cpus.size() || !cpus[cpu + 1];
    if (!cpus[cpu] || !(starts || ends)) continue;
    if (!list.empty()) list += starts ? ',' : '-';
    list += std::to_string(cpu);
  }
  return list;
}

std::uint64_t last_level_cache_bytes(const Cpus& cpus) {
  std::set<std::string> counted;
  std::uint64_t bytes = 0;
  for (std::size_t cpu = 0; cpu < cpus.size(); ++cpu) {
    if (!cpus[cpu]) continue;
    const Cache cache = largest_cache_of(cpu);
    if (counted.insert(cache.users).second) bytes += cache.bytes;
  }
  return bytes;
}

}  // namespace shakedown::umap
