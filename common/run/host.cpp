#include "common/run/host.hpp"

#include <fmt/chrono.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "common/arguments/units.hpp"

namespace shakedown {
namespace {

// The number after `key` in a file such as /proc/meminfo; its first number if there is no key.
std::optional<std::uint64_t> number_in(const std::string& path, std::string_view key = {}) {
  std::ifstream file(path);
  for (std::string word; !key.empty() && file >> word && word != key;) continue;
  std::uint64_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

std::uint64_t room(std::optional<std::uint64_t> limit, std::optional<std::uint64_t> used) {
  return limit ? *limit - std::min(*limit, used.value_or(0)) : UINT64_MAX;
}

// Slurm puts its limit on an ancestor of the task's cgroup. Page cache can be reclaimed, so only
// anonymous memory counts as used.
std::uint64_t cgroup_room() {
  std::uint64_t least = UINT64_MAX;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::vector<std::string> parts = split(line, ':');
    if (parts.size() < 3 || (!parts[1].empty() && parts[1] != "memory")) continue;
    const bool v2 = parts[1].empty();
    for (std::filesystem::path group = parts[2];; group = group.parent_path()) {
      const std::string files = fmt::format("/sys/fs/cgroup/{}{}/memory.", parts[1], group.c_str());
      least = std::min(least, room(number_in(files + (v2 ? "max" : "limit_in_bytes")),
                                   number_in(files + "stat", v2 ? "anon" : "total_rss")));
      if (!group.has_relative_path()) break;
    }
  }
  return least;
}

// The first of these variables that is set. Slurm's come last: inside its job, other launchers
// start their daemons with srun, whose variables the ranks inherit. A batch script's plain commands
// see them too, all but SLURM_STEP_NUM_TASKS.
std::optional<int> launcher_number(std::string_view names) {
  for (const std::string& name : split(names, ' ')) {
    if (name.starts_with("SLURM_") && std::getenv("SLURM_STEP_NUM_TASKS") == nullptr) break;
    if (const char* text = std::getenv(name.c_str())) return std::max(0, std::atoi(text));
  }
  return std::nullopt;
}

}  // namespace

std::string host_name() {
  std::array<char, 256> name{};
  return gethostname(name.data(), name.size() - 1) == 0 && name[0] != 0 ? name.data() : "unknown";
}

std::string utc_now() { return fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))); }

int cards_on_node(const std::string& pci_address) {
  if (pci_address.empty()) return launcher_number("SLURM_GPUS_ON_NODE").value_or(0);
  const auto model_at = [](const std::filesystem::path& folder) {
    std::string model;  // the vendor, the product and the class
    std::ifstream(folder / "modalias") >> model;
    return model;
  };
  const std::filesystem::path bus = "/sys/bus/pci/devices";
  const std::string model = model_at(bus / lower(pci_address));
  if (!glob_matches("*bc03sc*", model) && !glob_matches("*bc12sc*", model)) return 0;  // no GPU
  const auto is_alike = [&](const auto& card) { return model_at(card) == model; };
  return static_cast<int>(std::count_if(std::filesystem::directory_iterator(bus), {}, is_alike));
}

std::uint64_t available_memory_bytes() {
  std::uint64_t least = cgroup_room();
  if (const auto kib = number_in("/proc/meminfo", "MemAvailable:"))
    least = std::min(least, *kib * 1024);
  if (rlimit cap{}; getrlimit(RLIMIT_AS, &cap) == 0 && cap.rlim_cur != RLIM_INFINITY) {
    const std::uint64_t mapped = number_in("/proc/self/status", "VmSize:").value_or(0) * 1024;
    least = std::min(least, room(cap.rlim_cur, mapped));
  }
  return least;
}

// Not sysconf(): on AMD processors it gives the whole socket's, of which a core reaches a part.
Cache largest_cache_of(std::size_t cpu) {
  Cache largest;
  for (int index = 0;; ++index) {
    const std::string folder =
        fmt::format("/sys/devices/system/cpu/cpu{}/cache/index{}", cpu, index);
    Cache cache;
    if (!(std::ifstream(folder + "/shared_cpu_list") >> cache.users)) return largest;
    cache.bytes = 1024 * number_in(folder + "/size").value_or(0);
    if (cache.bytes > largest.bytes) largest = cache;
  }
}

