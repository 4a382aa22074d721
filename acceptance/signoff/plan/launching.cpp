#include "acceptance/signoff/plan/launching.hpp"

#include "acceptance/signoff/campaign/campaign.hpp"

namespace shakedown::signoff {
namespace {

const Term* term_on(const Clause& clause, std::string_view key) {
  const auto found = std::ranges::find(clause.terms, key, &Term::key);
  return found == clause.terms.end() ? nullptr : &*found;
}

std::vector<std::string> values_of(const Clause& clause, std::string_view axis,
                                   const std::string& defaults) {
  const Term* term = term_on(clause, axis);
  return split(term != nullptr ? lower(term->value) : defaults, ',');
}

void add_partner(std::set<Id>& alone, const std::set<Id>& spares) {
  const Id host = *alone.begin();
  if (spares.lower_bound(host) != spares.begin()) {
    alone.insert(*std::prev(spares.lower_bound(host)));
  } else if (spares.upper_bound(host) != spares.end()) {
    alone.insert(*spares.upper_bound(host));
  }
}

}  // namespace

Launching::Launching(const Clause& clause, std::uint64_t ranks_per_node, bool one_node)
    : tasks_alone(runs_per_task(clause.miniapp)) {
  const bool storage = clause.miniapp == "nc4_parallel_io";
  const bool paired =
      !tasks_alone && !storage && contains(values_of(clause, "target", "remote"), "remote");
  const std::vector<std::string> pairings = values_of(clause, "pairing", "halves");
  const auto of_ranks = [](const std::string& name) {
    return name == "halves" || name == "neighbors";
  };
  const Term* link = term_on(clause, "link");
  within_node_ = paired && link != nullptr && !link->holds("inter-node");
  neighbors_ = !contains(pairings, "halves") && contains(pairings, "neighbors");
  for (const Term& term : clause.terms) {
    if (!tasks_alone && sets_size(term)) sizes_.push_back(term);
  }
  needs_partner = paired && !within_node_ && !one_node;
  pairs_ranks = needs_partner && std::ranges::any_of(pairings, of_ranks);
  of_the_whole = (storage || clause.is_aggregate()) && sizes_.empty();
  needs_all = of_the_whole || !sizes_.empty() || !std::ranges::all_of(pairings, of_ranks);
  of_all_rails = contains(values_of(clause, "rails", "first"), "all");

  ranks = ranks_per_node > 0 ? ranks_per_node : one_node && !tasks_alone ? 2 : 1;
  if (within_node_) ranks += ranks % 2;
  if (clause.ranks_per_node > 0) ranks = clause.ranks_per_node;
}

// Blocks put neighbours on one node and halves on two. Dealing ranks out does the reverse.
bool Launching::is_cyclic(std::size_t nodes, std::uint64_t ranks_per_node) const {
  return nodes > 1 && ranks_per_node > 1 && within_node_ != neighbors_;
}

// 0 if no number will do.
std::size_t Launching::most_nodes(std::size_t nodes, std::uint64_t ranks_per_node) const {
  const auto fits = [&](std::size_t count) {
    return std::ranges::all_of(sizes_, [&](const Term& term) {
      return term.holds(term.key == "nodes" ? count : count * ranks_per_node);
    });
  };
  std::size_t odd = 0;
  for (; nodes > (needs_partner ? 1 : 0); --nodes) {
    if (!fits(nodes)) continue;
    if (!pairs_ranks || nodes % 2 == 0) return nodes;
    odd = std::max(odd, nodes);
  }
  return odd;
}

std::vector<std::set<Id>> Launching::cover(std::set<Id> owed, const std::set<Id>& pool,
                                           const std::set<Id>& spares,
                                           std::uint64_t ranks_per_node) const {
  if (owed.empty()) return {};
  // Pairs load the fabric together, so a node's first figure is taken beside all the others.
  std::set<Id> nodes = needs_all || needs_partner ? pool : owed;
  if (needs_partner && nodes.size() == 1) add_partner(nodes, spares);
  const std::vector<Id> row(nodes.begin(), nodes.end());
  const auto width = static_cast<std::ptrdiff_t>(most_nodes(row.size(), ranks_per_node));
  std::vector<std::set<Id>> launches;
  for (auto first = row.begin(); width > 0 && first != row.end(); first += width) {
    first = std::min(first, row.end() - width);
    std::size_t served = 0;
    for (auto host = first; host != first + width; ++host) served += owed.erase(*host);
    if (served > 0) launches.emplace_back(first, first + width);
  }
  return launches;
}

}  // namespace shakedown::signoff
