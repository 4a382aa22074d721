#include "mpi_pingpong/blame/suspects.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "common/arguments/units.hpp"
#include "common/base/text.hpp"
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
  return format_quantity(message_seconds, "s") + (plan.test == Test::pingpong ? "" : "/message");
}

std::string evidence(const Finding& finding, const std::string& name, const Plan& plan) {
  const char* how = finding.direction == Direction::sending     ? "sending to"
                    : finding.direction == Direction::receiving ? "receiving from"
                                                                : "with";
  const std::string what = finding.nodes.size() == 1
                               ? fmt::format("slow {} {} of {} comparable partners", how,
                                             finding.slow_partners, finding.partners)
                               : "slow while both ends are fine elsewhere";
  return fmt::format(
      "{}: {} against the fleet's {}; measured again alone, {} against {} for ordinary pairs ({})",
      what, quote(plan, finding.seconds), quote(plan, finding.fleet_seconds),
      quote(plan, finding.alone_seconds), quote(plan, finding.control_seconds), name);
}

// Collective: rank 0's pair.
Pair announce(mpi::World& world, Pair nodes) {
  world.wait_for_all();
  std::array both = {nodes.first, nodes.second};
  CALL_MPI_WITH(0, MPI_Bcast, both.data(), 2, MPI_INT, 0, MPI_COMM_WORLD);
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

void Suspects::investigate(const std::string& name, int rounds, RoundRunner& runner) {
  std::vector<Timing> timings = std::exchange(timings_, {});
  if (world_.nodes() < fewest_nodes_for_blame || rounds < fewest_rounds_for_blame) {
    ++cases_too_small_;
    return;
  }
  if (world_.rank() != 0) {
    for (Pair nodes; (nodes = announce(world_, {})) != no_more;) measure_alone(nodes, runner);
    return;
  }
  if (!timings.empty()) {  // There are none if every pair's data was wrong.
    const Plan& plan = runner.plan();
    const Inquiry inquiry = {world_.nodes(), tolerance(run_.settings()), plan.test == Test::stream,
                             accused_};
    const auto alone = [&](Pair nodes) { return measure_alone(announce(world_, nodes), runner); };
    record(find_blame(std::move(timings), inquiry, alone), name, plan);
  }
  announce(world_, no_more);
}

void Suspects::record(const Blame& blame, const std::string& name, const Plan& plan) {
  for (const Finding& finding : blame.findings) {
    accused_.insert(finding.nodes);
    std::vector<std::string> hosts;
    hosts.reserve(finding.nodes.size());
    for (const int node : finding.nodes) hosts.push_back(world_.host_of(leaders_[node]));
    run_.suspect({hosts.size() == 1 ? "node" : "link", hosts, evidence(finding, name, plan)});
  }
  ++cases_judged_;
  cleared_ += blame.cleared;
  untested_ += blame.untested;
  widest_bar_ = std::max(widest_bar_, blame.node_bar);
  if (const double gap = blame.far_seconds / blame.near_seconds; gap > widest_gap_) {
    widest_gap_ = gap;
    levels_ = fmt::format("{} and {} at {}", quote(plan, blame.near_seconds),
                          quote(plan, blame.far_seconds), name);
  }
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
  CALL_MPI(MPI_Reduce, &mine, &seconds, 1, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
  return seconds > 0 ? std::optional(seconds) : std::nullopt;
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
      "Blame: {} among {} nodes. To stand out, a node had to be {:.0f}% slower than the "
      "fleet{}.",
      counted(accused_.size(), "suspect"), world_.nodes(), 100 * (widest_bar_ - 1),
      cases_judged_ > 1 ? ", in the noisiest case" : "");
  if (cleared_ > 0) line += fmt::format(" Slow in the rounds but fine alone: {}.", cleared_);
  if (untested_ > 0) line += fmt::format(" Further slow pairs, not measured again: {}.", untested_);
  run_.remark(line);
  if (levels_.empty()) return;
  run_.remark(fmt::format(
      "Blame: the pairs fall on more than one level, such as {}. That was taken for the fabric's "
      "shape; if it should be flat, see --verbose.",
      levels_));
}

}  // namespace shakedown::pingpong
