#include "acceptance/signoff/judging/debts.hpp"

#include <fmt/core.h>

namespace shakedown::signoff {
namespace {

const Run& run_of(const Exhibit& e) { return *static_cast<const Run*>(e.run); }

// Nodes' own disks may be formatted differently.
bool are_mounted_alike(const Exhibit& a, const Exhibit& b) {
  const auto differ = [](const std::string& x, const std::string& y) {
    return !x.empty() && !y.empty() && x != y;
  };
  const bool own_disks = a.subject->has("host") && b.subject->has("host");
  return !differ(run_of(a).mount, run_of(b).mount) &&
         (own_disks || !differ(run_of(a).filesystem, run_of(b).filesystem));
}

}  // namespace

std::string Debts::operator()(const Case& wanted, const std::vector<Exhibit>& evidence) {
  for (const std::string& debt :
       {odd_mount(evidence), missing_rail(wanted, evidence), missing_way(wanted, evidence)}) {
    if (!debt.empty()) return debt;
  }
  return {};
}

std::string Debts::missing_rail(const Case& wanted, const std::vector<Exhibit>& evidence) const {
  if (!wanted.has("rails") || wanted.text("rails") != "all") return {};
  std::map<Id, std::set<std::string>> by_host;
  std::set<std::string> rails;
  for (const Exhibit& e : evidence) {
    if (!e.subject->has("rail")) continue;
    rails.insert(e.subject->text("rail"));
    for (const Id host : *e.hosts) by_host[host].insert(e.subject->text("rail"));
  }
  std::set<Id> lacking;
  for (const auto& [host, own] : by_host) {
    if (own != rails) lacking.insert(host);
  }
  if (lacking.empty()) return {};
  return fmt::format(
      "fewer than {} rails were measured on {}; run a rank for each NIC there, or "
      "give each kind of node a clause with host= and peer=",
      rails.size(), hosts_.list(lacking, 4));
}

// Where a mount is missing, the folder is still there, on another file system.
std::string Debts::odd_mount(const std::vector<Exhibit>& evidence) const {
  const auto describe = [&](const Exhibit& e) {
    const Run& run = run_of(e);
    return fmt::format("{}{} on {}", run.filesystem, run.mount.empty() ? "" : " at " + run.mount,
                       hosts_.list({run.hosts.begin(), run.hosts.end()}, 2));
  };
  // By path, an example of each way that it is mounted.
  std::map<std::string, std::map<std::string, const Exhibit*>> examples;
  for (const Exhibit& e : evidence) {
    if (!e.subject->has("path")) continue;
    auto& known = examples[e.subject->text("path")];
    for (const auto& [mount, other] : known) {
      if (are_mounted_alike(*other, e)) continue;
      return printable(fmt::format(
          "{} is {}, but {}; mend the mount and replace the run, or give each a clause with host=",
          e.subject->text("path"), describe(*other), describe(e)));
    }
    known.emplace(run_of(e).filesystem + ' ' + run_of(e).mount, &e);
  }
  return {};
}

// Which end is first depends on the launch, so the two directions may have gone the same way.
std::string Debts::missing_way(const Case& wanted, const std::vector<Exhibit>& evidence) {
  if (!wanted.has("direction")) return {};
  Ways ways;
  for (const Exhibit& e : evidence) {
    if (e.hosts->size() == 2) ways.emplace(e.hosts->front(), e.hosts->back());
  }
  const auto [first, fresh] =
      first_direction_.try_emplace(Case(wanted).set("direction", "").str(), ways);
  if (fresh || ways.empty() || first->second.empty()) return {};
  Ways both = first->second;
  both.insert(ways.begin(), ways.end());
  std::set<Id> senders, receivers;
  for (const auto& [from, to] : both) {
    senders.insert(from);
    receivers.insert(to);
  }
  for (const auto& [from, to] : both) {
    const bool twice = ways.contains({from, to}) && first->second.contains({from, to});
    const bool each_does_both = receivers.contains(from) && senders.contains(to);
    if (both.contains({to, from}) || (each_does_both && !twice)) continue;
    return fmt::format("{} sent to {}, and never the other way; run both directions in one launch",
                       hosts_.names[from], hosts_.names[to]);
  }
  return {};
}

}  // namespace shakedown::signoff
