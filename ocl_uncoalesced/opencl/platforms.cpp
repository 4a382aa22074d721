#include "ocl_uncoalesced/opencl/platforms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/arguments/units.hpp"
#include "common/base/text.hpp"
#include "common/run/host.hpp"
#include "ocl_uncoalesced/node/pci.hpp"
#include "ocl_uncoalesced/opencl/calls.hpp"
#include "ocl_uncoalesced/opencl/domains.hpp"

namespace shakedown::ocl {
namespace {

// From extensions and OpenCL 3.0, which the headers of a vendor's toolkit may predate.
constexpr cl_int no_platform = -1001;                // CL_PLATFORM_NOT_FOUND_KHR
constexpr cl_device_info c_all_versions = 0x1066;    // CL_DEVICE_OPENCL_C_ALL_VERSIONS
constexpr cl_device_info uuid_khr = 0x106A;          // CL_DEVICE_UUID_KHR
constexpr cl_device_info pci_bus_info_khr = 0x410F;  // CL_DEVICE_PCI_BUS_INFO_KHR
constexpr cl_device_info topology_amd = 0x4037;      // CL_DEVICE_TOPOLOGY_AMD
constexpr cl_device_info board_name_amd = 0x4038;    // CL_DEVICE_BOARD_NAME_AMD
constexpr cl_device_info pci_bus_nv = 0x4008, pci_slot_nv = 0x4009, pci_domain_nv = 0x400A;

template <class T>
T required(cl_device_id device, cl_device_info what) {
  T value{};
  OCL_CALL(clGetDeviceInfo, device, what, sizeof value, &value, nullptr);
  return value;
}

template <class T>
std::optional<T> offered(cl_device_id device, cl_device_info what) {
  T value{};
  if (clGetDeviceInfo(device, what, sizeof value, &value, nullptr) != CL_SUCCESS) return {};
  return value;
}

std::string text_of(cl_device_id device, cl_device_info what) {
  return trim(OCL_TEXT(clGetDeviceInfo, device, what));
}

std::string uuid_of(cl_device_id device, const std::vector<std::string>& extensions) {
  if (!contains(extensions, "cl_khr_device_uuid")) return "";
  using Uuid = std::array<cl_uchar, 16>;
  const Uuid uuid = offered<Uuid>(device, uuid_khr).value_or(Uuid{});
  if (uuid == Uuid{}) return "";
  std::string text;
  for (std::size_t n = 0; n < uuid.size(); ++n) {
    text += fmt::format("{}{:02x}", n == 4 || n == 6 || n == 8 || n == 10 ? "-" : "", uuid[n]);
  }
  return text;
}

struct Address {
  std::string text;  // empty if the driver offers none
  bool lacks_domain = false;
};

Address pci_address_of(cl_device_id device, const std::vector<std::string>& extensions) {
  if (contains(extensions, "cl_khr_pci_bus_info")) {
    if (const auto at = offered<std::array<cl_uint, 4>>(device, pci_bus_info_khr))
      return {format_pci_address((*at)[0], (*at)[1], (*at)[2], (*at)[3])};
  }
  if (contains(extensions, "cl_nv_device_attribute_query")) {
    const auto bus = offered<cl_uint>(device, pci_bus_nv);
    const auto slot = offered<cl_uint>(device, pci_slot_nv);
    const auto domain = offered<cl_uint>(device, pci_domain_nv);
    if (bus && slot)
      return {format_pci_address(domain.value_or(0), *bus, *slot >> 3, *slot & 7), !domain};
  }
  if (contains(extensions, "cl_amd_device_attribute_query")) {
    struct Topology {
      cl_uint type;  // 1 for PCIe
      cl_uchar unused[17], bus, device, function;
    };
    const auto amd = offered<Topology>(device, topology_amd);
    if (amd && amd->type == 1)
      return {format_pci_address(0, amd->bus, amd->device, amd->function), true};
  }
  return {};
}

// AMD's name is only the instruction set, which several products share. It stays in front, for
// contracts that say device=gfx942*.
std::string device_name(cl_device_id device, const std::vector<std::string>& extensions) {
  std::string name = text_of(device, CL_DEVICE_NAME);
  if (name.empty()) throw DeviceError("its name is empty");
  if (!contains(extensions, "cl_amd_device_attribute_query")) return name;
  using Text = std::array<char, 256>;
  Text answer = offered<Text>(device, board_name_amd).value_or(Text{});
  answer.back() = '\0';
  const std::string board = trim(answer.data());
  return name.find(board) != std::string::npos ? name : fmt::format("{} ({})", name, board);
}

// An OpenCL 3.0 device may call itself "OpenCL C 1.2" and yet offer more.
std::string languages_of(cl_device_id device) {
  struct NameVersion {
    cl_uint version;
    char name[64];
  };
  const auto all = offered<std::array<NameVersion, 16>>(device, c_all_versions);
  if (!all || all->front().version == 0) return text_of(device, CL_DEVICE_OPENCL_C_VERSION);
  std::vector<std::string> versions;
  for (const NameVersion& one : *all) {
    if (one.version == 0) break;
    versions.push_back(fmt::format("{}.{}", one.version >> 22, one.version >> 12 & 0x3ff));
  }
  return "OpenCL C " + join(versions, ", ");
}

DeviceType type_of(cl_device_id device) {
  switch (required<cl_device_type>(device, CL_DEVICE_TYPE) & ~CL_DEVICE_TYPE_DEFAULT) {
    case CL_DEVICE_TYPE_GPU:
      return DeviceType::gpu;
    case CL_DEVICE_TYPE_ACCELERATOR:
      return DeviceType::accelerator;
    case CL_DEVICE_TYPE_CPU:
      return DeviceType::cpu;
    default:
      return DeviceType::other;
  }
}

Device inspect(cl_device_id handle, std::size_t platform, const std::string& platform_name) {
  const std::vector<std::string> extensions = split(text_of(handle, CL_DEVICE_EXTENSIONS), ' ');
  const DeviceType type = type_of(handle);
  const std::string name = device_name(handle, extensions);
  const Address address = pci_address_of(handle, extensions);
  // Not every release of ROCm owns that an MI300A's memory is the host's.
  const bool unified = offered<cl_bool>(handle, CL_DEVICE_HOST_UNIFIED_MEMORY).value_or(0) != 0 ||
                       glob_matches("*MI300A*", name);
  return {
      .handle = handle,
      .platform = platform,
      .type = type,
      .name = name,
      .platform_name = platform_name,
      .driver = text_of(handle, CL_DRIVER_VERSION),
      .languages = languages_of(handle),
      .uuid = uuid_of(handle, extensions),
      .pci_address = address.text,
      .memory_bytes = required<cl_ulong>(handle, CL_DEVICE_GLOBAL_MEM_SIZE),
      .largest_allocation_bytes = required<cl_ulong>(handle, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
      .cache_bytes = required<cl_ulong>(handle, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE),
      .largest_group = required<std::array<size_t, 16>>(handle, CL_DEVICE_MAX_WORK_ITEM_SIZES)[0],
      .uses_host_memory = type == DeviceType::cpu || unified,
      .vendor = required<cl_uint>(handle, CL_DEVICE_VENDOR_ID),
      .lacks_pci_domain = address.lacks_domain};
}

void add_platform(Inventory& inventory, cl_platform_id platform, std::size_t number) {
  std::string name = std::to_string(number);
  std::vector<cl_device_id> handles;
  try {
    name = trim(OCL_TEXT(clGetPlatformInfo, platform, cl_platform_info{CL_PLATFORM_NAME}));
    cl_uint count = 0;
    heartbeat("clGetDeviceIDs");
    const cl_int status = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
    if (status != CL_DEVICE_NOT_FOUND) check(status, "clGetDeviceIDs");
    if (count == 0) {
      inventory.problems.push_back(
          {name, fmt::format("Platform {} has no device.", in_quotes(name)), false});
      return;
    }
    handles.resize(count);
    OCL_CALL(clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL, count, handles.data(), nullptr);
  } catch (const DeviceError& error) {
    inventory.problems.push_back(
        {name, fmt::format("Platform {} was left out: {}.", in_quotes(name), error.what())});
    return;
  }
  std::vector<Device> devices;
  for (cl_device_id handle : handles) {
    try {
      devices.push_back(inspect(handle, number, name));
    } catch (const DeviceError& error) {
      inventory.problems.push_back({name, fmt::format("A device of platform {} was left out: {}.",
                                                      in_quotes(name), error.what())});
    }
  }
  if (const std::string doubt = find_pci_domains(devices); !doubt.empty())
    inventory.problems.push_back({name, doubt});
  inventory.devices.insert(inventory.devices.end(), devices.begin(), devices.end());
}

}  // namespace

Inventory find_devices() {
  cl_uint count = 0;
  heartbeat("clGetPlatformIDs");
  const cl_int status = clGetPlatformIDs(0, nullptr, &count);
  if (status != no_platform) check(status, "clGetPlatformIDs");
  std::vector<cl_platform_id> platforms(count);
  if (count > 0) OCL_CALL(clGetPlatformIDs, count, platforms.data(), nullptr);

  Inventory inventory;
  for (std::size_t n = 0; n < platforms.size(); ++n) add_platform(inventory, platforms[n], n);
  if (inventory.devices.empty()) {
    std::vector<std::string> causes;
    for (const Problem& problem : inventory.problems) add_once(causes, problem.text);
    throw SharedError(fmt::format(
        "no OpenCL device on {}. {} Check that the driver is loaded, that /etc/OpenCL/vendors or "
        "OCL_ICD_VENDORS names it, and that the job was given a device.",
        host_name(), count == 0 ? "There is no platform." : join(causes, " ")));
  }
  inventory.devices = identify(std::move(inventory.devices));
  return inventory;
}

std::string describe(const Inventory& inventory) {
  const auto bytes = [](std::uint64_t n) { return format_quantity(static_cast<double>(n), "B"); };
  std::string text;
  for (std::size_t n = 0; n < inventory.devices.size(); ++n) {
    const Device& d = inventory.devices[n];
    const std::string same = d.same_as ? fmt::format(", the same as device {}", *d.same_as) : "";
    for (const std::string& line :
         {fmt::format("{}: {} ({}, id {}{})", n, d.name, type_name(d.type), d.id, same),
          fmt::format("   {}, driver {}, {}", d.platform_name, d.driver, d.languages),
          fmt::format("   memory {}, largest allocation {}, cache {}", bytes(d.memory_bytes),
                      bytes(d.largest_allocation_bytes), bytes(d.cache_bytes))}) {
      text += printable(line) + "\n";
    }
  }
  for (const Problem& problem : inventory.problems) text += wrap(problem.text);
  return text;
}

}  // namespace shakedown::ocl
