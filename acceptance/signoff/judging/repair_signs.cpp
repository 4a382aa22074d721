#include "acceptance/signoff/judging/repair_signs.hpp"

#include <fmt/format.h>

#include <ctime>

#include "acceptance/signoff/campaign/sightings.hpp"

namespace shakedown::signoff {
namespace {

std::vector<std::string> words_of(std::string note) {
  constexpr std::size_t longest_note = 400;  // Each word may be a list of a million.
  std::ranges::replace_if(
      note, [](char c) { return contains(std::string_view("/<>+&()=:*?"), c); }, ' ');
  std::vector<std::string> words = hostlist_words(note.substr(0, longest_note));
  for (std::string& word : words) word.erase(word.find_last_not_of(".-!") + 1);
  return words;
}

// By name, hostlist or leaf, among any words and marks.
std::set<Id> hosts_in(const std::string& note, const Campaign& campaign) {
  const Hosts& hosts = campaign.hosts;
  std::set<Id> found;
  std::vector<std::string> absent;
  for (const std::string& word : words_of(note)) {
    found.merge(hosts.select(word, absent));
    if (campaign.fabric.switches.find(word)) found.merge(hosts.select_on(word, absent));
    if (const std::size_t dash = word.rfind('-'); dash != std::string::npos) {
      for (const std::string& half : {word.substr(0, dash), word.substr(dash + 1)}) {
        if (const std::optional<Id> host = hosts.find(half)) found.insert(*host);
      }
    }
  }
  return found;
}

// Outside the batch script, a run's own date says whether it came before a repair. A wrong one
// shows if it is still to come, or if the run's srun step began at another time on most nodes.
std::set<Id> hosts_with_wrong_dates(const Campaign& campaign) {
  constexpr double most_skew_seconds = 900;
  std::map<std::string, std::map<Id, double>> steps;  // each host's first start
  std::set<Id> hosts;
  for (const Run& run : campaign.runs) {
    if (run.batch_step != nullptr || run.hosts.empty()) continue;
    if (run.started > static_cast<double>(std::time(nullptr)) + 60)
      hosts.insert(run.hosts.begin(), run.hosts.end());
    if (run.step.empty() || run.hosts.size() > 1) continue;
    double& first =
        steps[run.miniapp + run.step].try_emplace(run.hosts[0], run.started).first->second;
    first = std::min(first, run.started);
  }
  for (const auto& [step, starts] : steps) {
    std::vector<double> all;
    for (const auto& [host, started] : starts) all.push_back(started);
    const double usual = median(all);
    for (const auto& [host, started] : starts) {
      if (std::abs(started - usual) >= most_skew_seconds) hosts.insert(host);
    }
  }
  return hosts;
}

// A card that no miniapp could measure has left no results to be owed.
void note_cards_taken_out(const Campaign& campaign, std::vector<std::string>& doubts) {
  std::map<Id, std::uint64_t> now;
  for (const auto& [name, app] : campaign.apps) {
    for (const auto& [host, device] : app.devices) {
      if (device.has("on_node")) now[host] = std::max(now[host], device.count("on_node"));
    }
  }
  std::set<Id> depleted;
  for (const auto& [name, cards] : campaign.former_cards) {
    const std::optional<Id> host = campaign.hosts.find(name);
    if (host && now.contains(*host) && now.at(*host) < cards) depleted.insert(*host);
  }
  if (depleted.empty()) return;
  doubts.push_back("a repair has left fewer cards on " + campaign.hosts.list(depleted, 4) +
                   "; to require them all, give the clauses a column GPUs with their number");
}

// The cards that have such a result: where each was, and its UUID or else its address.
std::set<std::pair<Slot, std::string>> cards_with(const Campaign& campaign,
                                                  bool (*fits)(const Reading&)) {
  std::set<std::pair<Slot, std::string>> cards;
  for (const auto& [name, app] : campaign.apps) {
    std::vector<bool> seen(app.subjects.size());
    for (const Series& series : app.series) {
      for (const Reading& reading : series.readings) {
        if (!fits(reading) || seen[reading.subject]) continue;
        seen[reading.subject] = true;
        const Subject& subject = app.subjects[reading.subject];
        if (subject.hosts.size() != 1 || !subject.fields.has("device_id")) continue;
        cards.emplace(Slot(subject.hosts[0], subject.fields.text("device_id")),
                      card_in(subject.fields));
      }
    }
  }
  return cards;
}

// The repair may only have moved it. Another miniapp may know its UUID.
void note_wrong_cards_kept(const Campaign& campaign, std::vector<std::string>& doubts) {
  std::set<std::string> wrong;
  std::set<Slot> nameless;
  for (const auto& [slot, card] :
       cards_with(campaign, [](const Reading& r) { return r.was_wrong; })) {
    if (is_uuid(card)) wrong.insert(card);
    if (is_slot(card)) nameless.insert(slot);
  }
  if (wrong.empty() && nameless.empty()) return;
  for (const auto& [slot, card] :
       cards_with(campaign, [](const Reading& r) { return r.set_aside; })) {
    if (is_uuid(card) && nameless.contains(slot)) wrong.insert(card);
  }
  std::vector<std::string> kept;
  for (const auto& [slot, card] :
       cards_with(campaign, [](const Reading& r) { return !r.set_aside; })) {
    if (wrong.erase(card) == 0) continue;
    kept.push_back(fmt::format("the card {} gave a wrong answer before a repair, and is in {}",
                               card, campaign.hosts.names[slot.first]));
  }
  if (!kept.empty())
    doubts.push_back(printable(first_few(kept, 4)) + "; check that it was not the cause");
}

// Only mpi_pingpong's results name their NICs, and only some settings do.
void note_other_networks(const History& history, const Campaign& campaign,
                         std::vector<std::string>& doubts) {
  const auto describe = [](const std::string& settings) {
    return settings.empty() ? "MPI's defaults" : in_quotes(settings);
  };
  std::map<std::pair<Id, std::string>, std::set<std::string>> since;  // by host and miniapp
  for (const Run& run : campaign.runs) {
    if (run.outdated || !run.has_results || run.hosts.size() < 2) continue;
    for (const Id host : run.hosts) since[{host, run.miniapp}].insert(run.network);
  }
  for (const Run& run : campaign.runs) {
    if (!run.outdated || !run.has_results || run.hosts.size() < 2) continue;
    for (const Id host : run.hosts) {
      const std::set<std::string>& now = since[{host, run.miniapp}];
      const std::string& name = campaign.hosts.names[host];
      if (now.empty() || now.contains(run.network) || !history.was_repaired(name, run.began))
        continue;
      doubts.push_back(fmt::format(
          "{} ran {} with {} before its repair, and with {} since; check that the retest used the "
          "same NICs",
          name, run.miniapp, describe(run.network), describe(*now.begin())));
      return;
    }
  }
}

// A node may restart outside a job, and work in a rack may knock out a neighbour's cable.
void note_unchecked_nodes(const History& history, std::vector<std::string>& doubts) {
  const double repaired = history.repairs().empty() ? 0 : history.repairs().back().seconds;
  std::vector<std::string> nodes;
  for (const auto& [node, seconds] : history.journal().last_checks) {
    if (seconds <= repaired || seconds < history.journal().job_began) nodes.push_back(node);
  }
  if (nodes.empty() || !history.journal().unchecked.empty()) return;
  doubts.push_back(fmt::format(
      "no check since the last {} has included {}; submit one job on all nodes, to see that they "
      "still work and have not restarted",
      repaired >= history.journal().job_began ? "repair" : "job began", first_few(nodes, 4)));
}

// Those that were the first of some node since a run, whose results another may have set aside.
std::set<std::size_t> repairs_after_runs(const History& history, const Campaign& campaign) {
  std::set<std::size_t> repairs;
  for (const Run& run : campaign.runs) {
    if (!run.outdated) continue;
    for (const Id host : run.hosts) {
      if (const auto repair =
              history.first_repair({history.own_name(campaign.hosts.names[host])}, run.began))
        repairs.insert(*repair);
    }
  }
  return repairs;
}

}  // namespace

std::vector<std::string> doubts_about_repairs(const History& history, const Campaign& campaign) {
  std::vector<std::string> doubts;
  for (const std::size_t line : history.repairs_commented_out())
    doubts.push_back(fmt::format("line {} of --repairs has a time, and is a comment", line));
  note_unchecked_nodes(history, doubts);
  if (history.repairs().empty()) return doubts;
  const std::set<Id> misdated = hosts_with_wrong_dates(campaign);
  if (!misdated.empty()) {
    doubts.push_back(
        "runs on " + campaign.hosts.list(misdated, 4) +
        " have a wrong date, so a repair may set the wrong ones aside; set the clocks, "
        "and move the runs from before the repair away");
  }
  const std::set<std::size_t> after_runs = repairs_after_runs(history, campaign);
  for (std::size_t i = 0; i < history.repairs().size(); ++i) {
    const Repair& repair = history.repairs()[i];
    const std::string name = "the repair of " + first_few(repair.nodes, 2);
    const auto answers = [&](const Loss& loss) {
      return history.first_repair({history.own_name(loss.node)}, loss.seconds) == i;
    };
    const std::vector<std::string>& deaths = campaign.set_aside[i].deaths;
    if (!deaths.empty()) {
      doubts.push_back(fmt::format("before {}, {}; check that the same test has passed since", name,
                                   first_few(deaths, 2)));
    }
    if (campaign.set_aside[i].results.empty() && !after_runs.contains(i) && deaths.empty() &&
        std::ranges::none_of(history.journal().losses, answers))
      doubts.push_back(name + " sets no result aside; check its date and zone");
    if (glob_matches("*[0-9]:[0-5][0-9]", repair.note) ||
        glob_matches("*[0-9]:[0-5][0-9][!:.0-9]*", repair.note))
      doubts.push_back(name + " has a time in its note; give each repair a line");
    std::set<Id> others = hosts_in(repair.note, campaign);
    std::erase_if(others, [&](Id host) {
      return history.was_repaired(campaign.hosts.names[host], repair.seconds);
    });
    if (others.empty()) continue;
    doubts.push_back(fmt::format(
        "{} names {} in its note, or their switch; put all that were touched before the time", name,
        campaign.hosts.list(others, 4)));
  }
  note_cards_taken_out(campaign, doubts);
  note_wrong_cards_kept(campaign, doubts);
  note_other_networks(history, campaign, doubts);
  return doubts;
}

}  // namespace shakedown::signoff
