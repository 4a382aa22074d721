#include "mpi_pingpong/blame/uplinks.hpp"

#include <map>

#include "common/base/text.hpp"
#include "mpi_pingpong/schedule.hpp"

namespace shakedown::pingpong {
namespace {

using Match = Uplinks::Match;

// Latency alone can make a longer path take this many times as long.
constexpr double most_latency_growth = 3;
// Pairs that share a sound uplink still get in one another's way, which pairs below it do not.
constexpr double most_contention = 1.4;

int size_of(const Topology& topology, int number) {
  return static_cast<int>(topology[number].nodes.size());
}

// Each turn has other nodes, or other partners, so that no few slow nodes spoil them all.
Round pair_up(const Topology& topology, Pair switches, int load, std::size_t turn) {
  const std::vector<int>&first = topology[switches.first].nodes,
        &second = topology[switches.second].nodes;
  const std::size_t step = load, other_step = std::ssize(second) == load ? 1 : step;
  Round round;
  for (std::size_t i = 0; i < step; ++i)
    round.push_back(
        {first[(i + turn * step) % first.size()], second[(i + turn * other_step) % second.size()]});
  return round;
}

int distance_between(const Topology& topology, Pair switches) {
  return topology.distance(pair_up(topology, switches, 1, 0).front());
}

// Siblings stand in order of size, and each meets the next two.
std::vector<Match> matches_below(const Topology& topology, const Switch& parent, bool one_way) {
  std::vector<int> ring = parent.children;
  std::ranges::stable_sort(ring, std::greater<>(),
                           [&](int child) { return size_of(topology, child); });
  std::set<std::pair<int, int>> met;
  std::vector<Match> matches;
  for (std::size_t i = 0; i < 2 * ring.size(); ++i) {
    const int a = ring[i % ring.size()], b = ring[(i + 1 + i / ring.size()) % ring.size()];
    if (a == b || !met.emplace(std::min(a, b), std::max(a, b)).second) continue;
    const int load = std::min(size_of(topology, a), size_of(topology, b));
    matches.push_back({{a, b}, load, distance_between(topology, {a, b})});
    if (one_way) matches.push_back({{b, a}, load, matches.back().distance});
  }
  return matches;
}

// As many at once as share no switch.
void play(const Topology& topology, const Measure& measure, std::vector<Match>& matches) {
  std::vector<Match*> waiting;
  waiting.reserve(matches.size());
  for (Match& match : matches) waiting.push_back(&match);
  while (!waiting.empty()) {
    std::set<int> busy;
    std::map<int, Match*> by_first_node;
    Round round;
    std::erase_if(waiting, [&](Match* match) {
      const auto [a, b] = match->switches;
      if (busy.contains(a) || busy.contains(b)) return false;
      busy.insert({a, b});
      for (const Pair pair : pair_up(topology, match->switches, match->load, 0)) {
        round.push_back(pair);
        by_first_node[pair.first] = match;
      }
      return true;
    });
    for (const Timing& timing : measure(round))
      by_first_node.at(timing.nodes.first)->timings.push_back(timing);
  }
}

class Inquest {
 public:
  Inquest(const std::vector<Match>& matches, std::optional<int> rail, Inquiry& inquiry,
          const Measure& measure)
      : topology_(*inquiry.topology), rail_(rail), inquiry_(inquiry), measure_(measure) {
    for (const Match& match : matches) by_distance_[match.distance].push_back(&match);
  }

  std::vector<Finding> hold() {
    for (const auto& [distance, matches] : by_distance_) {
      const std::vector<Doubt> doubts = doubts_among(matches);
      std::set<int> tried;
      for (const Doubt& doubt : doubts) {
        for (const int end : {doubt.match->switches.first, doubt.match->switches.second}) {
          if (!is_explained(*doubt.match) && tried.insert(end).second)
            record(try_switch(end, doubt));
        }
      }
      std::set<std::pair<int, int>> tried_together;
      for (const Doubt& doubt : doubts) {
        const auto [a, b] = doubt.match->switches;
        if (!is_explained(*doubt.match) &&
            tried_together.emplace(std::min(a, b), std::max(a, b)).second)
          record(try_both(doubt));
      }
    }
    return findings_;
  }

