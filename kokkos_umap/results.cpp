#include "kokkos_umap/results.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "common/arguments/units.hpp"
#include "common/base/error.hpp"
#include "common/base/hash.hpp"
#include "common/run/host.hpp"
#include "kokkos_umap/measurement.hpp"

namespace shakedown::umap {
namespace {

// Empty if every thread can have a CPU of its own.
std::string crowding(const DeviceFacts& device) {
  if (device.cpus == 0) return {};
  if (device.threads > device.cpus) {
    return fmt::format("{} threads share {} CPU(s)", device.threads, device.cpus);
  }
  const long node_cpus = sysconf(_SC_NPROCESSORS_ONLN), tasks = local_tasks();
  if (tasks * device.threads <= node_cpus) return {};
  return fmt::format("{} tasks of {} thread(s) share {} CPU(s)", tasks, device.threads, node_cpus);
}

Result unmeasured(const Case& c, const DeviceFacts& device) {
  Result result{.parameters = c, .subject = {{"host", host_name()}}};
  result.parameters.set("backend", device.backend).set("threads", device.threads);
  if (!device.name.empty()) {
    result.subject.set("device", device.name).set("device_id", device.pci_address);
  }
  if (device.unbound) result.labels.emplace_back("unbound");
  if (!crowding(device).empty()) result.labels.emplace_back("oversubscribed");
  return result;
}

void add_details(Result& result, const Experiment& experiment, const Measurement& measured) {
  const Shape& shape = measured.shape;
  const double keys = experiment.keys;
  result.details = {
      {"unique_keys", keys},        {"operations", experiment.timed_operations()},
      {"slots", shape.slots},       {"percent_full", 100 * keys / static_cast<double>(shape.slots)},
      {"table_bytes", shape.bytes}, {"bytes_per_key", static_cast<double>(shape.bytes) / keys}};
  if (experiment.operation == Operation::insert) {
    result.details.set("passes", measured.loading.passes)
        .set("failed_inserts", measured.loading.failed_inserts)
        .set("rehash_time", measured.loading.rehash_seconds);
  }
  for (std::size_t i = 0; i < histogram_names.size(); ++i) {
    result.detail_lists[histogram_names[i]] = shape.histograms[i];
  }
}

}  // namespace

void refuse_if_too_large(const std::vector<Case>& cases, const DeviceFacts& device) {
  if (!device.on_host && !device.free_bytes) return;
  const int sharers = device.on_host ? local_tasks() : 1;
  const std::uint64_t room = device.free_bytes.value_or(available_memory_bytes() / sharers);
  for (const Case& c : cases) {
    const std::uint64_t need = peak_bytes(experiment_of(c));
    if (need <= room) continue;
    throw SharedError(fmt::format(
        "--table {} --capacity {} --fill {} needs up to {} of memory, and {} has {} free{}",
        c.text("table"), format_count(c.count("capacity")), c.text("fill"),
        format_quantity(static_cast<double>(need), "B"), device.on_host ? host_name() : device.name,
        format_quantity(static_cast<double>(room), "B"),
        sharers > 1 ? fmt::format(" for each of its {} tasks", sharers) : ""));
  }
}

void warn_of_placement(Run& run, const DeviceFacts& device) {
  if (device.unbound) {
    run.warn("threads are not bound to cores; set OMP_PROC_BIND=spread and OMP_PLACES=threads");
  }
  if (const std::string crowd = crowding(device); !crowd.empty()) {
    run.warn(crowd + "; lower OMP_NUM_THREADS or ask for more cores");
  }
}

Result measure_case(const Case& c, const Settings& settings, const DeviceFacts& device) {
  const Experiment experiment = experiment_of(c);
  Result result = unmeasured(c, device);
  try {
    const Measurement measured =
        measure(experiment, settings.samples, mix(settings.seed, local_rank().value_or(0)));
    add_details(result, experiment, measured);
    if (measured.shape.bytes <= device.cache_bytes) result.labels.emplace_back("cache-sized");
    const std::uint32_t operations = experiment.timed_operations();
    result.verify({{"time_per_op", time_statistics(measured.seconds, operations)},
                   {"rate", rate_statistics(measured.seconds, operations, "1/s", operations)}});
  } catch (const WrongAnswer& answer) {
    result.wrong(answer.what());
  }
  return result;
}

}  // namespace shakedown::umap
