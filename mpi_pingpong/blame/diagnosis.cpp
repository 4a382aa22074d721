#include "mpi_pingpong/blame/diagnosis.hpp"

#include <cmath>
#include <map>
#include <tuple>

#include "common/base/text.hpp"
#include "mpi_pingpong/blame/blame.hpp"
#include "mpi_pingpong/blame/uplinks.hpp"
#include "mpi_pingpong/schedule.hpp"

namespace shakedown::pingpong {
namespace {

constexpr int near_partners = 3;

// A pair that met twice is one witness, not two. Its slower time is kept, for the retest to judge.
void drop_repeats(std::vector<Timing>& timings) {
  const auto path = [](const Timing& t) {
    return std::tuple(std::min(t.nodes.first, t.nodes.second),
                      std::max(t.nodes.first, t.nodes.second), t.rail);
  };
  std::ranges::sort(timings, {}, [&](const Timing& t) { return std::pair(path(t), -t.seconds); });
  const auto same = [&](const Timing& a, const Timing& b) { return path(a) == path(b); };
  timings.erase(std::unique(timings.begin(), timings.end(), same), timings.end());
}

// Far pairs that share a narrow uplink hide a slow node, so each node needs a few on its own leaf.
void add_near_pairs(std::vector<Timing>& timings, const Inquiry& inquiry, const Measure& measure) {
  const Topology& topology = *inquiry.topology;
  std::vector<std::set<int>> partners(inquiry.nodes);
  for (const auto& [nodes, seconds, rail] : timings) {
    if (topology.leaf_of(nodes.first) != topology.leaf_of(nodes.second)) continue;
    partners[nodes.first].insert(nodes.second);
    partners[nodes.second].insert(nodes.first);
  }
  const NearSchedule schedule(topology, 1);
  for (int number = 0; number < near_partners; ++number) {
    Round round = schedule.round(number);
    std::erase_if(round, [&](Pair pair) {
      const auto fewest =
          std::min(std::ssize(partners[pair.first]), std::ssize(partners[pair.second]));
      return fewest >= near_partners || partners[pair.first].contains(pair.second);
    });
    if (round.empty()) continue;
    const std::vector<Timing> more = measure(round);
    timings.insert(timings.end(), more.begin(), more.end());
  }
}

Inquiry with_known(Inquiry inquiry, std::optional<int> rail, const std::vector<Finding>& findings) {
  for (const Finding& finding : findings) {
    if (finding.rail && finding.rail != rail) continue;
    if (finding.switches.empty() || finding.nodes.size() == 1) inquiry.known.insert(finding.nodes);
    inquiry.slow_switches.insert(finding.switches.begin(), finding.switches.end());
  }
  return inquiry;
}

// The leaves that a link ends on, and the switches above whose uplinks it crosses.
std::vector<int> switches_behind(const Topology& topology, const Finding& link) {
  std::vector<int> switches = topology.uplinks({link.nodes[0], link.nodes[1]});
  add_once(switches, topology.leaf_of(link.nodes[0]));
  return switches;
}

// Whether, of `all` unrelated links, `some` might cross one switch of this size once in 100 times.
bool could_be_chance(const Topology& topology, int number, double some, double all) {
  const double share = static_cast<double>(topology[number].nodes.size()) /
                       static_cast<double>(topology[topology.top()].nodes.size());
  const double log_ways =
      std::lgamma(all + 1) - std::lgamma(some + 1) - std::lgamma(all - some + 1);
  return some < 3 || log_ways + some * std::log(2 * share) - std::log(share) > std::log(0.01);
}

// One bad cable among a switch's several uplinks slows only the pairs that are routed over it.
void explain_links(const Topology& topology, std::vector<Finding>& findings) {
  for (;;) {
    std::map<int, std::vector<std::size_t>> links;  // by switch
    for (std::size_t i = 0; i < findings.size(); ++i) {
      if (!findings[i].is_link()) continue;
      for (const int number : switches_behind(topology, findings[i])) links[number].push_back(i);
    }
    const auto all = static_cast<double>(std::ranges::count_if(findings, &Finding::is_link));
    std::erase_if(links, [&](const auto& entry) {
      return could_be_chance(topology, entry.first, static_cast<double>(entry.second.size()), all);
    });
    const auto most =
        std::ranges::max_element(links, {}, [](const auto& entry) { return entry.second.size(); });
    if (most == links.end()) return;
    Finding merged = findings[most->second.front()];
    merged.nodes.clear();
    merged.direction = Direction::both;
    merged.links = static_cast<int>(most->second.size());
    for (const auto& [number, own] : links) {
      if (own == most->second && topology[number].level == topology[most->first].level)
        merged.switches.push_back(number);
    }
    for (auto i = most->second.rbegin(); i != most->second.rend(); ++i)
      findings.erase(findings.begin() + static_cast<std::ptrdiff_t>(*i));
    findings.push_back(std::move(merged));
  }
}

// Two nodes that each have a slow rail can be slow together on most of them.
void drop_links_of_slow_rails(std::vector<Finding>& findings) {
  std::set<int> nodes;
  for (const Finding& finding : findings) {
    if (finding.rail && finding.nodes.size() == 1) nodes.insert(finding.nodes[0]);
  }
  std::erase_if(findings, [&](const Finding& finding) {
    return finding.is_link() && !finding.rail && nodes.contains(finding.nodes[0]) &&
           nodes.contains(finding.nodes[1]);
  });
}

}  // namespace

Blame diagnose(std::vector<Timing> timings, const Inquiry& inquiry,
               const std::vector<Finding>& earlier, const Measure& measure) {
  const Topology* topology = inquiry.topology;
  std::optional<Uplinks> uplinks;
  if (topology != nullptr) {
    const auto leaves_its_leaf = [&](const Timing& t) {
      return !topology->uplinks(t.nodes).empty();
    };
    if (std::ranges::any_of(timings, leaves_its_leaf)) uplinks.emplace(inquiry, measure);
    add_near_pairs(timings, inquiry, measure);
  }
  drop_repeats(timings);

  // What is slow on most rails is named once, before the rails are taken one by one.
  std::vector<std::optional<int>> views = {std::nullopt};
  const int last_rail = std::ranges::max(timings, {}, &Timing::rail).rail;
  for (int rail = 0; last_rail > 0 && rail <= last_rail; ++rail) views.emplace_back(rail);

  Blame blame;
  for (const std::optional<int> rail : views) {
    Inquiry own = with_known(with_known(inquiry, rail, earlier), rail, blame.findings);
    std::vector<Finding> findings = uplinks ? uplinks->find(rail, own) : std::vector<Finding>{};
    Blame part = find_blame(seen_on(rail, timings), own, [&](Pair nodes) {
      const std::vector<Timing> seen = seen_on(rail, measure({nodes}));
      return seen.empty() ? std::nullopt : std::optional(seen.front().seconds);
    });
    if (topology != nullptr) explain_links(*topology, part.findings);
    findings.insert(findings.end(), part.findings.begin(), part.findings.end());
    for (Finding& finding : findings) blame.findings.emplace_back(std::move(finding)).rail = rail;
    blame.node_bar = std::max(blame.node_bar, part.node_bar);
    blame.cleared += part.cleared;
    blame.untested += part.untested;
    if (!rail)
      std::tie(blame.near_seconds, blame.far_seconds) =
          std::pair(part.near_seconds, part.far_seconds);
  }
  drop_links_of_slow_rails(blame.findings);
  return blame;
}

}  // namespace shakedown::pingpong
