#include "acceptance/signoff/judging/retests.hpp"

#include <fmt/ranges.h>

#include "acceptance/signoff/campaign/sightings.hpp"
#include "common/results/table.hpp"

namespace shakedown::signoff {
namespace {

// The part that gave a result, and how hard it was driven.
struct Attempt {
  const Subject* subject;
  const Run* run;
  const Case* parameters;
  const std::vector<Id>* hosts;
};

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

// With as many ranks, threads and pairs that crossed with it, on the same mount and through the
// same NICs.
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
         (wrong.subject->fields.has("device_id") || threads(right) >= threads(wrong)) &&
         (wrong.run->mount.empty() || right.run->volume == wrong.run->volume) &&
         std::ranges::all_of(*wrong.hosts, has_its_nics);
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
        for (const std::string& name : device_names(attempt))
          devices_[name].insert(attempt.hosts->front());
      }
    }
  }

  static Attempt attempt_of(const Campaign& campaign, const App& app, const Reading& reading) {
    return {&app.subjects[reading.subject], &campaign.runs[reading.run],
            &app.series[reading.series].parameters, &campaign.hosts_behind(app, reading)};
  }

  bool make_up_for(const Attempt& wrong, const Campaign& campaign) {
    if (std::ranges::max(*wrong.hosts) >= campaign.hosts.members)
      return follow_members(wrong, campaign.hosts.members);
    return repeat(wrong, campaign.moves) && follow_cards(wrong, campaign.moves);
  }

 private:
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

  // The same for each card of a pair, in its part as sender or receiver.
  bool follow_cards(const Attempt& wrong, std::span<const Move> moves) {
    const std::vector<Slot> ends = devices_in(wrong.subject->fields, wrong.subject->hosts);
    auto& by_host = attempts_[wrong.parameters->only(axes_).str()];
    for (std::size_t end = 0; ends.size() == 2 && end < 2; ++end) {
      const Slot slot = whereabouts(ends[end], wrong.run->launch, moves);
      const auto has_card = [&](const Attempt& right) {
        const std::vector<Slot> now = devices_in(right.subject->fields, right.subject->hosts);
        return right.run->launch > wrong.run->launch && now.size() == 2 &&
               (has_direction(*wrong.parameters, *wrong.run) ? now[end] == slot
                                                             : contains(now, slot));
      };
      if (slot != ends[end] && std::ranges::none_of(by_host[slot.first], has_card)) return false;
    }
    return true;
  }

  std::vector<std::string> axes_;
  std::map<std::string, std::map<Id, std::vector<Attempt>>> attempts_;  // by axes, then host
  std::map<std::string, std::set<Id>> devices_;                         // and their hosts
};

}  // namespace

std::vector<std::string> wrong_answers_not_retested(const Campaign& campaign) {
  std::vector<std::string> open;
  for (const auto& [name, app] : campaign.apps) {
    std::optional<RightAnswers> right;
    std::set<Id> named;  // runs
    for (const Series& series : app.series) {
      for (const Reading& reading : series.readings) {
        if (!reading.was_wrong || named.contains(reading.run)) continue;
        const Attempt wrong = RightAnswers::attempt_of(campaign, app, reading);
        if (wrong.hosts->empty()) continue;
        if (!right) right.emplace(campaign, app);
        if (right->make_up_for(wrong, campaign)) continue;
        named.insert(reading.run);
        open.push_back(
            fmt::format("{} was wrong before a repair in {} {}; launch that again as in {}, "
                        "wherever its cards now are, or if it no longer exists, move the file away",
                        describe_subject(wrong.subject->fields), name,
                        app.schema.display(series.parameters), wrong.run->file));
      }
    }
  }
  return open;
}

}  // namespace shakedown::signoff
