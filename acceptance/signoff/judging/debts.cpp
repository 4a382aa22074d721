#include "acceptance/signoff/judging/debts.hpp"

#include <fmt/format.h>

#include "acceptance/signoff/judging/cards.hpp"
#include "acceptance/signoff/judging/signs.hpp"
#include "acceptance/signoff/judging/stretches.hpp"
#include "common/results/table.hpp"

namespace shakedown::signoff {

Debts::Debts(const Campaign& campaign, const App& app, const Clause& clause,
             const std::set<Id>* named)
    : campaign_(campaign), hosts_(campaign.hosts), app_(app), clause_(clause) {
  const std::set<Id> unknown = maybe_meant(hosts_, clause, named);
  if (unknown.empty()) return;
  std::set<Id> measured;
  const auto is_unknown = [&](Id host) { return unknown.contains(host); };
  for (const Subject& subject : app.subjects)
    std::ranges::copy_if(subject.hosts, std::inserter(measured, measured.end()), is_unknown);
  if (measured.empty()) return;
  unplaced_ = "the clause names a domain, and that of " + hosts_.list(measured, 4) +
              " is not known; give full names in --hosts, or list the clause's hosts";
}

// A term on hops or switches would pass over a run without a topology, however slow it was.
void Debts::note(const std::vector<const Reading*>& readings) {
  for (const Reading* reading : readings)
    mounts_.note(campaign_.runs[reading->run], campaign_.hosts_behind(app_, *reading));
  note_last_fits(readings);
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

void Debts::note_last_fits(const std::vector<const Reading*>& readings) {
  last_fits_.clear();
  std::vector<Term> terms = clause_.terms;
  std::erase_if(terms, [](const Term& term) { return term.key != "threads"; });
  if (terms.empty()) return;
  for (const Reading* reading : readings) {
    const Run& run = campaign_.runs[reading->run];
    const Value* threads = app_.series[reading->stated_series].parameters.find("threads");
    if (threads == nullptr || reading->set_aside || !run.states_load || run.hosts.empty()) continue;
    const bool fits =
        std::ranges::all_of(terms, [&](const Term& term) { return term.holds(*threads); });
    auto& last = last_fits_.try_emplace({run.hosts[0], run.tasks}, run.launch, fits).first->second;
    if (run.launch > last.first) last = {run.launch, fits};
    if (run.launch == last.first && !fits) last.second = false;
  }
}

// A term on threads would pass over the very launches in which a node had lost cores. If all hosts
// went on to another number, that was for another clause.
std::string Debts::fell_out(const Exhibits& evidence) const {
  if (last_fits_.empty()) return {};
  std::set<Id> in, out;
  for (const Exhibit& e : evidence) {
    const auto last = last_fits_.find({e.hosts->front(), run_of(e).tasks});
    if (last != last_fits_.end()) (last->second.second ? in : out).insert(e.hosts->front());
  }
  if (in.empty() || out.empty()) return {};
  return fmt::format(
      "{} no longer had the clause's threads in the last launch; restore the cores, and run again",
      hosts_.list(out, 4));
}

// The same hosts in another order make other pairs, which may leave the uplinks out of an
// aggregate.
std::string Debts::rearranged(const Exhibits& evidence, const Exhibits& set_aside) const {
  if (!clause_.is_aggregate() || set_aside.empty()) return {};
  const auto most_crossings = [](const Exhibits& exhibits) {
    std::map<const Witness*, std::size_t> by_run;
    for (const Exhibit& e : exhibits) {
      if (!e.subject->has("switch") || !e.subject->has("peer_switch")) continue;
      by_run[e.run] += e.subject->text("switch") != e.subject->text("peer_switch") ? 1 : 0;
    }
    std::map<std::vector<Id>, std::size_t> by_hosts;
    for (const auto& [run, pairs] : by_run)
      by_hosts[run->hosts] = std::max(by_hosts[run->hosts], pairs);
    return by_hosts;
  };
  const auto now = most_crossings(evidence);
  for (const auto& [hosts, pairs] : most_crossings(set_aside)) {
    if (!now.contains(hosts) || now.at(hosts) >= pairs) continue;
    return fmt::format(
        "{} went between leaves before a repair, and {} since; launch the hosts in the same order, "
        "or if they were recabled, move the earlier runs away",
        counted(pairs, "pair"), now.at(hosts));
  }
  return {};
}

// Far pairs load the top of the fabric only if they all run at once.
std::string Debts::pieced_together(const Case& wanted, const Exhibits& evidence) const {
  if (!rule_holds("pairing=far", wanted) || std::ranges::any_of(clause_.terms, sets_size))
    return {};
  std::set<Id> hosts;
  std::set<const Run*> runs;
  for (const Exhibit& e : evidence) {
    hosts.insert(e.hosts->begin(), e.hosts->end());
    runs.insert(&run_of(e));
  }
  const auto has_all = [&](const Run* run) {
    return !run->outdated && std::ranges::includes(run->hosts, hosts);
  };
  if (runs.empty() || std::ranges::any_of(runs, has_all)) return {};
  return "no run of pairing=far had all the hosts as they now are; run on them at once, or give a "
         "size with nodes=";
}

std::string Debts::operator()(const Case& wanted, const Exhibits& evidence,
                              const Exhibits& set_aside) {
  return first_of(
      {unplaced_, too_brief(evidence), fell_out(evidence), rearranged(evidence, set_aside),
       pieced_together(wanted, evidence), part_of_aggregate(evidence),
       mounts_.debt_in(evidence, set_aside), debt_of_cards(hosts_, app_, clause_, evidence),
       lanes_.debt_in(wanted, evidence, set_aside), references_.debt_in(wanted, evidence)});
}

// Each client of a file system must last.
std::string Debts::too_brief(const Exhibits& evidence) const {
  const double wanted = clause_.duration_seconds;
  if (wanted <= 0) return {};
  std::set<std::tuple<Id, Id, Id>> misses;  // by any rank
  for (const Exhibit& e : evidence) {
    if (clause_.unit.base != "%" && !clause_.met_by(*e.figure))
      misses.emplace(e.series, e.identity, e.run->launch);
  }
  for (const auto& [key, launches] : launches_of(evidence)) {
    const Stretches stretches = stretches_of(launches, wanted, [&](const Exhibit& e) {
      return !misses.contains({e.series, e.identity, e.run->launch});
    });
    if (stretches.held) continue;
    const double seconds = stretches.longest_seconds;
    const Exhibit& last = *launches.rbegin()->second;
    // Quick launches at another time may outvote these, and would show nothing about lasting.
    if (seconds >= wanted)
      return describe_subject(*last.subject) +
             " has not held the limit for that long; soak it again";
    const std::string clients = " on " + hosts_.list({last.hosts->begin(), last.hosts->end()}, 2);
    return fmt::format(
        "it needs launches over {:g} h, with no gap over {:g} h, and has {:.3g} h of {}, {}{}; "
        "keep it running",
        wanted / 3600, wanted / 36000, seconds / 3600, app_.schema.display(*last.parameters),
        describe_subject(*last.subject), last.subject->has("host") ? "" : clients);
  }
  return {};
}

// The ruling does not count an aggregate that has pairs which the clause leaves out.
std::string Debts::part_of_aggregate(const Exhibits& evidence) const {
  const auto picks_pairs = [](const Term& term) {
    return contains(std::array{"rail", "hops", "peer", "peer_switch", "device_id"}, term.key);
  };
  if (!clause_.is_aggregate() || !evidence.empty() ||
      std::ranges::none_of(clause_.terms, picks_pairs))
    return {};
  return "an aggregate is of all the pairs that ran at once, so for some of them limit bandwidth";
}

}  // namespace shakedown::signoff