 private:
  // A match that was slow, or that had no like to be compared with.
  struct Doubt {
    const Match* match;
    double seconds;
    const Match* sound = nullptr;
    double sound_seconds = 0;
  };

  // A slow uplink slows all of its pairs, and slow nodes only some, so the quick ones count.
  std::optional<double> seconds_of(std::vector<Timing> timings) const {
    const std::vector<double> times = times_in(std::move(timings));
    return times.empty() ? std::nullopt : std::optional(quantile(times, 0.25));
  }

  // A slow node leaves more of an uplink to the others, so a control goes by its pairs' mean rate.
  std::optional<double> timed_control(const Round& round) const {
    const std::vector<double> times = times_in(measure_(round));
    double rate = 0;
    for (const double seconds : times) rate += 1 / seconds / static_cast<double>(times.size());
    return times.empty() ? std::nullopt : std::optional(1 / rate);
  }

  std::vector<double> times_in(std::vector<Timing> timings) const {
    timings = seen_on(rail_, std::move(timings));
    std::erase_if(timings, [&](const Timing& t) { return inquiry_.crosses_slow_switch(t.nodes); });
    return times_of(timings);
  }

  // A sound fabric may be slower under more load, so a match is held to those about as heavy.
  std::vector<Doubt> doubts_among(const std::vector<const Match*>& matches) {
    std::vector<Doubt> played, doubts;
    for (const Match* match : matches) {
      if (const auto seconds = seconds_of(match->timings)) played.push_back({match, *seconds});
    }
    std::ranges::stable_sort(played, {}, &Doubt::seconds);
    std::map<int, std::pair<double, double>> slow_of_all;
    for (Doubt doubt : played) {
      const Pair switches = doubt.match->switches;
      std::vector<const Doubt*> alike;
      for (const Doubt& other : played) {
        const Pair theirs = other.match->switches;
        const bool same = theirs == switches || theirs == Pair{switches.second, switches.first};
        if (!same && 4 * other.match->load >= 3 * doubt.match->load) alike.push_back(&other);
      }
      if (!alike.empty()) {
        doubt.sound = alike[alike.size() / 10]->match;
        doubt.sound_seconds = alike[alike.size() / 10]->seconds;
      }
      const bool slow = doubt.sound != nullptr && doubt.seconds > doubt.sound_seconds * bar();
      for (const int end : {switches.first, switches.second}) {
        auto& [slow_ones, all] = slow_of_all[end];
        slow_ones += slow ? 1 : 0;
        slow_share_[end] = slow_ones / ++all;
      }
      if (slow || doubt.sound == nullptr) doubts.push_back(doubt);
    }
    std::ranges::reverse(doubts);
    return doubts;
  }

  // It plays two siblings by turns, and the control is the match between those.
  std::optional<Finding> try_switch(int number, const Doubt& doubt) const {
    const std::vector<int> others = witnesses(number);
    if (others.size() < 2 || size_of(topology_, number) == 1) return std::nullopt;
    const int load = std::min(
        {size_of(topology_, number), size_of(topology_, others[0]), size_of(topology_, others[1])});
    return try_each_way(inquiry_.one_way, [&](Direction direction) {
      const auto match = [&](int part, std::size_t turn) {
        return pair_up(topology_, facing(direction, part, others[turn % 2]), load, turn / 2);
      };
      return if_confirmed(
          charge({number}, load, doubt),
          retest([&](std::size_t turn) { return timed(match(number, turn)); },
                 [&](std::size_t turn) { return timed_control(match(others[1 - turn % 2], turn)); },
                 {0, bar()}));
    });
  }

  std::vector<int> witnesses(int number) const {
    std::vector<int> others = topology_[topology_[number].parent].children;
    std::erase_if(others, [&](int other) {
      return other == number || inquiry_.slow_switches.contains(other);
    });
    std::ranges::stable_sort(others, {}, [&](int other) {
      const auto share = slow_share_.find(other);
      const bool doubtful = share != slow_share_.end() && share->second >= 0.5;
      return std::pair(doubtful ? share->second : 0, -size_of(topology_, other));
    });
    if (others.size() < 2) return {};
    const int control = distance_between(topology_, {others[0], others[1]});
    const auto is_as_far = [&](int other) {
      return distance_between(topology_, {number, other}) <= control;
    };
    return is_as_far(others[0]) && is_as_far(others[1]) ? others : std::vector<int>{};
  }

