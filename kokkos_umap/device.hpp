#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kokkos_umap/gpus.hpp"

namespace shakedown::umap {

// Kokkos's default execution space.
struct DeviceFacts {
  std::string backend;
  int threads = 1;
  std::uint64_t cache_bytes = 0;  // the last level that the threads reach; 0 if it is not known

  bool on_host = true;
  int cpus = 0;               // those that the threads may use; 0 on a GPU
  std::string cpu_list = {};  // their numbers
  int task_cpus = 0;     // those that the launcher gave the task, before its threads were bound
  bool unbound = false;  // a thread may wander over all of them

  // On CUDA and HIP only.
  std::optional<Gpu> gpu = {};
  std::vector<Gpu> visible = {};
  Deal deal = {};
  std::optional<std::uint64_t> free_bytes = {};
};

// Kokkos, from start to end. A process can have one, once.
class Device {
 public:
  // Throws SharedError if this Kokkos refuses one of `flags`, or does not know it, or if it is
  // built for GPUs and finds none.
  Device(std::vector<std::string> flags, bool show_warnings);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  // Throws SharedError if Kokkos cannot run on the threads that it was asked for.
  DeviceFacts facts() const;
  // What Kokkos printed as it started, such as its help or its configuration.
  const std::string& greeting() const { return greeting_; }

 private:
  std::vector<Gpu> gpus_;
  Deal deal_;
  std::string greeting_;
};

// These need no Device.
std::string kokkos_version();
std::string backend_name();
bool is_built_for_gpus();

}  // namespace shakedown::umap
