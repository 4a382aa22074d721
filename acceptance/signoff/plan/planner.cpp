#include "acceptance/signoff/plan/planner.hpp"

#include <fmt/format.h>

namespace shakedown::signoff {
namespace {

// The same for clauses that differ only in their hosts or limits.
std::string topic_of(const Clause& clause) {
  std::string topic = clause.miniapp;
  for (const Term& term : clause.terms) {
    if (!term.names_hosts()) topic += ' ' + term.key + op_text(term.op) + term.value;
  }
  return topic;
}

bool sends_from_gpus(const Clause& clause) {
  return std::ranges::any_of(clause.terms, [](const Term& term) {
    return term.key == "memory" && contains(split(lower(term.value), ','), "device");
  });
}

// Of any one of these nodes, as far as runs have shown; 0 before the first.
std::uint64_t most_gpus(const Campaign& campaign, const std::set<Id>& nodes) {
  std::uint64_t most = 0;
  for (const auto& [miniapp, app] : campaign.apps) {
    std::map<Id, std::set<std::string>> ids;
    for (const auto& [host, device] : app.devices) {
      if (!nodes.contains(host) || rule_holds("device_type=cpu", device)) continue;
      ids[host].insert(device.text("device_id"));
      most = std::max<std::uint64_t>(
          most, device.has("on_node") ? device.count("on_node") : ids[host].size());
    }
  }
  return most;
}

bool spans_leaves(const Fabric& fabric, const std::set<Id>& nodes) {
  std::set<Id> leaves;
  for (const Id node : nodes) {
    if (const auto leaf = fabric.leaves.find(node); leaf != fabric.leaves.end())
      leaves.insert(leaf->second);
  }
  return leaves.size() > 1;
}

// Steps on the same nodes are one.
class Steps {
 public:
  void add(const Launching& how, const Demand& demand, const std::set<const Clause*>& clauses) {
    const std::string& miniapp = (*clauses.begin())->miniapp;
    const bool cyclic = how.is_cyclic(demand.nodes.size(), demand.ranks_per_node);
    const auto [entry, fresh] =
        positions_.try_emplace({miniapp, demand.nodes, demand.ranks_per_node, cyclic}, all_.size());
    if (fresh) all_.push_back({miniapp, demand.nodes, demand.ranks_per_node, cyclic});
    all_[entry->second].need.add(demand.need);
    all_[entry->second].clauses.insert(clauses.begin(), clauses.end());
  }

  // `nodes`, or those of a step that has only a partner more.
  std::set<Id> nearest(const std::string& miniapp, const Demand& demand) const {
    for (const PlannedStep& step : all_) {
      if (step.miniapp == miniapp && step.ranks_per_node == demand.ranks_per_node &&
          step.nodes.size() <= 2 * demand.nodes.size() &&
          std::ranges::includes(step.nodes, demand.nodes))
        return step.nodes;
    }
    return demand.nodes;
  }

  std::vector<PlannedStep> in_order() && {
    std::ranges::stable_sort(all_, {}, [](const PlannedStep& step) {
      const Need& need = step.need;
      return std::pair(-static_cast<double>(need.launches),
                       need.launches > 0 ? 0 : need.last_started);
    });
    return std::move(all_);
  }

 private:
  std::vector<PlannedStep> all_;
  std::map<std::tuple<std::string, std::set<Id>, std::uint64_t, bool>, std::size_t> positions_;
};

// Demands that one launch can serve together.
struct Pooled {
  const Launching* how = nullptr;
  Demand demand = {};
  std::set<Id> pool = {};
  std::set<const Clause*> clauses = {};
};

}  // namespace

Arrears& Planner::open(const Clause& clause, const std::set<Id>* named) {
  std::set<Id> pool;
  bool whole = true;
  const auto consider = [&](Id host) {
    if (means_.available.contains(host)) pool.insert(pool.end(), host);
    whole = whole && (host >= hosts_.members || pool.contains(host) || means_.lost.contains(host));
  };
  for (Id host = 0; named == nullptr && host < hosts_.members; ++host) consider(host);
  if (named != nullptr) std::ranges::for_each(*named, consider);
  const auto given = means_.ranks_per_node.find(clause.miniapp);
  std::uint64_t ranks = given == means_.ranks_per_node.end() ? 0 : given->second;
  if (sends_from_gpus(clause)) ranks = std::max(ranks, most_gpus(campaign_, pool));
  Launching how(clause, ranks, hosts_.members == 1);
  how.spans_leaves = whole && how.needs_partner && spans_leaves(campaign_.fabric, pool);
  // No result shows how many NICs a node has, so a guess could pass some that were never used.
  if (how.of_all_rails && how.ranks < 2 && !sends_from_gpus(clause) &&
      !contains(clause.allow, "one-rail")) {
    throw SharedError(fmt::format(
        "{} has rails=all, so it needs a rank for each NIC of a node. Give that number as its "
        "ranks_per_node, or as the batch script's RANKS_PER_NODE; if it is 1, allow one-rail",
        clause.place));
  }
  accounts_.push_back(
      {&clause, Arrears(clause, std::move(how), means_.launches, std::move(pool), means_.available),
       named != nullptr && named->size() == 1, whole});
  return accounts_.back().arrears;
}

std::vector<PlannedStep> Planner::steps(const Blame& blame) const {
  Steps steps;
  std::vector<Pooled> pooled;
  std::map<std::string, std::size_t> positions;
  std::vector<const Account*> accounts;
  for (const Account& account : accounts_) accounts.push_back(&account);
  std::ranges::sort(accounts, {}, &Account::clause);
  for (const Account* account : accounts) {
    const Arrears& arrears = account->arrears;
    const Launching& how = arrears.how();
    // A clause for each node must not cost a step for each.
    const bool shares = !how.needs_all && (!how.needs_partner || account->of_one_host);
    const auto pool = [&](const Demand& demand) {
      const std::string key =
          fmt::format("{} {}", demand.ranks_per_node,
                      shares ? topic_of(*account->clause) : account->clause->place);
      const std::size_t at = positions.emplace(key, pooled.size()).first->second;
      if (at == pooled.size()) pooled.push_back({&how, {.ranks_per_node = demand.ranks_per_node}});
      pooled[at].demand.nodes.insert(demand.nodes.begin(), demand.nodes.end());
      pooled[at].demand.need.add(demand.need);
      pooled[at].pool.insert(arrears.pool().begin(), arrears.pool().end());
      pooled[at].clauses.insert(account->clause);
    };
    for (const Demand& demand : arrears.repeats()) {
      if (how.tasks_alone) pool(demand);
      if (!how.tasks_alone) steps.add(how, demand, {account->clause});
    }
    if (account->whole || !how.of_the_whole) std::ranges::for_each(arrears.fresh(), pool);
  }

  std::set<Id> spares = means_.available;
  for (const auto& [host, charges] : blame.nodes) spares.erase(host);
  std::stable_partition(pooled.begin(), pooled.end(),
                        [](const Pooled& some) { return some.how->needs_partner; });
  for (auto& [how, demand, pool, clauses] : pooled) {
    if (!how->needs_all && !how->needs_partner && !how->tasks_alone)
      demand.nodes = steps.nearest((*clauses.begin())->miniapp, demand);
    for (const std::set<Id>& nodes : how->cover(demand.nodes, pool, spares, demand.ranks_per_node))
      steps.add(*how, {nodes, demand.ranks_per_node, demand.need}, clauses);
  }
  return std::move(steps).in_order();
}

}  // namespace shakedown::signoff
