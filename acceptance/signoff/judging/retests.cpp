#include "acceptance/signoff/judging/retests.hpp"

#include <fmt/ranges.h>

#include <ctime>

#include "acceptance/signoff/campaign/sightings.hpp"
#include "common/results/table.hpp"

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

// The part that gave a result, and how hard it was driven.
struct Attempt {
  const Subject* subject;
  const Run* run;
  const Case* parameters;
  const std::vector<Id>* hosts;
};

// What a device goes by: its card, then its place. Empty for other subjects.
std::vector<std::string> device_names(const Subject& subject) {
  const auto ends = devices_in(subject.fields, subject.hosts);
  const std::set<std::pair<Id, std::string>> places(ends.begin(), ends.end());
  if (places.empty()) return {};
  const std::string card = card_in(subject.fields), place = fmt::format("{}", places);
  return {is_uuid(card) ? card : place, place};
}

// The right answers of one miniapp.
class RightAnswers {
 public:
  RightAnswers(const Campaign& campaign, const App& app) : axes_(app.schema.axis_names()) {
    std::set<Id> subjects;
    for (const Series& series : app.series) {
      auto& by_host = attempts_[series.parameters.only(axes_).str()];
      for (const Reading& reading : series.readings) {
        if (reading.status != Status::verified) continue;
        const Attempt attempt = attempt_of(campaign, app, reading);
        for (const Id host : *attempt.hosts) by_host[host].push_back(attempt);
        if (!subjects.insert(reading.subject).second) continue;
        for (const std::string& name : device_names(*attempt.subject))
          devices_[name].insert(attempt.hosts->front());
      }
    }
  }

  static Attempt attempt_of(const Campaign& campaign, const App& app, const Reading& reading) {
    return {&app.subjects[reading.subject], &campaign.runs[reading.run],
            &app.series[reading.series].parameters, &campaign.hosts_behind(app, reading)};
  }

  // A card is owed wherever it went. If it is gone, its successor in the slot is, or else any.
  bool repeat(const Attempt& wrong) {
    const std::vector<std::string> names = device_names(*wrong.subject);
    const auto device =
        std::ranges::find_if(names, [&](const auto& name) { return devices_.contains(name); });
    const auto is_same_part = [&](const Attempt& right) {
      if (device != names.end()) return contains(device_names(*right.subject), *device);
      if (!wrong.subject->fields.has("host"))
        return std::ranges::includes(*right.hosts, *wrong.hosts);
      return std::ranges::is_permutation(*right.hosts, *wrong.hosts) &&
             (!wrong.subject->rail || wrong.subject->rail == right.subject->rail);
    };
    const auto is_repeat = [&](const Attempt& right) {
      return right.run->launch > wrong.run->launch && is_same_part(right) &&
             right.run->ranks_per_node >= wrong.run->ranks_per_node &&
             (wrong.run->mount.empty() || right.run->mount == wrong.run->mount);
    };
    auto& by_host = attempts_[wrong.parameters->only(axes_).str()];
    return std::ranges::any_of(
        device != names.end() ? devices_.at(*device) : std::set{wrong.hosts->front()},
        [&](Id host) { return std::ranges::any_of(by_host[host], is_repeat); });
  }

 private:
  std::vector<std::string> axes_;
  std::map<std::string, std::map<Id, std::vector<Attempt>>> attempts_;  // by axes, then host
  std::map<std::string, std::set<Id>> devices_;                         // and their hosts
};

}  // namespace

std::vector<std::string> doubts_about_repairs(const History& history, const Campaign& campaign) {
  std::vector<std::string> doubts;
  for (const std::size_t line : history.repairs_commented_out())
    doubts.push_back(fmt::format("line {} of --repairs has a time, and is a comment", line));
  const std::set<Id> misdated =
      history.repairs().empty() ? std::set<Id>() : hosts_with_wrong_dates(campaign);
  if (!misdated.empty()) {
    doubts.push_back(
        "runs on " + campaign.hosts.list(misdated, 4) +
        " have a wrong date, so a repair may set the wrong ones aside; set the clocks, "
        "and move the runs from before the repair away");
  }
  for (std::size_t i = 0; i < history.repairs().size(); ++i) {
    const Repair& repair = history.repairs()[i];
    const std::string name = "the repair of " + first_few(repair.nodes, 2);
    const auto answers = [&](const Loss& loss) {
      return history.first_repair({history.own_name(loss.node)}, loss.seconds) == i;
    };
    if (campaign.set_aside[i].results.empty() &&
        std::ranges::none_of(history.journal().losses, answers))
      doubts.push_back(name + " sets no result aside; check its date and zone");
    if (glob_matches("*[0-9]:[0-5][0-9]", repair.note) ||
        glob_matches("*[0-9]:[0-5][0-9][!:.0-9]*", repair.note))
      doubts.push_back(name + " has a time in its note; give each repair a line");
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
    std::optional<RightAnswers> right;
    std::set<Id> named;  // runs
    for (const Series& series : app.series) {
      for (const Reading& reading : series.readings) {
        if (!reading.was_wrong || named.contains(reading.run)) continue;
        const Attempt wrong = RightAnswers::attempt_of(campaign, app, reading);
        if (wrong.hosts->empty() || std::ranges::max(*wrong.hosts) >= campaign.hosts.members)
          continue;
        if (!right) right.emplace(campaign, app);
        if (right->repeat(wrong)) continue;
        named.insert(reading.run);
        open.push_back(fmt::format(
            "{} was wrong before a repair in {} {}; launch that again as in {}, or if it no longer "
            "exists, move the file away",
            describe_subject(wrong.subject->fields), name, app.schema.display(series.parameters),
            wrong.run->file));
      }
    }
  }
  return open;
}

}  // namespace shakedown::signoff
