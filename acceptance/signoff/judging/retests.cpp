#include "acceptance/signoff/judging/retests.hpp"

#include <fmt/format.h>

namespace shakedown::signoff {
namespace {

// By name or hostlist, among any words and marks.
std::set<Id> hosts_in(std::string note, const Hosts& hosts) {
  std::ranges::replace_if(
      note, [](char c) { return contains(std::string_view("/<>+&()=:*?"), c); }, ' ');
  std::set<Id> found;
  std::vector<std::string> absent;
  for (std::string& word : hostlist_words(note)) {
    word.erase(word.find_last_not_of(".-!") + 1);
    found.merge(hosts.select(word, absent));
  }
  return found;
}

std::set<Id> hosts_verified(const Campaign& campaign, const App& app, const Case& axes, Id after) {
  std::set<Id> hosts;
  for (const Series& series : app.series) {
    if (series.parameters.only(app.schema.axis_names()) != axes) continue;
    for (const Reading& reading : series.readings) {
      if (reading.status != Status::verified || reading.launch <= after) continue;
      const std::vector<Id>& own = campaign.hosts_behind(app, reading);
      hosts.insert(own.begin(), own.end());
    }
  }
  return hosts;
}

}  // namespace

std::vector<std::string> doubts_about_repairs(const History& history, const Campaign& campaign) {
  std::vector<std::string> doubts;
  for (const std::size_t line : history.repairs_commented_out())
    doubts.push_back(fmt::format("line {} of --repairs has a time, and is a comment", line));
  for (std::size_t i = 0; i < history.repairs().size(); ++i) {
    const Repair& repair = history.repairs()[i];
    const std::string name = "the repair of " + first_few(repair.nodes, 2);
    const auto answers = [&](const Loss& loss) {
      return history.first_repair({history.own_name(loss.node)}, loss.seconds) == i;
    };
    if (campaign.set_aside[i].results.empty() &&
        std::ranges::none_of(history.journal().losses, answers))
      doubts.push_back(name + " sets no result aside; check its date and zone");
    std::set<Id> others = hosts_in(repair.note, campaign.hosts);
    std::erase_if(others, [&](Id host) {
      return history.first_repair({history.own_name(campaign.hosts.names[host])}, repair.seconds)
          .has_value();
    });
    if (others.empty()) continue;
    doubts.push_back(
        fmt::format("{} names {} in its note; put all that were touched before the time", name,
                    campaign.hosts.list(others, 4)));
  }
  return doubts;
}

std::vector<std::string> wrong_answers_not_retested(const Campaign& campaign) {
  std::vector<std::string> open;
  for (const auto& [name, app] : campaign.apps) {
    for (const Series& series : app.series) {
      std::map<Id, std::set<Id>> by_launch;
      for (const Reading& reading : series.readings) {
        if (!reading.was_wrong) continue;
        const std::vector<Id>& hosts = campaign.hosts_behind(app, reading);
        by_launch[reading.launch].insert(hosts.begin(), hosts.end());
      }
      const Case axes = series.parameters.only(app.schema.axis_names());
      std::set<Id> owed;
      for (const auto& [launch, hosts] : by_launch) {
        std::ranges::set_difference(hosts, hosts_verified(campaign, app, axes, launch),
                                    std::inserter(owed, owed.end()));
      }
      owed.erase(owed.lower_bound(campaign.hosts.members), owed.end());
      if (owed.empty()) continue;
      open.push_back(fmt::format("{} {} was wrong before a repair; run it again on {}", name,
                                 app.schema.display(axes), campaign.hosts.list(owed, 4)));
    }
  }
  return open;
}

}  // namespace shakedown::signoff
