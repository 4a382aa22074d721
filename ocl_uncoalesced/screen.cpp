#include "ocl_uncoalesced/screen.hpp"

#include <fmt/core.h>

#include "common/arguments/units.hpp"
#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "common/run/host.hpp"
#include "common/run/output.hpp"
#include "ocl_uncoalesced/benchmark.hpp"
#include "ocl_uncoalesced/opencl/platforms.hpp"
#include "ocl_uncoalesced/options.hpp"

namespace shakedown::ocl {
namespace {

// Empty if the case fits. The node's memory is split evenly between its tasks.
std::string why_too_large(const Access& access, const Device& device, int tasks) {
  const auto over = [](const char* what, std::uint64_t bytes, const char* room,
                       std::uint64_t most) {
    return fmt::format("{} {}, and {} {}; lower --size", what,
                       format_quantity(static_cast<double>(bytes), "B"), room,
                       format_quantity(static_cast<double>(most), "B"));
  };
  const Footprint needs = footprint(access);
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

void record(Run& run, Result& result, const Timings& timings, const Device& device) {
  const Access& access = timings.access;
  const auto bytes = static_cast<double>(access.bytes() * timings.launches);
  result.verify(
      {{"bandwidth", rate_statistics(timings.event_seconds, bytes, "B/s", timings.launches)},
       {"wall_bandwidth", rate_statistics(timings.wall_seconds, bytes, "B/s", timings.launches)}});
  result.details.set("bytes_read", access.bytes()).set("work_items", access.work_items());
  if (cache_sized(device, access.bytes())) result.labels.emplace_back("cache-sized");
  if (timers_disagree(timings)) result.labels.emplace_back("timers-disagree");
  if (access.order != Order::tuned) return;

  const Tuning& tuning = access.tuning;
  const std::string order = tuning.order_name(access.reads);
  const bool huge = asks_for_huge_pages(device, access);
  result.details.set("vector_width", tuning.width)
      .set("order", order)
      .set("work_group_size", tuning.group_size)
      .set("pages", huge ? "huge" : "driver");
  run.remark(fmt::format("tuned on {} ({}, {} reads, {}): width {}, {}, groups of {}{}", device.id,
                         format_bytes(result.parameters.count("size")), access.reads,
                         result.parameters.text("build"), tuning.width, order, tuning.group_size,
                         huge ? ", huge pages" : ""));
}

// Gives the result its status, unless the device fails.
void attempt(Run& run, Result& result, const Device& device, int tasks) {
  const Access access = access_of(result.parameters, run.settings().seed);
  if (const std::string why = why_too_large(access, device, tasks); !why.empty()) {
    result.skip(fmt::format("on {}, {}", device.id, why));
    return;
  }
  try {
    const Build build = build_of(result.parameters);
    record(run, result, measure(device, access, build, run.settings().samples), device);
  } catch (const WrongSum& wrong) {
    result.wrong(wrong.what());
  } catch (const BuildRefused& refusal) {
    result.skip(fmt::format("on {}, {}", device.id, refusal.what()));
    result.details.set("build_log", refusal.log);
    std::string text = "ocl_uncoalesced: " + printable(result.reason) + "; its log follows\n";
    for (const std::string& line : split(refusal.log, '\n')) text += "  " + printable(line) + '\n';
    tell(text);
  }
}

Result blank_result(Case c, const Device& device) {
  return {.parameters = c.set("device_type", type_name(device.type)),
          .subject = {{"host", host_name()}, {"device", device.name}, {"device_id", device.id}},
          .details = {{"platform", device.platform_name},
                      {"driver", device.driver},
                      {"cache_bytes", device.cache_bytes}}};
}

// Without these, a clause could pass on the CPU of a node whose GPU does not answer.
std::vector<Result> hidden_devices(const Case& c, const std::vector<Problem>& problems) {
  std::vector<Result> results;
  for (const Problem& problem : problems) {
    if (!problem.hides_devices) continue;
    const Device unknown{.name = problem.platform_name,
                         .platform_name = problem.platform_name,
                         .id = fmt::format("unknown#{}", results.size())};
    results.push_back(blank_result(c, unknown).skip(problem.text));
  }
  return results;
}

}  // namespace

void screen_devices(Run& run) {
  const Inventory inventory = find_devices();
  const LocalTasks tasks = tasks_on_this_node();
  const Choice choice = choose_devices(inventory.devices, device_request(run.settings()), tasks);
  const auto notice = [&](const std::string& text) {
    run.warn(text);
    run.remark(text);
  };
  for (const Problem& problem : inventory.problems) notice(problem.text);
  if (!choice.remark.empty()) notice(choice.remark);

  std::vector<std::string> failures;
  for (const Case& c : run.cases()) {
    for (const std::size_t number : choice.numbers) {
      const Device& device = inventory.devices[number];
      run.begin(Case(c).set("device_id", device.id));
      Result result = blank_result(c, device);
      if (choice.shared) result.labels.emplace_back("shared-device");
      try {
        attempt(run, result, device, tasks.count);
      } catch (const DeviceError& error) {
        result.skip(fmt::format("on {}, {}", device.id, error.what()));
        add_once(failures, fmt::format("device {} ({}) failed: {}", number,
                                       describe_subject(result.subject), error.what()));
      }
      run.report({result});
    }
    if (!choice.by_number) run.report(hidden_devices(c, inventory.problems));
  }
  if (!failures.empty()) throw SharedError(join(failures, "\n"));
}

}  // namespace shakedown::ocl
