#include "mpi_pingpong/suspects.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "common/arguments/units.hpp"
#include "common/timing/watchdog.hpp"
#include "mpi_pingpong/options.hpp"

namespace shakedown::pingpong {
namespace {

constexpr Pair no_more = {-1, -1};

std::optional<double> seconds_per_message(const Result& result) {
  if (const auto rate = result.figure("message_rate", "median")) return 1 / *rate;
  return result.figure("latency", "median");
}

// In the terms in which people quote that test and size.
std::string quote(const Plan& plan, double message_seconds) {
  if (plan.size >= 4096) {
    return format_quantity(static_cast<double>(plan.size) / message_seconds, "B/s");
  }
  return format_quantity(message_seconds, "s") + (plan.test == Test::pingpong ? "" : " a message");
}

// Collective: rank 0's pair.
Pair announce(mpi::World& world, Pair nodes) {
  world.wait_for_all();
  std::array both = {nodes.first, nodes.second};
  heartbeat("MPI_Bcast", 0);
  mpi::check(MPI_Bcast(both.data(), 2, MPI_INT, 0, MPI_COMM_WORLD), "MPI_Bcast");
  return {both[0], both[1]};
}

}  // namespace

std::vector<int> node_leaders(const mpi::World& world) {
  std::vector<int> leaders(world.nodes());
  for (int rank = world.ranks() - 1; rank >= 0; --rank) leaders[world.node_of(rank)] = rank;
  return leaders;
}

Suspects::Suspects(Run& run, mpi::World& world)
    : run_(run), world_(world), leaders_(node_leaders(world)) {}

void Suspects::add(const std::vector<Result>& results) {
  for (const Result& result : results) {
    const auto node = [&](const char* key) {
      return world_.node_of(static_cast<int>(result.subject.count(key)));
    };
    if (const auto seconds = seconds_per_message(result)) {
      timings_.push_back({{node("rank"), node("peer_rank")}, *seconds});
    }
  }
}

void Suspects::investigate(const std::string& name, const Plan& plan, int rounds,
                           RoundRunner& runner) {
  const std::vector<Timing> timings = std::exchange(timings_, {});
  if (world_.nodes() < fewest_nodes_for_blame || rounds < fewest_rounds_for_blame) {
    ++cases_too_small_;
    return;
  }
  if (world_.rank() != 0) {
    for (Pair nodes; (nodes = announce(world_, {})) != no_more;) measure_alone(nodes, runner);
    return;
  }
  const Blame blame =
      find_blame(timings, world_.nodes(), tolerance(run_.settings()),
                 [&](Pair nodes) { return measure_alone(announce(world_, nodes), runner); });
  announce(world_, no_more);
  for (const Finding& finding : blame.findings) accuse(finding, name, plan);
  cases_judged_ += timings.empty() ? 0 : 1;
  cleared_ += blame.cleared;
  untested_ += blame.untested;
  widest_bar_ = std::max(widest_bar_, blame.node_bar);
}

// A pair alone is another experiment than its case, so its figure is no result. Corrupt data is.
std::optional<double> Suspects::measure_alone(Pair nodes, RoundRunner& runner) {
  const std::optional<Result> result =
      runner.measure({{leaders_[nodes.first], leaders_[nodes.second]}});
  std::vector<Result> wrong;
  if (result && result->status == Status::wrong) wrong.push_back(*result);
  run_.report(wrong);

  const double mine = result ? seconds_per_message(*result).value_or(0) : 0;
  double seconds = 0;
  heartbeat("MPI_Reduce");
  mpi::check(MPI_Reduce(&mine, &seconds, 1, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD), "MPI_Reduce");
  return seconds > 0 ? std::optional(seconds) : std::nullopt;
}

void Suspects::accuse(const Finding& finding, const std::string& name, const Plan& plan) {
  std::vector<std::string> hosts;
  for (const int node : finding.nodes) {
    if (accused_.contains({node})) return;
    hosts.push_back(world_.host_of(leaders_[node]));
  }
  if (!accused_.insert(finding.nodes).second) return;
  const bool is_node = hosts.size() == 1;
  const std::string what = is_node ? fmt::format("slow with {} of {} comparable partners",
                                                 finding.slow_partners, finding.partners)
                                   : "slow while both ends are fine elsewhere";
  run_.suspect({is_node ? "node" : "link", hosts,
                fmt::format("{}: {} against the fleet's {}; measured again alone, {} against {} "
                            "for ordinary pairs ({})",
                            what, quote(plan, finding.seconds), quote(plan, finding.fleet_seconds),
                            quote(plan, finding.alone_seconds),
                            quote(plan, finding.control_seconds), name)});
}

void Suspects::remark() const {
  if (cases_too_small_ > 0) {
    const bool nodes = world_.nodes() < fewest_nodes_for_blame;
    run_.remark(fmt::format(
        "Blame: too few {0} to tell a slow node from a slow link; it takes {1} "
        "{0} or more.",
        nodes ? "nodes" : "rounds", nodes ? fewest_nodes_for_blame : fewest_rounds_for_blame));
  }
  if (cases_judged_ == 0) return;
  std::string line = fmt::format(
      "Blame: {} suspect{} among {} nodes. To stand out, a node had to be {:.0f}% slower than the "
      "fleet{}.",
      accused_.empty() ? "no" : std::to_string(accused_.size()), accused_.size() == 1 ? "" : "s",
      world_.nodes(), 100 * (widest_bar_ - 1), cases_judged_ > 1 ? ", in the noisiest case" : "");
  if (cleared_ > 0) line += fmt::format(" Slow in the rounds but fine alone: {}.", cleared_);
  if (untested_ > 0) line += fmt::format(" Further slow pairs, not measured again: {}.", untested_);
  run_.remark(line);
}

}  // namespace shakedown::pingpong
