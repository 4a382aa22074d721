#include "acceptance/signoff/judging/retests.hpp"

#include <fmt/ranges.h>

#include <ranges>

#include "acceptance/signoff/campaign/sightings.hpp"
#include "acceptance/signoff/judging/racks.hpp"
#include "common/results/table.hpp"

namespace shakedown::signoff {
namespace {

// The part that gave a result, and how hard it was driven.
struct Attempt {
  const Subject* subject;
  const Run* run;
  const Case* parameters;
  const std::vector<Id>* hosts;
  std::size_t ranks;  // that gave one for this subject in that run
};

// Of one case, whichever results `fits` picks.
std::vector<Attempt> attempts_in(const Campaign& campaign, const App& app, const Series& series,
                                 bool (*fits)(const Reading&)) {
  std::map<std::pair<Id, Id>, std::size_t> ranks;
  for (const Reading& reading : series.readings) {
    if (campaign.runs[reading.run].ranks_per_node > 1) ++ranks[{reading.run, reading.subject}];
  }
  std::vector<Attempt> attempts;
  for (const Reading& reading : series.readings) {
    if (!fits(reading)) continue;
    const auto found = ranks.find({reading.run, reading.subject});
    attempts.push_back({&app.subjects[reading.subject], &campaign.runs[reading.run],
                        &series.parameters, &campaign.hosts_behind(app, reading),
                        found != ranks.end() ? found->second : 1});
  }
  return attempts;
}

// Where the card went after that launch.
Slot whereabouts(Slot slot, Id launch, std::span<const Move> moves) {
  for (const Move& move : moves) {
    if (move.from != slot || move.launch <= launch) continue;
    slot = move.to;
    launch = move.launch;
  }
  return slot;
}

// What a device goes by: its card, then its place. Empty for other subjects. With `moves`, the
// place is where the card went after the launch.
std::vector<std::string> device_names(const Attempt& attempt, std::span<const Move> moves = {}) {
  const Subject& subject = *attempt.subject;
  std::set<Slot> slots;
  for (const Slot& slot : devices_in(subject.fields, subject.hosts))
    slots.insert(subject.fields.has("peer") ? slot : whereabouts(slot, attempt.run->launch, moves));
  if (slots.empty()) return {};
  const std::string card = card_in(subject.fields), place = fmt::format("{}", slots);
  return {is_uuid(card) ? card : place, place};
}

// With as many ranks, senders, threads and pairs that crossed with it, on the same mount and
// through the same NICs.
bool is_as_hard(const Attempt& right, const Attempt& wrong) {
  const auto threads = [](const Attempt& attempt) {
    return attempt.parameters->has("threads") ? attempt.parameters->count("threads") : 0;
  };
  const auto has_its_nics = [&](Id host) {
    const auto then = wrong.run->nics.find({host, wrong.subject->rail});
    const auto now = right.run->nics.find({host, right.subject->rail});
    return then == wrong.run->nics.end() ||
           (now != right.run->nics.end() && std::ranges::includes(now->second, then->second));
  };
  const bool shares_uplinks = rule_holds("pairing=far", *wrong.parameters);
  return (!shares_uplinks || right.run->hosts.size() >= wrong.run->hosts.size()) &&
         right.run->ranks_per_node >= wrong.run->ranks_per_node &&
         (!has_direction(*wrong.parameters, *wrong.run) || right.ranks >= wrong.ranks) &&
         (wrong.subject->fields.has("device_id") || threads(right) >= threads(wrong)) &&
         (wrong.run->mount.empty() || right.run->volume == wrong.run->volume) &&
         std::ranges::all_of(*wrong.hosts, has_its_nics);
}

// The right answers of one miniapp.
class RightAnswers {
 public:
  RightAnswers(const Campaign& campaign, const App& app)
      : app_(app), axes_(app.schema.axis_names()) {
    const auto is_right = [](const Reading& r) { return r.status == Status::verified; };
    std::set<const Subject*> subjects;
    for (const Series& series : app.series) {
      auto& by_host = attempts_[series.parameters.only(axes_).str()];
      for (const Attempt& attempt : attempts_in(campaign, app, series, is_right)) {
        for (const Id host : *attempt.hosts) by_host[host].push_back(attempt);
        if (!subjects.insert(attempt.subject).second) continue;
        for (const std::string& name : device_names(attempt))
          devices_[name].insert(attempt.hosts->front());
      }
    }
  }

  bool make_up_for(const Attempt& wrong, const Campaign& campaign) {
    if (std::ranges::max(*wrong.hosts) >= campaign.hosts.members)
      return follow_members(wrong, campaign.hosts.members);
    return repeat(wrong, campaign.moves) && follow_cards(wrong, campaign.moves);
  }

  // Whether one later launch was right on all of these hosts, in that case.
  bool came_together(const std::set<Id>& hosts, const Attempt& wrong) {
    auto& by_host = attempts_[wrong.parameters->only(axes_).str()];
    std::map<Id, std::set<Id>> present;  // by launch
    for (const Id host : hosts) {
      for (const Attempt& right : by_host[host]) {
        if (right.run->launch > wrong.run->launch) present[right.run->launch].insert(host);
      }
    }
    return std::ranges::any_of(present, [&](const auto& launch) { return launch.second == hosts; });
  }

 private:
  // Whether a launch since the repair was shown that card, or not all that are on its node's bus.
  bool may_remain(const Slot& slot) const {
    std::set<std::string> shown;
    std::uint64_t on_node = 0;
    const auto [first, last] = app_.devices.equal_range(slot.first);
    for (const auto& [host, device] : std::ranges::subrange(first, last)) {
      if (!device.has("gone")) shown.insert(device.text("device_id"));
      if (device.has("on_node")) on_node = std::max(on_node, device.count("on_node"));
    }
    return shown.contains(slot.second) || shown.size() < on_node;
  }

