#include "pgas_gather/sweep.hpp"

#include <fmt/core.h>

#include <map>

#include "common/arguments/units.hpp"
#include "common/base/hash.hpp"
#include "common/run/host.hpp"
#include "common/run/watchdog.hpp"
#include "common/timing/clock.hpp"
#include "pgas_gather/benchmark.hpp"
#include "pgas_gather/crossover.hpp"
#include "pgas_gather/memory.hpp"
#include "pgas_gather/options.hpp"

namespace shakedown::pgas {
namespace {

// With more ranks than cores, each remote call can cost a time slice.
constexpr std::uint64_t most_oversubscribed_calls = 8;

std::string bytes_text(double bytes) { return format_quantity(bytes, "B"); }

// How many of this node's ranks hold an indexed array, and how many an origin's buffer.
struct Tenants {
  double owners = 0, origins = 0, sharing_owners = 0;
};

Tenants count_tenants(const mpi::World& world, const std::string& pairing) {
  Tenants tenants;
  const auto here = [&](int rank) { return world.node_of(rank) == world.node_of(world.rank()); };
  for (int rank = 0; rank < world.ranks(); ++rank) {
    if (!here(rank)) continue;
    const Roles roles =
        pairing.empty() ? Roles{rank, rank} : roles_of(rank, world.ranks(), pairing);
    if (rank == roles.origin) ++tenants.origins;
    if (rank == roles.owner) ++tenants.owners;
    if (rank == roles.owner && here(roles.origin)) ++tenants.sharing_owners;
  }
  return tenants;
}

std::string memory_problem(const Run& run, const mpi::World& world, const Schema& schema) {
  const auto available = static_cast<double>(available_memory_bytes());
  const auto shared = static_cast<double>(shared_memory_bytes());
  std::map<std::string, Tenants> by_pairing;
  for (const char* pairing : {"", "halves", "neighbors"}) {
    by_pairing[pairing] = count_tenants(world, pairing);
  }
  for (const Case& c : run.cases()) {
    heartbeat();
    if (!is_supported(c)) continue;
    const Experiment experiment = make_experiment(c);
    const Tenants& tenants = by_pairing[experiment.remote() ? c.text("pairing") : ""];
    const Footprint each = footprint(experiment);
    const double needed = tenants.owners * each.owner_bytes + tenants.origins * each.origin_bytes;
    const bool windowed = experiment.remote() && experiment.method != "packed";
    const double in_windows =
        windowed ? tenants.sharing_owners *
                       static_cast<double>(Array::bytes_for(experiment.shape.extent))
                 : 0;
    if (needed <= available && in_windows <= shared) continue;
    const bool memory = needed > available;
    return fmt::format(
        "{} needs {} of {} for this node's ranks, and {} is available; ask for a smaller case, or "
        "start fewer ranks per node",
        schema.display(c), bytes_text(memory ? needed : in_windows), memory ? "memory" : "/dev/shm",
        bytes_text(memory ? available : shared));
  }
  return {};
}

// Why nobody can run the case, if so.
std::string obstacle(const Case& c, const mpi::World& world) {
  if (!is_supported(c)) {
    return fmt::format("Spatter's kernel {} is not implemented; only Gather and Scatter are",
                       c.text("op"));
  }
  if (c.has("pairing") && world.ranks() < 2) {
    return "target=remote needs two or more ranks, as in mpiexec -n 2 pgas_gather";
  }
  return {};
}

Result blank_result(const Case& c, const mpi::World& world, const Pair* pair) {
  const int rank = world.rank();
  Result result{.parameters = c, .subject = {{"host", world.host_of(rank)}, {"rank", rank}}};
  if (pair != nullptr) {
    result.subject = world.pair_subject(rank, pair->partner());
    result.parameters.set("link", world.link(rank, pair->partner()));
  }
  result.parameters.set("ranks", world.ranks()).set("nodes", world.nodes());
  return result;
}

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
  if (clock_seconds > 0.2 * median(measurement.seconds)) result.labels.emplace_back("clock-bound");
  const double bytes =
      static_cast<double>(shape.payload_bytes()) * static_cast<double>(schedule.calls);
  return result.verify(
      {{"bandwidth", rate_statistics(measurement.seconds, bytes, "B/s", schedule.calls)}});
}

// This rank's result, if it is an origin.
std::vector<Result> run_case(const Case& c, const Settings& settings, mpi::World& world,
                             const Pair* pair, std::uint64_t key) {
  const Experiment experiment = make_experiment(c);
  Schedule schedule{settings.samples, read_budget(settings).calls(experiment.shape.payload_bytes()),
                    settings.seed, key};
  if (experiment.remote() && world.oversubscribed()) {
    schedule.calls = std::min(schedule.calls, most_oversubscribed_calls);
  }
  const bool is_origin = pair == nullptr || pair->is_origin();
  if (pair != nullptr &&
      (pair->sits_out() || (experiment.method == "shared" && !pair->shares_memory()))) {
    sit_out(world, schedule);
    if (!is_origin) return {};
    return {
        blank_result(c, world, pair).skip("method=shared needs both ranks of a pair on one node")};
  }
  const Measurement measurement = measure(world, pair, experiment, schedule);
  if (!is_origin) return {};
  Result result = blank_result(c, world, pair);
  return {conclude(result, experiment, schedule, measurement)};
}

}  // namespace

void sweep(Run& run, mpi::World& world) {
  const Schema& schema = run.schema();
  world.refuse_if_any(memory_problem(run, world, schema));

  std::map<std::string, Pair> pairs;
  Crossovers crossovers(schema);
  std::uint64_t key = run.settings().seed;
  for (const Case& c : run.cases()) {
    run.begin(c);
    key = mix(key);
    if (const std::string reason = obstacle(c, world); !reason.empty()) {
      std::vector<Result> skipped;
      if (world.rank() == 0) skipped.push_back(blank_result(c, world, nullptr).skip(reason));
      run.report(skipped);
      continue;
    }
    const Pair* pair = nullptr;
    if (c.has("pairing")) {
      const auto [entry, fresh] = pairs.try_emplace(c.text("pairing"), world, c.text("pairing"));
      pair = &entry->second;
      if (const int last = world.ranks() - 1; fresh && last % 2 == 0) {
        run.remark(fmt::format("pairing={}: rank {} on {} sits out, as the number of ranks is odd.",
                               entry->first, last, world.host_of(last)));
      }
    }
    crossovers.add(run.report(run_case(c, run.settings(), world, pair, key)));
  }
  for (const std::string& line : crossovers.remarks()) run.remark(line);
}

}  // namespace shakedown::pgas
