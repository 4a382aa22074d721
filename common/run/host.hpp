#pragma once

#include <optional>

#include "common/base/fields.hpp"

// What this process can learn about its node and its launcher, without MPI.
namespace shakedown {

std::string host_name();
std::string utc_now();

// How many cards like the one at this PCI address the node has, however few this task is shown.
// Without an address, it is Slurm's count of the step's GPUs on the node. 0 if that is not known.
int cards_on_node(const std::string& pci_address);

// The least of the node's available memory, the room in this cgroup, and `ulimit -v`'s room.
// Processes that share a node each see the whole of the first two.
std::uint64_t available_memory_bytes();

struct Cache {
  std::string users;        // the CPUs that share it, as the kernel lists them
  std::uint64_t bytes = 0;  // 0 if the kernel lists no cache
};
Cache largest_cache_of(std::size_t cpu);

// How many tasks srun or mpiexec says it started; nothing without a launcher.
std::optional<int> launched_tasks();
// This task's number among them all, and among those on its node; nothing without a launcher.
std::optional<int> launched_rank();
std::optional<int> local_rank();
// How many tasks share this node; 1 without a launcher.
int local_tasks();

// The environment variables that bear on a figure, from an allow-list.
Fields recorded_environment();

// Throws SharedError if the file cannot be read or is longer than `most_bytes`.
std::string read_file(const std::string& path, std::size_t most_bytes);

}  // namespace shakedown