  std::optional<Finding> try_both(const Doubt& doubt) const {
    const Pair switches = doubt.match->switches;
    const int load =
        doubt.sound == nullptr ? doubt.match->load : std::min(doubt.match->load, doubt.sound->load);
    // A node that is alone below its switch is tried as a node, if there are others to try it with.
    if (doubt.sound != nullptr && doubt.match->load == 1) return std::nullopt;
    if (doubt.sound == nullptr && inside(switches, 0).empty()) return std::nullopt;
    const Probe control = [&](std::size_t turn) {
      return timed_control(doubt.sound == nullptr
                               ? inside(switches, turn)
                               : pair_up(topology_, doubt.sound->switches, load, turn));
    };
    Standard standard{0, bar()};
    if (doubt.sound == nullptr) {
      const std::optional<double> first = control(0), second = control(1);
      if (!first || !second) return std::nullopt;
      standard.level_seconds = std::min(*first, *second);
      standard.expected = inquiry_.hop_seconds
                              ? most_contention + *inquiry_.hop_seconds / standard.level_seconds
                              : most_latency_growth;
    }
    Finding finding = charge({switches.first, switches.second}, load, doubt);
    finding.against_shorter_paths = doubt.sound == nullptr;
    return try_each_way(inquiry_.one_way, [&](Direction direction) {
      const Probe match = [&](std::size_t turn) {
        return timed(
            pair_up(topology_, facing(direction, switches.first, switches.second), load, turn));
      };
      return if_confirmed(finding, retest(match, control, standard));
    });
  }

  // The longest paths that stay below either switch, all at once.
  Round inside(Pair switches, std::size_t turn) const {
    Round round;
    for (const int end : {switches.first, switches.second}) {
      if (size_of(topology_, end) < 2) continue;
      const Round own = FarSchedule(topology_.branches(end), 1).round(static_cast<int>(turn));
      round.insert(round.end(), own.begin(), own.end());
    }
    return round;
  }

  // Whatever carries all of a switch's traffic cannot be told from it: an only child, or an only
  // node.
  Finding charge(const std::vector<int>& switches, int load, const Doubt& doubt) const {
    Finding finding{
        .pairs_at_once = load, .seconds = doubt.seconds, .fleet_seconds = doubt.sound_seconds};
    for (int number : switches) {
      if (size_of(topology_, number) == 1) finding.nodes.push_back(topology_[number].nodes.front());
      finding.switches.push_back(number);
      while (topology_[number].children.size() == 1)
        finding.switches.push_back(number = topology_[number].children.front());
    }
    return finding;
  }

  void record(const std::optional<Finding>& finding) {
    if (!finding) return;
    inquiry_.slow_switches.insert(finding->switches.begin(), finding->switches.end());
    findings_.push_back(*finding);
  }

  bool is_explained(const Match& match) const {
    return inquiry_.slow_switches.contains(match.switches.first) ||
           inquiry_.slow_switches.contains(match.switches.second);
  }
  std::optional<double> timed(const Round& round) const { return seconds_of(measure_(round)); }
  double bar() const { return 1 + inquiry_.tolerance; }

  const Topology& topology_;
  std::optional<int> rail_;
  Inquiry& inquiry_;
  const Measure& measure_;
  std::map<int, std::vector<const Match*>> by_distance_;
  std::map<int, double> slow_share_;  // by switch, of its matches
  std::vector<Finding> findings_;
};

}  // namespace

Uplinks::Uplinks(const Inquiry& inquiry, const Measure& measure) : measure_(measure) {
  const Topology& topology = *inquiry.topology;
  std::map<int, std::vector<Match>> by_level;
  for (const Switch& parent : topology.switches()) {
    for (Match& match : matches_below(topology, parent, inquiry.one_way))
      by_level[parent.level].push_back(std::move(match));
  }
  for (auto& [level, matches] : by_level) {
    play(topology, measure, matches);
    matches_.insert(matches_.end(), matches.begin(), matches.end());
  }
}

std::vector<Finding> Uplinks::find(std::optional<int> rail, Inquiry& inquiry) const {
  return Inquest(matches_, rail, inquiry, measure_).hold();
}

}  // namespace shakedown::pingpong
