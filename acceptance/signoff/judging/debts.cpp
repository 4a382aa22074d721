#include "acceptance/signoff/judging/debts.hpp"

#include <fmt/format.h>

#include "acceptance/signoff/judging/cards.hpp"
#include "acceptance/signoff/judging/falls.hpp"
#include "acceptance/signoff/judging/former_misses.hpp"
#include "acceptance/signoff/judging/notes.hpp"
#include "acceptance/signoff/judging/recabling.hpp"
#include "acceptance/signoff/judging/soaks.hpp"
#include "acceptance/signoff/judging/steps.hpp"
#include "acceptance/signoff/judging/threads.hpp"
#include "acceptance/signoff/judging/uplinks.hpp"
#include "acceptance/signoff/judging/votes.hpp"
#include "acceptance/signoff/judging/whole_runs.hpp"

namespace shakedown::signoff {
namespace {

// The hosts of unknown domain that a term such as host=*.site passes over, though it may mean them.
std::set<Id> maybe_meant(const Hosts& hosts, const Clause& clause, const std::set<Id>* named) {
  const auto names_domain = [](const Term& term) {
    return term.names_hosts() && !term.names_switches() &&
           std::ranges::any_of(hostlist_words(term.value),
                               [](const std::string& word) { return word.starts_with("*."); });
  };
  if (named == nullptr || std::ranges::none_of(clause.terms, names_domain)) return {};
  std::vector<std::string> absent;
  const std::set<Id> with_domain = hosts.select("*.*", absent);
  std::set<Id> unknown;
  for (Id host = 0; host < hosts.members; ++host) {
    if (!with_domain.contains(host) && !named->contains(host)) unknown.insert(host);
  }
  return unknown;
}

}  // namespace

Debts::Debts(const Campaign& campaign, const History& history, const App& app, const Clause& clause,
             const std::set<Id>* named)
    : campaign_(campaign),
      history_(history),
      hosts_(campaign.hosts),
      app_(app),
      clause_(clause),
      named_(named),
      lanes_(hosts_, clause, named) {
  const std::set<Id> unknown = maybe_meant(hosts_, clause, named);
  if (unknown.empty()) return;
  std::set<Id> measured;
  const auto is_unknown = [&](Id host) { return unknown.contains(host); };
  for (const Subject& subject : app.subjects)
    std::ranges::copy_if(subject.hosts, std::inserter(measured, measured.end()), is_unknown);
  left_out_ =
      fmt::format("{} leaves out {}, of unknown domain", clause.id, hosts_.list(unknown, 4));
  if (measured.empty()) return;
  unplaced_ = "the clause names a domain, and that of " + hosts_.list(measured, 4) +
              " is not known; give full names in --hosts, or list the clause's hosts";
}

// A term on hops or switches would pass over a run without a topology, however slow it was.
void Debts::note(const std::vector<const Reading*>& readings, const Exhibits& exhibits) {
  for (const Reading* reading : readings)
    mounts_.note(campaign_.runs[reading->run], campaign_.hosts_behind(app_, *reading));
  fallbacks_.note(exhibits);
  voids_.note(exhibits);
  lighter_runs_.note(readings, exhibits);
  const auto needs_topology = [](const Term& term) {
    return term.key == "hops" || term.names_switches();
  };
  if (!unplaced_.empty() || std::ranges::none_of(clause_.terms, needs_topology)) return;
  for (const Reading* reading : readings) {
    const Subject& subject = app_.subjects[reading->subject];
    if (reading->status != Status::verified || subject.hosts.size() != 2 ||
        subject.fields.has("switch") || !contains(app_.schema_behind(*reading).subject, "switch"))
      continue;
    unplaced_ = campaign_.runs[reading->run].file +
                " was run without a topology, and may have paths of this clause; replace the run";
    return;
  }
}

std::string Debts::operator()(const Case& wanted, const Exhibits& evidence, const Exhibits& lasting,
                              const Exhibits& set_aside) {
  if (of_mounts_.empty()) of_mounts_ = folder_left_behind(clause_, evidence, set_aside);
  if (of_mounts_.empty()) of_mounts_ = odd_disk(hosts_, clause_, evidence, set_aside);
  if (former_miss_.empty()) former_miss_ = miss_before_repair(clause_, set_aside);
  if (former_miss_.empty()) former_miss_ = relieved_uplink(campaign_, clause_, evidence, set_aside);
  if (of_soak_.empty()) of_soak_ = doubt_about_soak(clause_, lasting);
  if (uplink_.empty()) uplink_ = uplink_not_loaded(campaign_.fabric, clause_, wanted, evidence);
  if (card_.empty()) card_ = named_card_left_out(hosts_, clause_, named_, evidence);
  const Misses misses = misses_in(clause_, lasting);
  if (in_turn_.empty()) in_turn_ = cards_in_turn(hosts_, clause_, lasting, misses);
  const Falls dips = dip_.empty() ? dips_in(clause_, lasting, misses) : Falls();
  if (!dips.empty())
    dip_ = fmt::format("in {}, {}; run it again", clause_.id, dips.begin()->second.describe());
  const auto [launches, last] = least_launched(lasting);
  if (last != nullptr) fewest_launches_ = std::min(launches, fewest_launches_.value_or(launches));
  std::string too_few;
  if (last != nullptr && launches < clause_.launches) {
    too_few = fmt::format("it needs {} launches, and has {} of {}; run it again{}",
                          clause_.launches, launches, describe_trail(hosts_, app_.schema, *last),
                          advice_on_spot_check(lasting, *last, launches));
  }
  return first_of(
      {too_few, unplaced_, unlisted_move(campaign_, history_, evidence, set_aside),
       debt_of_launches(hosts_, app_.schema, clause_, lasting, misses),
       fallbacks_.debt_in(evidence), clause_.relative() ? Teams(evidence).odd_one(hosts_) : "",
       debt_of_whole_runs(clause_, wanted, evidence, set_aside),
       mounts_.debt_in(evidence, set_aside), debt_of_cards(campaign_, app_, clause_, evidence),
       lanes_.debt_in(wanted, evidence, set_aside),
       references_.debt_in(wanted, evidence, set_aside), voids_.debt_in(evidence),
       lighter_runs_.debt_in(evidence), masked_client(clause_, evidence, set_aside),
       budget_not_repeated(clause_, evidence, set_aside),
       step_between_subjects(hosts_, clause_, evidence), short_of_noted_count(clause_, lasting)});
}

}  // namespace shakedown::signoff
