#include "kokkos_umap/results.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "common/run/host.hpp"
#include "common/timing/clock.hpp"
#include "common/timing/statistics.hpp"
#include "kokkos_umap/caches.hpp"

namespace shakedown::umap {
namespace {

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

std::string crowding(const DeviceFacts& device) {
  const char* cure = "; lower OMP_NUM_THREADS or ask for more cores";
  if (device.cpus == 0) return {};
  if (device.threads > device.cpus) {
    return fmt::format("{} threads share {} CPU(s){}", device.threads, device.cpus, cure);
  }
  const long node_cpus = sysconf(_SC_NPROCESSORS_ONLN), tasks = local_tasks();
  if (tasks * device.threads > node_cpus) {
    return fmt::format("{} tasks of {} thread(s) share {} CPU(s){}", tasks, device.threads,
                       node_cpus, cure);
  }
  // OpenMP binds each task's threads alike, and knows nothing of the other tasks.
  if (device.unbound || tasks * device.task_cpus <= node_cpus) return {};
  return fmt::format(
      "the launcher left {} tasks on the same CPUs, so their threads are bound to the same ones; "
      "have it bind them, as with srun --cpus-per-task or mpiexec -bind-to",
      tasks);
}

Result blank_result(const Case& c, const DeviceFacts& device) {
  Result result{.parameters = c, .subject = {{"host", host_name()}}};
  result.parameters.set("backend", device.backend).set("threads", device.threads);
  if (device.gpu) {
    result.subject.set("device", device.gpu->name).set("device_id", device_id(*device.gpu));
  }
  if (device.deal.sharers > 1) result.labels.emplace_back("shared-device");
  if (device.unbound) result.labels.emplace_back("unbound");
  if (!crowding(device).empty()) result.labels.emplace_back("oversubscribed");
  return result;
}

std::vector<Fields> devices_seen(const DeviceFacts& device) {
  const Result blank = blank_result({}, device);
  std::vector<Fields> seen;
  for (const Gpu& gpu : device.visible) {
    const auto number = static_cast<int>(seen.size());
    Fields& fields = seen.emplace_back(merged(blank.subject, blank.parameters));
    fields.set("device", gpu.name).set("device_id", device_id(gpu));
    if (const int cards = cards_on_node(gpu.pci_address)) fields.set("on_node", cards);
    if (number < device.deal.dealt) fields.set("task", number);
  }
  return seen;
}

void add_measurement(Result& result, const Experiment& experiment, const Measurement& measured,
                     const DeviceFacts& device) {
  add_details(result, experiment, measured);
  if (!device.cpu_list.empty()) result.details.set("cpu_list", device.cpu_list);
  if (is_cache_sized(experiment, measured.shape.bytes, device)) {
    result.labels.emplace_back("cache-sized");
  }
  if (clock_resolution_seconds() > 0.02 * median(measured.seconds))
    result.labels.emplace_back("clock-bound");
  const std::uint32_t operations = experiment.timed_operations();
  result.verify({{"time_per_op", time_statistics(measured.seconds, operations)},
                 {"rate", rate_statistics(measured.seconds, operations, "1/s", operations)}});
}

}  // namespace shakedown::umap
