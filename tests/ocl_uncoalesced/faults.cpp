// Makes OpenCL misbehave, or look like other hardware. Each fault has an environment variable.
#include <CL/cl.h>
#include <CL/cl_ext.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <string>
#include <vector>

#include "tests/support/interpose.hpp"

namespace {

bool set(const char* name) { return std::getenv(name) != nullptr; }

std::string text_of(const char* name) { return set(name) ? std::getenv(name) : ""; }

// Whether the variable is set to a part of the object's name.
template <class Object>
bool names(const char* variable, Object object, auto query, cl_uint name_key) {
  char name[256] = {};
  query(object, name_key, sizeof name, name, nullptr);
  return set(variable) && std::strstr(name, std::getenv(variable)) != nullptr;
}

bool is_reader(cl_kernel kernel) {
  char name[64] = {};
  clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, nullptr);
  return std::strncmp(name, "fill", 4) != 0;
}

cl_int answer(const auto& value, size_t room, void* into, size_t* size) {
  if (size != nullptr) *size = sizeof value;
  if (into != nullptr && room < sizeof value) return CL_INVALID_VALUE;
  if (into != nullptr) std::memcpy(into, &value, sizeof value);
  return CL_SUCCESS;
}

constexpr cl_device_info pci_bus_nv = 0x4008, pci_slot_nv = 0x4009, topology_amd = 0x4037;

cl_mem input = nullptr;

// The transfer whose number is in `variable` suffers SPOIL_HOW. `move(first, count, host)` does
// that part of the real transfer, and waits for it.
cl_int spoil(const char* variable, long number, bool upload, size_t bytes, char* host, auto move) {
  if (set("SHOW_BUFFERS")) std::fprintf(stderr, "transfer %p\n", static_cast<void*>(host));
  static std::vector<char> earlier;
  const long target = environment_number(variable, -9);
  const std::string how = number == target ? text_of("SPOIL_HOW") : "none";
  if (how == "short") return move(0, bytes - 1, host);
  if (how == "late-start") return move(1, bytes - 1, host + 1);
  if (how == "stale" && upload) return move(0, bytes, earlier.data());

  const auto flip = [&] { host[bytes / 2] = static_cast<char>(host[bytes / 2] ^ 1); };
  if (how == "flip" && upload) flip();
  const cl_int status = move(0, bytes, host);
  if (how == "flip") flip();
  if (how == "stale") std::memcpy(host, earlier.data(), bytes);
  if (number == target - (upload ? 2 : 1)) earlier.assign(host, host + bytes);
  return status;
}

bool drops(const char* variable, long number) {
  return number == environment_number(variable, -1) && text_of("SPOIL_HOW") == "drop";
}

// PoCL's devices go by the names that POCL_DEVICES has for them, as they did before its version 4.
cl_int device_info(cl_device_id device, cl_device_info what, size_t room, void* into,
                   size_t* size) {
  const auto query = NEXT(clGetDeviceInfo);
  char name[256] = {};
  if (what == CL_DEVICE_NAME) query(device, what, sizeof name, name, nullptr);
  const std::string text = name;
  if (!text.starts_with("cpu-")) return query(device, what, room, into, size);
  ((text.starts_with("cpu-minimal") ? "basic-" : "pthread-") + text).copy(name, sizeof name - 1);
  return answer(name, room, into, size);
}

}  // namespace

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room,
                      cl_device_id* devices, cl_uint* count) {
  if (names("EMPTY_PLATFORM", platform, clGetPlatformInfo, CL_PLATFORM_NAME)) {
    return CL_DEVICE_NOT_FOUND;
  }
  if (names("BROKEN_PLATFORM", platform, clGetPlatformInfo, CL_PLATFORM_NAME)) {
    return CL_OUT_OF_HOST_MEMORY;
  }
  return NEXT(clGetDeviceIDs)(platform, type, room, devices, count);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t room, void* into,
                       size_t* size) {
  if (names("SILENT_DEVICE", device, device_info, CL_DEVICE_NAME)) {
    return CL_INVALID_DEVICE;
  }
  if (what == CL_DEVICE_NAME && names("NAMELESS_DEVICE", device, device_info, CL_DEVICE_NAME)) {
    return answer('\0', room, into, size);
  }
  if (what == CL_DEVICE_TYPE && names("GPU", device, device_info, CL_DEVICE_NAME)) {
    return answer(cl_device_type{CL_DEVICE_TYPE_GPU}, room, into, size);
  }
  for (const auto& [key, variable] : {std::pair{CL_DEVICE_MAX_MEM_ALLOC_SIZE, "LARGEST_ALLOCATION"},
                                      {CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, "CACHE_BYTES"}}) {
    if (what == static_cast<cl_device_info>(key) && set(variable)) {
      return answer(static_cast<cl_ulong>(environment_number(variable, 0)), room, into, size);
    }
  }
  if (what == CL_DEVICE_EXTENSIONS && set("EXTENSION")) {
    char extension[64] = {};
    std::strncpy(extension, std::getenv("EXTENSION"), sizeof extension - 1);
    return answer(extension, room, into, size);
  }
  switch (what) {
    case CL_DEVICE_UUID_KHR:
      return answer(std::array<cl_uchar, CL_UUID_SIZE_KHR>{0xab, 1, 2, 3, 4, 5, 6, 7, 8, 9}, room,
                    into, size);
    case CL_DEVICE_PCI_BUS_INFO_KHR:
      return answer(cl_device_pci_bus_info_khr{1, 0xc1, 2, 3}, room, into, size);
    case pci_bus_nv:
      return answer(cl_uint{0x3b}, room, into, size);
    case pci_slot_nv:
      return answer(cl_uint{2 << 3 | 1}, room, into, size);
    case topology_amd:
      return answer(std::array<cl_uint, 6>{1, 0, 0, 0, 0, 0x0104d100}, room, into, size);
    default:
      return device_info(device, what, room, into, size);
  }
}