std::optional<int> launched_tasks() {
  return launcher_number("OMPI_COMM_WORLD_SIZE PMI_SIZE SLURM_STEP_NUM_TASKS");
}

std::optional<int> launched_rank() {
  return launcher_number("OMPI_COMM_WORLD_RANK PMI_RANK PALS_RANKID SLURM_PROCID");
}

std::optional<int> local_rank() {
  return launcher_number(
      "OMPI_COMM_WORLD_LOCAL_RANK MPI_LOCALRANKID MV2_COMM_WORLD_LOCAL_RANK "
      "MVP_COMM_WORLD_LOCAL_RANK PALS_LOCAL_RANKID FLUX_TASK_LOCAL_ID PMI_LOCAL_RANK "
      "SLURM_LOCALID");
}

int local_tasks() {
  const int flux_nodes = std::max(1, launcher_number("FLUX_JOB_NNODES").value_or(1));
  int tasks =
      launcher_number(
          "OMPI_COMM_WORLD_LOCAL_SIZE MPI_LOCALNRANKS MV2_COMM_WORLD_LOCAL_SIZE "
          "MVP_COMM_WORLD_LOCAL_SIZE PALS_LOCAL_SIZE PMI_LOCAL_SIZE")
          .value_or((launcher_number("FLUX_JOB_SIZE").value_or(0) + flux_nodes - 1) / flux_nodes);
  const char* per_node = std::getenv("SLURM_STEP_TASKS_PER_NODE");  // "4(x2),3"
  if (tasks == 0 && per_node != nullptr) {
    int node = launcher_number("SLURM_NODEID").value_or(0);
    for (const std::string& part : split(per_node, ',')) {
      tasks = std::atoi(part.c_str());
      const std::size_t times = part.find("(x");
      node -= times == std::string::npos ? 1 : std::atoi(part.c_str() + times + 2);
      if (node < 0) break;
    }
  }
  return std::max(tasks, 1);
}

Fields recorded_environment() {
  const std::vector<std::string> allowed = split(
      "SLURM_CLUSTER_NAME SLURM_JOB_ID SLURM_STEP_ID SLURM_PROCID SLURM_JOB_NODELIST PMI_SIZE "
      "SLURM_STEP_NODELIST SLURM_CPU_BIND_TYPE *_LOCAL_RANK MPI_LOCALRANKID PALS_LOCAL_RANKID "
      "LOADEDMODULES LD_PRELOAD OMP_* KOKKOS_* POCL_* *_VISIBLE_DEVICES MPICH_* MPIR_CVAR_* "
      "OMPI_MCA_pml OMPI_MCA_btl OMPI_MCA_osc OMPI_MCA_io I_MPI_FABRICS UCX_TLS UCX_NET_DEVICES "
      "UCX_RNDV_* FI_PROVIDER ROMIO_HINTS HDF5_USE_FILE_LOCKING FLUX_TASK_LOCAL_ID PMI_RANK PWD",
      ' ');
  Fields recorded;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name(*entry, std::strcspn(*entry, "="));
    const char* value = std::getenv(name.c_str());
    const auto fits = [&](const std::string& pattern) { return glob_matches(pattern, name); };
    if (value != nullptr && std::ranges::any_of(allowed, fits)) recorded.set(name, value);
  }
  return recorded;
}

std::string read_file(const std::string& path, std::size_t most_bytes) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  std::array<char, 65536> block{};
  while (file && bytes.size() <= most_bytes) {
    file.read(block.data(), block.size());
    bytes.append(block.data(), static_cast<std::size_t>(file.gcount()));
  }
  if (bytes.size() > most_bytes)
    throw SharedError(fmt::format("{} is over the limit of {}", path, format_bytes(most_bytes)));
  if (!file.eof()) throw SharedError(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
  return bytes;
}

}  // namespace shakedown
