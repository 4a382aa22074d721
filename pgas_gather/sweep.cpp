#include "pgas_gather/sweep.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "common/arguments/units.hpp"
#include "common/base/hash.hpp"
#include "common/run/host.hpp"
#include "common/run/watchdog.hpp"
#include "pgas_gather/benchmark.hpp"
#include "pgas_gather/crossover.hpp"
#include "pgas_gather/memory.hpp"
#include "pgas_gather/overview.hpp"
#include "pgas_gather/results.hpp"

namespace shakedown::pgas {
namespace {

// With more ranks than cores, each remote call can cost a time slice.
constexpr std::uint64_t most_oversubscribed_calls = 8;

std::string bytes_text(double bytes) { return format_quantity(bytes, "B"); }

// How many of this node's ranks hold an indexed array, and how many an origin's buffer.
struct Tenants {
  double owners = 0, origins = 0, sharing_owners = 0;
};

Tenants count_tenants(const mpi::World& world, const mpi::Round& round) {
  Tenants tenants;
  const auto here = [&](int rank) { return world.shares_node({rank, world.rank()}); };
  for (const auto [origin, owner] : round) {
    if (here(origin)) ++tenants.origins;
    if (here(owner)) ++tenants.owners;
    if (here(owner) && here(origin)) ++tenants.sharing_owners;
  }
  return tenants;
}

std::string memory_problem(const Run& run, const mpi::World& world, const Traces& traces) {
  const auto available = static_cast<double>(available_memory_bytes());
  const auto shared = static_cast<double>(shared_memory_bytes());
  const double neighbours = world.ranks_on_node(world.node_of(world.rank()));
  const Tenants local{.owners = neighbours, .origins = neighbours};
  std::map<Pairing, Tenants> remote;
  for (const Case& c : run.cases()) {
    heartbeat();
    const Experiment experiment = make_experiment(c, traces);
    if (const Pairing pairing = experiment.pairing; !remote.contains(pairing)) {
      remote[pairing] = count_tenants(world, rank_pairs(pairing, world.ranks()));
    }
    const Tenants& tenants = experiment.remote ? remote[experiment.pairing] : local;
    const Footprint each = footprint(experiment);
    const double needed = tenants.owners * each.owner_bytes + tenants.origins * each.origin_bytes;
    const bool windowed = experiment.remote && experiment.method != Way::packed;
    const double in_windows =
        windowed ? tenants.sharing_owners *
                       static_cast<double>(Array::bytes_for(experiment.shape.extent))
                 : 0;
    if (needed <= available && in_windows <= shared) continue;
    const bool memory = needed > available;
    return fmt::format(
        "{} needs {} of {} for this node's ranks, and {} is available; ask for a smaller case, or "
        "start fewer ranks per node",
        run.schema().display(c), bytes_text(memory ? needed : in_windows),
        memory ? "memory" : "/dev/shm", bytes_text(memory ? available : shared));
  }
  return {};
}

// Whether some ranks have no partner, or this pair crosses the network while a node holds both
// origins and owners, so that its link has only some of its ranks' data in each direction.
bool has_idle_ranks(const mpi::World& world, Pairing pairing, mpi::Pair own) {
  const mpi::Round round = rank_pairs(pairing, world.ranks());
  std::set<int> origins;
  for (const mpi::Pair pair : round) origins.insert(world.node_of(pair.first));
  const auto is_mixed = [&](mpi::Pair pair) {
    return origins.contains(world.node_of(pair.second));
  };
  return world.ranks() % 2 != 0 ||
         (!world.shares_node(own) && std::ranges::any_of(round, is_mixed));
}

// This rank's result, if it is an origin.
std::vector<Result> run_case(const Case& c, const Experiment& experiment, const Settings& settings,
                             mpi::World& world, const Channel* channel, std::uint64_t key) {
  Schedule schedule{settings.samples, read_budget(settings).calls(experiment.shape.payload_bytes()),
                    settings.seed, key};
  if (experiment.remote && world.oversubscribed()) {
    schedule.calls = std::min(schedule.calls, most_oversubscribed_calls);
  }
  const Measurement measurement = measure(world, channel, experiment, schedule);
  const mpi::Pair pair =
      channel != nullptr ? channel->pair() : mpi::Pair{world.rank(), world.rank()};
  if (world.rank() != pair.first) return {};
  Result result = world.blank_result(c, pair);
  if (!takes_part(channel, experiment)) {
    return {result.skip("method=shared needs both ranks of a pair on one node")};
  }
  result.labels = budget_labels(read_budget(settings));
  if (experiment.remote && has_idle_ranks(world, experiment.pairing, pair))
    result.labels.emplace_back("idle-ranks");
  return {conclude(result, experiment, schedule, measurement)};
}

}  // namespace

void sweep(Run& run, mpi::World& world, const Traces& traces) {
  world.refuse_if_any(memory_problem(run, world, traces));

  std::map<Pairing, Channel> channels;
  Crossovers crossovers(run.schema());
  Overview overview(run.schema());
  std::uint64_t key = run.settings().seed;
  for (const Case& c : run.cases()) {
    run.begin(c);
    key = mix(key);
    const Experiment experiment = make_experiment(c, traces);
    if (experiment.remote && world.ranks() < 2) {
      const char* reason = "target=remote needs two or more ranks, as in mpiexec -n 2 pgas_gather";
      std::vector<Result> skipped;
      if (world.rank() == 0) skipped.push_back(world.blank_result(c, {0, 0}).skip(reason));
      run.report(skipped);
      continue;
    }
    const Channel* channel = nullptr;
    if (const Pairing pairing = experiment.pairing; experiment.remote) {
      const auto [entry, fresh] =
          channels.try_emplace(pairing, world, rank_pairs(pairing, world.ranks()));
      channel = &entry->second;
      if (const int last = world.ranks() - 1; fresh && last % 2 == 0) {
        run.remark(fmt::format("pairing={}: rank {} on {} sits out, as the number of ranks is odd.",
                               pairing_name(pairing), last, world.host_of(last)));
      }
    }
    const std::vector<Result> results =
        run.report(run_case(c, experiment, run.settings(), world, channel, key));
    crossovers.add(results);
    overview.add(results);
  }
  for (const std::string& line : crossovers.remarks()) run.remark(line);
  for (const std::string& line : overview.remarks()) run.remark(line);
}

}  // namespace shakedown::pgas