  // A card is owed wherever it went. If it is gone, its successor in the slot is, or else any.
  bool repeat(const Attempt& wrong, std::span<const Move> moves) {
    const std::vector<std::string> names = device_names(wrong, moves);
    const auto device =
        std::ranges::find_if(names, [&](const auto& name) { return devices_.contains(name); });
    if (device == names.end() && names != device_names(wrong)) return false;
    const bool one_way =
        wrong.subject->hosts.size() == 2 && has_direction(*wrong.parameters, *wrong.run);
    const auto is_same_part = [&](const Attempt& right) {
      if (one_way && *right.hosts != *wrong.hosts) return false;
      if (device != names.end()) return contains(device_names(right), *device);
      if (!wrong.subject->fields.has("host"))
        return std::ranges::includes(*right.hosts, *wrong.hosts);
      return std::ranges::is_permutation(*right.hosts, *wrong.hosts) &&
             (!wrong.subject->rail || wrong.subject->rail == right.subject->rail);
    };
    const auto is_repeat = [&](const Attempt& right) {
      return right.run->launch > wrong.run->launch && is_same_part(right) &&
             is_as_hard(right, wrong);
    };
    auto& by_host = attempts_[wrong.parameters->only(axes_).str()];
    return std::ranges::any_of(
        device != names.end() ? devices_.at(*device) : std::set{wrong.hosts->front()},
        [&](Id host) { return std::ranges::any_of(by_host[host], is_repeat); });
  }

  // Where strangers had a part, each of the machine's own hosts is owed with any partner.
  bool follow_members(const Attempt& wrong, Id members) {
    auto& by_host = attempts_[wrong.parameters->only(axes_).str()];
    const auto is_later = [&](const Attempt& right) {
      return right.run->launch > wrong.run->launch;
    };
    return std::ranges::all_of(*wrong.hosts, [&](Id host) {
      return host >= members || std::ranges::any_of(by_host[host], is_later);
    });
  }

  // The same for each card of a pair, in its part as sender or receiver, and for a lone one that
  // was only hidden.
  bool follow_cards(const Attempt& wrong, std::span<const Move> moves) {
    const std::vector<Slot> ends = devices_in(wrong.subject->fields, wrong.subject->hosts);
    auto& by_host = attempts_[wrong.parameters->only(axes_).str()];
    for (std::size_t end = 0; end < ends.size(); ++end) {
      const Slot slot = whereabouts(ends[end], wrong.run->launch, moves);
      const auto has_card = [&](const Attempt& right) {
        const std::vector<Slot> now = devices_in(right.subject->fields, right.subject->hosts);
        return right.run->launch > wrong.run->launch && now.size() == ends.size() &&
               (has_direction(*wrong.parameters, *wrong.run) ? now[end] == slot
                                                             : contains(now, slot));
      };
      if ((slot != ends[end] || may_remain(slot)) &&
          std::ranges::none_of(by_host[slot.first], has_card))
        return false;
    }
    return true;
  }

  const App& app_;
  std::vector<std::string> axes_;
  std::map<std::string, std::map<Id, std::vector<Attempt>>> attempts_;  // by axes, then host
  std::map<std::string, std::set<Id>> devices_;                         // and their hosts
};

// By launch, the hosts whose load may have been the cause: three or more that were wrong at once,
// or all the clients of a file system's servers.
std::map<Id, std::set<Id>> crowds_in(const std::vector<Attempt>& wrongs, Id members) {
  std::map<Id, std::set<Id>> crowds;
  std::set<Id> on_servers;
  for (const Attempt& wrong : wrongs) {
    const Run& run = *wrong.run;
    const bool is_shared = !run.filesystem.empty() && !is_local(run.filesystem);
    if (is_shared && !on_servers.insert(run.launch).second) continue;
    for (const Id host : is_shared ? run.hosts : *wrong.hosts) {
      if (host < members) crowds[run.launch].insert(host);
    }
  }
  std::erase_if(crowds, [&](const auto& crowd) {
    return crowd.second.size() < fewest_together && !on_servers.contains(crowd.first);
  });
  return crowds;
}

}  // namespace

std::vector<std::string> wrong_answers_not_retested(const Campaign& campaign) {
  std::vector<std::string> open;
  for (const auto& [name, app] : campaign.apps) {
    std::optional<RightAnswers> right;
    std::set<const Run*> named;
    const auto was_wrong = [](const Reading& reading) { return reading.was_wrong; };
    for (const Series& series : app.series) {
      if (std::ranges::none_of(series.readings, was_wrong)) continue;
      const std::vector<Attempt> wrongs = attempts_in(campaign, app, series, was_wrong);
      std::map<Id, std::set<Id>> crowds = crowds_in(wrongs, campaign.hosts.members);
      for (const Attempt& wrong : wrongs) {
        if (wrong.hosts->empty() || named.contains(wrong.run)) continue;
        if (!right) right.emplace(campaign, app);
        const auto crowd = crowds.extract(wrong.run->launch);
        const bool lacks_crowd = crowd && !right->came_together(crowd.mapped(), wrong);
        if (!lacks_crowd && right->make_up_for(wrong, campaign)) continue;
        named.insert(wrong.run);
        open.push_back(fmt::format(
            "{} was wrong before a repair in {} {}; launch that again as in {}, {}"
            "wherever its cards now are, or if it no longer exists, move the file away",
            describe_subject(wrong.subject->fields), name, app.schema.display(series.parameters),
            wrong.run->file,
            lacks_crowd ? "on " + campaign.hosts.list(crowd.mapped(), 4) + " at once, " : ""));
      }
    }
  }
  return open;
}

}  // namespace shakedown::signoff
