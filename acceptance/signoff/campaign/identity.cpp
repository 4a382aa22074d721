#include "acceptance/signoff/campaign/identity.hpp"

#include <numeric>

namespace shakedown::signoff {
namespace {

// The names with a domain that the results have for each name without one.
class Domains {
 public:
  explicit Domains(const Names& spellings) {
    for (Id id = 0; id < spellings.size(); ++id) {
      const std::string name = lower(spellings[id]);
      if (contains(name, '.')) full_names_[without_domain(name)].insert(name);
    }
  }

  std::size_t of(const std::string& name) const {
    const auto found = full_names_.find(without_domain(lower(name)));
    return found == full_names_.end() ? 0 : found->second.size();
  }

  // n1.a.org and n1.b.org are two hosts, and then n1 is neither.
  bool contested(const std::string& name) const { return of(name) > 1; }

 private:
  std::unordered_map<std::string, std::set<std::string>> full_names_;
};

}  // namespace

Identities identify_hosts(const Roster& roster, const Names& spellings, const std::set<Id>& ran) {
  const Domains domains(spellings);
  Identities identities{{}, std::vector<Id>(spellings.size())};
  Hosts& hosts = identities.hosts;
  // Where a host's domain is known, globs are held to it, and the short name is found through it.
  const auto index = [&](const std::string& name, Id host) {
    if (host == hosts.names.size()) hosts.names.push_back(name);
    if (contains(name, '.') || domains.of(name) != 1) hosts.add(name, host);
  };
  for (const std::string& name : roster.names()) index(name, hosts.members++);

  const auto is_member = [&](Id id) {
    const std::string& name = spellings[id];
    return roster.names().empty() && ran.contains(id) &&
           (contains(name, '.') || !domains.contested(name));
  };
  // The shortest spelling of a host comes first, and names it.
  std::vector<Id> order(spellings.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](Id id) {
    return std::tuple(!is_member(id), without_domain(lower(spellings[id])), spellings[id].size(),
                      spellings[id]);
  });
  std::unordered_map<std::string, Id> others;
  for (const Id id : order) {
    const std::string &name = spellings[id], key = lower(name);
    std::optional<Id> host = roster.find(name);
    if (host && domains.contested(name) && lower(roster.own_name(*host)) != key) host.reset();
    if (host && contains(key, '.') && !contains(roster.own_name(*host), '.'))
      identities.domains[key.substr(key.find('.') + 1)].insert(*host);
    if (!host) {
      host = others.emplace(domains.contested(name) ? key : without_domain(key), hosts.names.size())
                 .first->second;
      if (is_member(id)) hosts.members = std::max(hosts.members, *host + 1);
      if (is_member(id) && contains(key, '.'))
        identities.domains[key.substr(key.find('.') + 1)].insert(*host);
    }
    index(name, identities.of_spelling[id] = *host);
  }
  for (Id host = 0; host < roster.names().size(); ++host) index(roster.own_name(host), host);
  return identities;
}

bool is_anonymous(const std::string& host) { return without_domain(lower(host)) == "localhost"; }

}  // namespace shakedown::signoff