cl_context clCreateContext(const cl_context_properties* properties, cl_uint count,
                           const cl_device_id* devices,
                           void (*notify)(const char*, const void*, size_t, void*), void* data,
                           cl_int* status) {
  if (names("BROKEN_DEVICE", devices[0], clGetDeviceInfo, CL_DEVICE_NAME)) {
    *status = CL_DEVICE_NOT_AVAILABLE;
    return nullptr;
  }
  return NEXT(clCreateContext)(properties, count, devices, notify, data, status);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** sources,
                                     const size_t* lengths, cl_int* status) {
  std::string source = sources[0];
  if (const std::size_t at = source.find(text_of("REPLACE"));
      set("REPLACE") && at != std::string::npos) {
    source.replace(at, text_of("REPLACE").size(), text_of("WITH"));
  }
  const char* text = source.c_str();
  return NEXT(clCreateProgramWithSource)(context, count, &text, lengths, status);
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  if (index == 0) input = *static_cast<const cl_mem*>(value);
  return NEXT(clSetKernelArg)(kernel, index, size, value);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t* offset, const size_t* items, const size_t* group,
                              cl_uint waits, const cl_event* wait_list, cl_event* event) {
  static long reader_launches = 0, fill_launches = 0;
  const bool reader = is_reader(kernel);
  const bool drop = reader ? ++reader_launches == environment_number("DROP_LAUNCH", -1)
                           : ++fill_launches == environment_number("DROP_FILL", -1);
  if (drop) return clEnqueueMarkerWithWaitList(queue, 0, nullptr, event);
  if (reader && set("SHOW_INPUTS")) std::fprintf(stderr, "input %p\n", static_cast<void*>(input));
  if (reader && set("CORRUPT_FLOAT")) {
    const auto value = static_cast<float>(environment_number("CORRUPT_WITH", 0));
    const auto at = static_cast<size_t>(environment_number("CORRUPT_FLOAT", 0)) * sizeof value;
    clEnqueueWriteBuffer(queue, input, CL_TRUE, at, sizeof value, &value, 0, nullptr, nullptr);
  }
  if (reader && group != nullptr &&
      static_cast<long>(*group) > environment_number("LARGEST_GROUP", 1 << 30)) {
    return CL_INVALID_WORK_GROUP_SIZE;
  }
  return NEXT(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, items, group, waits,
                                      wait_list, event);
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info what, size_t room, void* into,
                                size_t* size) {
  if (what == CL_KERNEL_WORK_GROUP_SIZE && set("LARGEST_GROUP")) {
    return answer(static_cast<size_t>(environment_number("LARGEST_GROUP", 0)), room, into, size);
  }
  return NEXT(clGetKernelWorkGroupInfo)(kernel, device, what, room, into, size);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t size, void* into, cl_uint waits, const cl_event* wait_list,
                           cl_event* event) {
  static long reads = 0, downloads = 0;
  if (event != nullptr) {
    if (drops("SPOIL_DOWNLOAD", ++downloads))
      return clEnqueueMarkerWithWaitList(queue, 0, nullptr, event);
    return spoil("SPOIL_DOWNLOAD", downloads, false, size, static_cast<char*>(into),
                 [&](size_t first, size_t count, char* host) {
                   return NEXT(clEnqueueReadBuffer)(queue, buffer, CL_TRUE, first, count, host,
                                                    waits, wait_list, event);
                 });
  }
  if (++reads == environment_number("DROP_READ_BACK", -1)) return CL_SUCCESS;
  return NEXT(clEnqueueReadBuffer)(queue, buffer, blocking, offset, size, into, waits, wait_list,
                                   event);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool /*blocking*/,
                            size_t offset, size_t size, const void* from, cl_uint waits,
                            const cl_event* wait_list, cl_event* event) {
  static long uploads = 0;
  if (drops("SPOIL_UPLOAD", ++uploads))
    return clEnqueueMarkerWithWaitList(queue, 0, nullptr, event);
  return spoil("SPOIL_UPLOAD", uploads, true, size, static_cast<char*>(const_cast<void*>(from)),
               [&](size_t first, size_t count, char* host) {
                 return NEXT(clEnqueueWriteBuffer)(queue, buffer, CL_TRUE, offset + first, count,
                                                   host, waits, wait_list, event);
               });
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info what, size_t room, void* into,
                               size_t* size) {
  if (!set("EVENT_NANOSECONDS"))
    return NEXT(clGetEventProfilingInfo)(event, what, room, into, size);
  const long time =
      what == CL_PROFILING_COMMAND_END ? environment_number("EVENT_NANOSECONDS", 0) : 0;
  return answer(static_cast<cl_ulong>(time), room, into, size);
}
