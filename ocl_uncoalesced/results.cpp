#include "ocl_uncoalesced/results.hpp"

#include <fmt/core.h>

#include "common/arguments/units.hpp"
#include "common/run/host.hpp"
#include "common/timing/statistics.hpp"

namespace shakedown::ocl {

Result blank_result(Case c, const Device& device) {
  return {.parameters = c.set("device_type", type_name(device.type)),
          .subject = {{"host", host_name()}, {"device", device.name}, {"device_id", device.id}},
          .details = {{"platform", device.platform_name},
                      {"driver", device.driver},
                      {"cache_bytes", device.cache_bytes}}};
}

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

std::vector<Fields> devices_seen(const Inventory& inventory, const Choice& choice) {
  const auto described = [](const Result& blank) {
    return merged(blank.subject, blank.parameters);
  };
  std::vector<Fields> seen;
  for (std::size_t number = 0; number < inventory.devices.size(); ++number) {
    const Device& device = inventory.devices[number];
    if (device.same_as) continue;
    Fields& fields = seen.emplace_back(described(blank_result({}, device)));
    if (const int cards = device.type == DeviceType::cpu ? 0 : cards_on_node(device.pci_address))
      fields.set("on_node", cards);
    if (choice.tasks.contains(number)) fields.set("task", choice.tasks.at(number));
  }
  for (const Result& blank : hidden_devices({}, inventory.problems))
    seen.push_back(described(blank));
  return seen;
}

bool timers_disagree(const Measurement& measured) {
  // The wall clock's interval holds the events', and little else unless the kernel is very short.
  const double ratio = median(measured.event_seconds) / median(measured.wall_seconds);
  return ratio > 1.02 || ratio < 0.85;
}

void add_measurement(Result& result, const Measurement& measured, const Device& device) {
  const Access& access = measured.access;
  const auto bytes = static_cast<double>(access.bytes() * measured.launches);
  result.verify(
      {{"bandwidth", rate_statistics(measured.event_seconds, bytes, "B/s", measured.launches)},
       {"wall_bandwidth",
        rate_statistics(measured.wall_seconds, bytes, "B/s", measured.launches)}});
  result.details.set("bytes_read", access.bytes()).set("work_items", access.work_items());
  if (cache_sized(device, access.bytes())) result.labels.emplace_back("cache-sized");
  if (timers_disagree(measured)) result.labels.emplace_back("timers-disagree");
  if (access.order != Order::tuned) return;

  result.details.set("vector_width", access.tuning.width)
      .set("order", access.tuning.order_name(access.reads))
      .set("work_group_size", access.tuning.group_size)
      .set("pages", asks_for_huge_pages(device, access) ? "huge" : "driver");
}

std::string describe_tuning(const Experiment& experiment, const Measurement& measured,
                            const Device& device) {
  const Tuning& tuning = measured.access.tuning;
  return fmt::format("tuned on {} ({}, {} reads, {}): width {}, {}, groups of {}{}", device.id,
                     format_bytes(experiment.size_bytes), experiment.reads,
                     name_of(dialects, experiment.dialect), tuning.width,
                     tuning.order_name(experiment.reads), tuning.group_size,
                     asks_for_huge_pages(device, measured.access) ? ", huge pages" : "");
}

void show_share_of_best(Section& section, const std::vector<std::string>& keys) {
  std::map<std::string, double> best;
  for (const Cell& cell : section.cells) {
    double& most = best[cell.key.only(keys).str()];
    most = std::max(most, cell.figures.back().value_or(0));
  }
  for (Cell& cell : section.cells) {
    std::optional<double>& rate = cell.figures.back();
    if (rate) rate = 100 * (*rate / best[cell.key.only(keys).str()]);
  }
}

}  // namespace shakedown::ocl
