#include "pgas_gather/results.hpp"

#include "common/arguments/units.hpp"
#include "common/timing/clock.hpp"

namespace shakedown::pgas {
namespace {

// The mean is OSU's: the samples' time over their calls. The rest describe single calls, though a
// sample's average shows that some call was at least that quick, and another that slow.
Statistics latency_of(const Measurement& measurement, std::uint64_t calls) {
  static const double tick = clock_resolution_seconds();
  std::vector<double> seconds = measurement.call_seconds;
  for (double& one : seconds) one = std::max(one, tick);
  const Statistics single = time_statistics(std::move(seconds));
  Statistics latency = time_statistics(measurement.seconds, calls);
  latency.median = single.median;
  latency.best = std::min(latency.best, single.best);
  latency.worst = std::max(latency.worst, single.worst);
  if (latency.p95) latency.p95 = single.p95;
  if (latency.p99) latency.p99 = single.p99;
  return latency;
}

}  // namespace

Result& conclude(Result& result, const Experiment& experiment, const Schedule& schedule,
                 const Measurement& measurement) {
  static const double clock_seconds = std::max(clock_cost_seconds(), clock_resolution_seconds());
  const Shape& shape = experiment.shape;
  result.details = {{"payload_bytes", shape.payload_bytes()},
                    {"array_bytes", shape.extent * sizeof(double)},
                    {"overlaps", measurement.overlaps}};
  if (!measurement.origin_loop.empty()) result.details.set("loop", measurement.origin_loop);
  if (!measurement.owner_loop.empty()) result.details.set("owner_loop", measurement.owner_loop);
  if (!measurement.damage.empty()) return result.wrong(measurement.damage);

  if (measurement.fits_cache) result.labels.emplace_back("cache-sized");
  // The clock's cost only adds to a single call's time, but its step may take from it.
  if (clock_seconds > 0.2 * median(measurement.seconds) ||
      (experiment.has_latency() &&
       clock_resolution_seconds() > 0.2 * median(measurement.call_seconds)))
    result.labels.emplace_back("clock-bound");
  const double bytes =
      static_cast<double>(shape.payload_bytes()) * static_cast<double>(schedule.calls);
  std::map<std::string, Statistics> metrics = {
      {"bandwidth", rate_statistics(measurement.seconds, bytes, "B/s", schedule.calls)}};
  if (experiment.has_latency()) {
    metrics["latency"] = latency_of(measurement, schedule.calls);
    result.details.set("single_calls", measurement.call_seconds.size());
  }
  return result.verify(std::move(metrics));
}

std::vector<std::string> budget_labels(const Budget& budget) {
  std::vector<std::string> labels;
  if (budget.most_calls != usual_budget.most_calls)
    labels.push_back("max-iterations=" + format_count(budget.most_calls));
  if (budget.most_bytes != usual_budget.most_bytes)
    labels.push_back("max-mb=" + format_bytes(budget.most_bytes));
  return labels;
}

}  // namespace shakedown::pgas
