#include "ocl_uncoalesced/footprint.hpp"

#include <fmt/core.h>

#include "common/arguments/units.hpp"
#include "common/run/host.hpp"
#include "ocl_uncoalesced/benchmark.hpp"
#include "ocl_uncoalesced/kernels/tuner.hpp"
#include "ocl_uncoalesced/verify.hpp"

namespace shakedown::ocl {
namespace {

// Upper bounds on what measure() allocates.
struct Footprint {
  std::uint64_t largest_buffer_bytes, device_bytes, host_bytes;
};

Footprint footprint(const Access& access) {
  const std::uint64_t output_bytes = (access.work_items() + largest_tuned_group) * sizeof(float);
  return {.largest_buffer_bytes = access.reads > 1 ? access.bytes() : output_bytes,
          .device_bytes = access.bytes() + most_launches(access) * output_bytes,
          .host_bytes = output_bytes + floats_per_read_back * sizeof(float)};
}

}  // namespace

std::string why_too_large(const Experiment& experiment, const Device& device, int tasks) {
  const auto over = [](const char* what, std::uint64_t bytes, const char* room,
                       std::uint64_t most) {
    return fmt::format("{} {}, and {} {}; lower --size", what,
                       format_quantity(static_cast<double>(bytes), "B"), room,
                       format_quantity(static_cast<double>(most), "B"));
  };
  const Footprint needs = footprint(access_of(experiment));
  if (needs.largest_buffer_bytes > device.largest_allocation_bytes) {
    return over("a buffer takes", needs.largest_buffer_bytes, "the device's largest allocation is",
                device.largest_allocation_bytes);
  }
  if (needs.device_bytes > device.memory_bytes) {
    return over("the buffers take", needs.device_bytes, "the device has", device.memory_bytes);
  }
  const std::uint64_t host = needs.host_bytes + (device.uses_host_memory ? needs.device_bytes : 0);
  const std::uint64_t room = available_memory_bytes() / static_cast<std::uint64_t>(tasks);
  return host > room ? over("the case takes host memory of", host, "this task has", room) : "";
}

}  // namespace shakedown::ocl
