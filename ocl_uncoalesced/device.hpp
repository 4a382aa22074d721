#pragma once

#include <CL/cl.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Which devices there are, and which of them this task measures. No OpenCL calls here.
namespace shakedown::ocl {

// In the order in which devices are numbered. A simulator claims several types, and is `other`.
enum class DeviceType { gpu, accelerator, cpu, other };
std::string type_name(DeviceType type);

struct Device {
  cl_device_id handle = nullptr;
  std::size_t platform = 0;
  DeviceType type = DeviceType::other;
  std::string name = {}, platform_name = {}, driver = {}, languages = {};
  std::string uuid = {}, pci_address = {};  // empty where the driver offers none
  std::uint64_t memory_bytes = 0, largest_allocation_bytes = 0, cache_bytes = 0;
  std::uint64_t largest_group = 1;
  bool uses_host_memory = false;

  // Set by identify().
  std::string id = {};
  std::optional<std::size_t> same_as = {};  // the same hardware, through an earlier platform
};

// Sorts the devices, GPUs first, and gives every piece of hardware an id of its own.
std::vector<Device> identify(std::vector<Device> devices);

// This task's place on its node, where a launcher started it.
struct LocalTasks {
  std::optional<int> rank = {}, count = {};
  bool own_gpus = false;  // the launcher shows each task only the GPUs that are its alone
};
LocalTasks local_tasks();
// One node's entry in a list such as Slurm's "4(x2),3".
std::optional<int> tasks_on_node(std::string_view list, int node);

struct Choice {
  std::vector<std::size_t> numbers;
  bool shared = false;  // other tasks of this launch may be using them
  std::string remark = {};
};
// `request` is --device: a number, "all", "local", or empty. `devices` must not be empty.
Choice choose_devices(const std::vector<Device>& devices, const std::string& request,
                      const LocalTasks& tasks);

}  // namespace shakedown::ocl
