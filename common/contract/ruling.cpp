#include "common/contract/ruling.hpp"

#include <fmt/format.h>

#include <cmath>
#include <memory_resource>
#include <numeric>

#include "common/results/table.hpp"

namespace shakedown {
namespace {

using Pairs = std::set<std::pair<Id, Id>>;
using Models = std::map<std::string, std::set<std::string>>;  // the ids of each; pairs name none
using Launches = std::pmr::map<Id, const Exhibit*>;           // in order of starting

class Hearing {
 public:
  Hearing(const Schema& schema, const BoundClause& bound, const Machine& machine)
      : schema_(schema), bound_(bound), clause_(bound.clause), machine_(machine) {
    for (const std::set<Id>& end : ends_) owed_.insert(end.begin(), end.end());
    for (Id host = 0; ends_.empty() && host < machine.hosts.members; ++host) owed_.insert(host);
    std::erase_if(owed_, [&](Id host) { return is_stranger(host); });
    if (!absent_.empty()) later("there is no host " + first_few(absent_, 4) + "; run there too");
  }

  void hear(const Case& wanted, Exhibits exhibits) {
    scratch_.release();
    Exhibits set_aside;
    std::string nearest;
    Pairs elsewhere;  // They have other hops than the clause.
    had_help_.clear();
    std::erase_if(exhibits, [&](const Exhibit& e) {
      const bool about = is_about(e);
      if (about && e.set_aside) set_aside.push_back(e);
      if (about || e.set_aside) return e.set_aside;
      if (nearest.empty()) nearest = trim(describe(e) + ' ' + e.run->storage.str());
      if (e.hosts->size() == 2 && !passes_filters(e.parameters->only({"hops"}), {}, false))
        elsewhere.insert(std::minmax(e.hosts->front(), e.hosts->back()));
      if (clause_.is_aggregate()) had_help_[{e.run, e.parameters->only({"link"}).str()}] = true;
      return true;
    });
    if (exhibits.empty()) owe_case(wanted, nearest);
    const Exhibits believed = believe(exhibits);
    const Exhibits evidence = own(believed);
    strangers_ = strangers_ || evidence.size() < believed.size();
    if (evidence.size() < exhibits.size()) owe_results(exhibits, evidence);
    if (evidence.empty()) owe_case(wanted, "");
    owe_hardware(wanted, evidence, elsewhere);
    if (machine_.one_launch) owe_campaign();
    owe_subjects(wanted, evidence);
    if (machine_.debt_in) later(machine_.debt_in(wanted, evidence, set_aside));
    if (clause_.relative()) return weigh_against_peers(believed);
    if (!believed.empty()) weigh(believed);
  }

  Judgement close() {
    if (verdict_.measured && clause_.limit > 0) {
      verdict_.margin = 100 * (*verdict_.measured - clause_.limit) / clause_.limit *
                        (clause_.is_floor() ? 1 : -1);
    }
    if (!judgement_.untested.empty() && verdict_.matches > 0) {
      gap_ += fmt::format("{}not measured on {}: {}; run there, or narrow the clause with host=",
                          gap_.empty() ? "" : "; ", counted(judgement_.untested.size(), "host"),
                          machine_.hosts.list(judgement_.untested, 4));
    }
    verdict_.ruling = ruling();
    std::vector<std::string> reasons = {gap_.starts_with(wrong_) ? "" : wrong_, clause_.doubt};
    if (!wrong_.empty() || clause_.doubt.empty()) {
      const std::string slow = first_few({slow_.begin(), slow_.end()}, 3);
      if (!slow.empty()) reasons.push_back("missed by " + slow + "; repair, and run again");
      if (slow_median_)
        reasons.emplace_back("the median is itself slow, so 100 % is what the best quarter reach");
      reasons.insert(reasons.end(), {machine_.doubt, gap_, later_});
      if (strangers_ && !(gap_ + later_).empty())
        reasons.emplace_back("results that other hosts or pairs had a part in do not count");
    }
    if (verdict_.ruling == Ruling::deferred && !why_elsewhere().empty())
      reasons = {why_elsewhere()};
    std::erase(reasons, "");
    verdict_.reason = join(reasons, "; ");
    return std::move(judgement_);
  }

 private:
  Ruling ruling() const {
    if (!wrong_.empty()) return Ruling::fail;
    if (!clause_.doubt.empty()) return Ruling::not_tested;
    // One launch leaves a miss to the campaign, if that can outvote it and nothing else is amiss.
    const bool pooled = clause_.launches > 1 || clause_.duration_seconds > 0;
    const bool outvotable = clause_.unit.base == "%" || (pooled && clause_.across != Across::worst);
    if (!slow_.empty() && !(machine_.one_launch && outvotable && gap_.empty())) return Ruling::fail;
    if (!why_elsewhere().empty()) return Ruling::deferred;
    if (!gap_.empty() || !machine_.doubt.empty()) return Ruling::not_tested;
    if (later_.empty()) return Ruling::pass;
    return machine_.one_launch ? Ruling::deferred : Ruling::not_tested;
  }

  // 1. What is owed?

  // What this launch should have delivered, and what only more of them can; the first of each.
  void owe(const std::string& what) { gap_ = gap_.empty() ? what : gap_; }
  void later(const std::string& what) { later_ = later_.empty() ? what : later_; }

  // Every subject that a run attempted.
  void owe_results(const Exhibits& exhibits, const Exhibits& evidence) {
    std::map<std::uint64_t, Id> until;  // by route: the launch after its last sound one
    for (const Exhibit& e : evidence) until[e.route] = std::max(until[e.route], e.run->launch + 1);
    for (const Exhibit& e : exhibits) {
      const std::string why = objection(e);
      // Others make up for a lack of samples, unless it was slow. A label may be a new fault, so
      // only later ones do.
      const bool made_good =
          e.samples > 0 && !contains(*e.labels, "cut-short") &&
          until[e.route] > (e.figure && e.samples >= clause_.samples ? e.run->launch : 0);
      if (!why.empty() && !made_good && !is_stranger(e)) return owe(describe(e) + ": " + why);
    }
  }

  void owe_case(const Case& wanted, const std::string& nearest) {
    std::string text = "no result for " + schema_.display(wanted) + bound_.filters_text();
    if (clause_.ranks_per_node > 0)
      text += fmt::format(" ranks_per_node={}", clause_.ranks_per_node);
    if (open_link_) text += " (an open link means inter-node)";
    owe(text + (nearest.empty()
                    ? "; run it with --limits, and no flag or preset that leaves it out"
                    : ", only for others such as " + nearest + "; mend the launch or the clause"));
  }

  // Every host, every device that a run saw on them, and under pairing=all every pair but these.
  void owe_hardware(const Case& wanted, const Exhibits& evidence, Pairs pairs) {
    std::map<Id, Models> measured;
    for (const Exhibit& e : evidence) {
      for (const Id host : *e.hosts) measured[host];
      if (e.hosts->size() == 2) pairs.insert(std::minmax(e.hosts->front(), e.hosts->back()));
      for (const auto& [host, id] : devices_in(*e.subject, *e.hosts))
        measured[host][paired_ ? "" : e.subject->only({"device"}).str()].insert(id);
    }
    for (const Id host : owed_) {
      const auto models = measured.find(host);
      if (models == measured.end()) {
        judgement_.untested.insert(host);
        continue;
      }
      const auto [first, last] = machine_.devices.equal_range(host);
      for (auto entry = first; entry != last && rule_holds("memory!=host", wanted); ++entry)
        owe_device(host, entry->second, models->second);
    }
    if (!rule_holds("pairing=all rounds!=*", wanted) || !judgement_.untested.empty()) return;
    for (const Id a : ends_.empty() ? owed_ : ends_.front()) {
      for (const Id b : ends_.empty() ? owed_ : ends_.back()) {
        if (a == b || is_stranger(std::max(a, b)) || pairs.contains(std::minmax(a, b))) continue;
        return owe("pairing=all never paired " + machine_.hosts.list({a, b}, 2) + "; run on both");
      }
    }
  }

  void owe_device(Id host, const Fields& device, Models& models) {
    const std::set<std::string>& measured = models[paired_ ? "" : device.only({"device"}).str()];
    if (!passes_filters(device, device, !paired_)) return;
    const std::string cure = paired_ ? "; start a rank for each GPU, with rails=all if pairing=all"
                                     : "; run on every device";
    const std::string name = describe_subject(device.only(schema_.subject));
    if (device.has("gone")) {
      owe(name +
          " is no longer there; restore it and run again, or if it was replaced, list the repair");
    } else if (!measured.contains(device.text("device_id"))) {
      if (device.has("task")) return later(name + " was left to another task; signoff joins them");
      judgement_.unfinished.insert(host);
      owe(name + " was seen and not measured" + cure + ", or leave it out in where");
    } else if (device.has("on_node") && measured.size() < device.count("on_node") &&
               passes_filters({}, {{"device_id", "0000:ff:ff.7"}}, false)) {  // a hidden card
      judgement_.unfinished.insert(host);
      later(fmt::format("{} is one of {} on its node, of which {} got measured{}", name,
                        device.count("on_node"), measured.size(), cure));
    }
  }

  // What no one launch can pay. For a campaign, Machine::debt_in counts it.
  void owe_campaign() {
    constexpr auto of_hardware =
        "name=*gpu*,*device*,*card*,*accel*,*pair*,*disk*,*drive*,*node*,*host*,*client*,*q*ty*";
    if (clause_.duration_seconds > 0) later("a duration takes a campaign");
    if (clause_.launches > 1) later(fmt::format("it needs {} launches", clause_.launches));
    if (clause_.unit.base == "%") later("signoff works out a figure in %, from the whole campaign");
    for (const auto& [header, cell] : clause_.notes) {
      if (glob_matches("[0-9]*", cell.text()) && rule_holds(of_hardware, {{"name", lower(header)}}))
        later("signoff holds a campaign to the count under " + in_quotes(header));
    }
  }

  // A CPU never makes up for a GPU, unless the clause says which kinds it counts.
  std::size_t count_subjects(const Exhibits& evidence) const {
    std::set<Id> cpus, others, aliases;
    Pairs pairs;  // Each counts once, on however many rails.
    const bool by_kind = !clause_.names("device_type") && !clause_.names("backend");
    for (const Exhibit& e : evidence) {
      if (!e.subject->has("rail") ||
          pairs.insert(std::minmax(e.hosts->front(), e.hosts->back())).second)
        (by_kind && is_cpu(e) ? cpus : others).insert(e.identity);
      if (e.aliases != nullptr) aliases.insert(e.aliases->begin(), e.aliases->end());
    }
    return std::ranges::count_if(others.empty() ? cpus : others,
                                 [&](Id subject) { return !aliases.contains(subject); });
  }

  void owe_subjects(const Case& wanted, const Exhibits& evidence) {
    const std::size_t subjects = count_subjects(evidence);
    judgement_.subjects = std::min(judgement_.subjects, subjects);
    if (subjects >= clause_.subjects || evidence.empty()) return;
    later(fmt::format("it needs {} subjects, and has {} at {}; run on more", clause_.subjects,
                      subjects, schema_.display(wanted)));
  }

  // Empty unless this is one launch, and the clause is about others.
  std::string why_elsewhere() const {
    if (!machine_.one_launch) return {};
    if (std::ranges::any_of(ends_, &std::set<Id>::empty)) return "its hosts are not in this run";
    if (!other_ranks_) return {};
    return fmt::format("it needs a run with ranks_per_node={}", clause_.ranks_per_node);
  }

  // 2. What is evidence?

  bool is_stranger(Id host) const { return host >= machine_.hosts.members; }
  bool is_stranger(const Exhibit& e) const {
    if (e.subject->has("host") && !clause_.is_aggregate())
      return !e.hosts->empty() && is_stranger(std::ranges::max(*e.hosts));
    // The figure is of the whole run, which must have had no help from other hosts or pairs.
    const auto [entry, fresh] = had_help_.try_emplace({e.run, e.parameters->only({"link"}).str()});
    if (fresh)
      entry->second =
          !std::ranges::all_of(e.run->hosts, [&](Id host) { return owed_.contains(host); });
    return entry->second;
  }
  // Strangers are held to the limit, but pay no debt and set no reference.
  Exhibits own(Exhibits exhibits) const {
    std::erase_if(exhibits, [&](const Exhibit& e) { return is_stranger(e); });
    return exhibits;
  }

  // What failed before it could observe a key, or say what device it is, may be what is meant.
  bool passes_filters(const Fields& observed, const Fields& subject, bool complete,
                      const Fields& storage = {}) const {
    if (subject.has("device_id") && subject.text("device_id").starts_with("unknown#")) return true;
    return std::ranges::all_of(bound_.filters, [&](const Term& term) {
      const Value* value = (storage.has(term.key) ? storage : observed).find(term.key);
      if (value == nullptr) value = subject.find(term.key);
      if (term.names_hosts()) return value != nullptr || !complete || !term.names_switches();
      for (const char* key : {"device_uuid", "peer_device_id"}) {
        if (term.key == "device_id" && subject.has(key) && term.holds(*subject.find(key)))
          return true;
      }
      return value == nullptr ? !complete : term.holds(*value);
    });
  }

  bool is_about(const Exhibit& e) {
    if (clause_.ranks_per_node > 0 && clause_.ranks_per_node != e.run->ranks_per_node) {
      other_ranks_ = true;
      return false;
    }
    const auto reaches = [&](const std::set<Id>& end) {
      return std::ranges::any_of(*e.hosts, [&](Id host) { return end.contains(host); });
    };
    // With both ends named, each host must be one of them.
    const auto is_end = [&](Id host) { return ends_[0].contains(host) || ends_[1].contains(host); };
    return std::ranges::all_of(ends_, reaches) &&
           (ends_.size() < 2 || std::ranges::all_of(*e.hosts, is_end)) &&
           !(open_link_ && e.parameters->has("link") &&
             e.parameters->text("link") != "inter-node") &&
           passes_filters(*e.parameters, *e.subject, e.status == Status::verified, e.run->storage);
  }

  std::string name_of(const Exhibit& e) const {
    if (e.subject->has("host")) return describe_subject(*e.subject);
    return describe_subject(*e.subject) + " on " +
           machine_.hosts.list({e.hosts->begin(), e.hosts->end()}, 2);
  }
  std::string describe(const Exhibit& e) const {
    return schema_.display(*e.parameters) + ", " + name_of(e);
  }

  // 3. Can it be believed?

  // Empty if the exhibit has a figure that counts.
  std::string objection(const Exhibit& e) const {
    if (e.status != Status::verified)
      return status_name(e.status) + ": " + *e.reason + "; mend that, and replace the run";
    if (e.samples == 0) return "it has no " + clause_.metric + "; check the clause's case";
    if (!e.figure || e.samples < clause_.samples) {
      return fmt::format("too few samples for {} ({}); run it with --limits and no --samples",
                         e.figure ? "the clause" : clause_.stat, e.samples);
    }
    if (e.hosts->size() == 1 && e.subject->has("peer") && rule_holds("link=inter*", *e.parameters))
      return "its ends are one host, spelt two ways; give each node one name, and replace the run";
    for (const std::string& label : *e.labels) {
      const std::string key = label.substr(0, label.find('='));
      const bool voids = key.ends_with("-memory") || key == "same-device" || key == "one-rail" ||
                         key == "idle-nodes" || key == "not-mounted" ||
                         (key == "idle-ranks" && clause_.ranks_per_node > 1);
      if (contains(clause_.forbid, key) || (voids && !contains(clause_.allow, key)))
        return "it is labelled " + label + "; remove the cause, or have the clause allow it";
    }
    return {};
  }

  Exhibits believe(const Exhibits& exhibits) {
    // A route's figure is of its worst rank, so one void rank voids the launch.
    std::set<std::tuple<Id, std::uint64_t, Id>> voided;
    for (const Exhibit& e : exhibits) {
      if (e.status == Status::wrong && wrong_.empty()) wrong_ = describe(e) + ": " + objection(e);
      if (e.samples > 0 && !objection(e).empty()) voided.emplace(e.series, e.route, e.run->launch);
    }
    Exhibits believed;
    for (const Exhibit& e : exhibits) {
      if (!objection(e).empty() || voided.contains({e.series, e.route, e.run->launch})) continue;
      believed.push_back(e);
      for (const std::string& label : *e.labels) add_once(verdict_.labels, label);
    }
    verdict_.matches += believed.size();
    return believed;
  }

  // The median, unless the worse middle subject would miss the limit against the best quarter.
  double reference_of(const std::vector<Standing>& standings) {
    std::vector<double> all, of_hosts;
    std::map<Id, std::vector<double>> by_end;
    for (const Standing& standing : standings) {
      const Exhibit& e = standing.exhibit;
      if (is_stranger(e)) continue;
      all.push_back(standing.figure);
      if (!e.subject->has("host") || e.subject->only({"peer", "path"}).empty()) continue;
      for (const Id end : *e.hosts) by_end[end].push_back(standing.figure);
    }
    const double middle = median(all), worse = best_quarter(all, all.size() / 2 + 1, high_is_best_);
    // A limit of 100% allows nothing, so every median would be slow.
    if (clause_.is_floor() != high_is_best_ || clause_.limit == 100) return middle;
    // A few slow nodes may be in most pairs or folders, so it is also taken over each node's best.
    for (const auto& [end, figures] : by_end)
      of_hosts.push_back(best_quarter(figures, 1, high_is_best_));
    double reference = middle;
    for (const std::vector<double>& figures : {all, of_hosts}) {
      if (figures.empty()) continue;
      // One fast subject proves no more than one slow one.
      const double best = best_quarter(figures, figures.size() > 3 ? 2 : 1, high_is_best_);
      if (!clause_.met_by(100 * worse / best) && high_is_best_ == (best > reference))
        reference = best;
    }
    slow_median_ = slow_median_ || reference != middle;
    return reference;
  }

  // 4. Does it meet the limit?

  std::vector<Standing> standings_of(const Exhibits& believed, Across across) {
    const bool cv = across == Across::cv, high = cv ? high_is_best_ : clause_.is_floor();
    std::pmr::map<std::tuple<Id, std::uint64_t, std::uint64_t>, Launches> routes(&scratch_);
    for (const Exhibit& e : believed) {
      const Exhibit*& worst = routes[{e.series, e.route, e.load}][e.run->launch];
      if (worst == nullptr || high == (*e.figure < *worst->figure)) worst = &e;
    }
    std::vector<Standing> standings;
    for (const auto& [route, launches] : routes) {
      Standing standing{*launches.begin()->second,
                        each_of(launches, [](const auto& worst) { return *worst.second->figure; })};
      standing.figure = figure_across(standing.launches, across, high);
      const bool is_lone = cv && launches.size() == 1;
      if (is_lone && !is_stranger(standing.exhibit))
        later("across=cv needs 2 launches of " + describe(standing.exhibit) + "; run it again");
      if (!is_lone) standings.push_back(std::move(standing));
    }
    const double reference = clause_.relative() ? reference_of(standings) : 0;
    for (Standing& standing : standings) {
      standing.reference = reference;
      standing.judged = clause_.relative() ? 100 * standing.figure / reference : standing.figure;
    }
    return standings;
  }

  // Ranks share a node, and nodes a file system, so a percentage compares only runs of one load.
  void weigh_against_peers(const Exhibits& believed) {
    std::map<std::uint64_t, Exhibits> by_load;
    for (const Exhibit& e : believed) by_load[e.load].push_back(e);
    for (const auto& [load, alike] : by_load) {
      const std::size_t peers = count_subjects(own(alike));
      if (peers >= 3) weigh(alike);
      if (peers >= 3 || peers == 0) continue;
      later(fmt::format("a percentage needs 3 subjects, launched alike, and {} has {}; run on more",
                        describe(alike.front()), peers));
    }
  }

  void weigh(const Exhibits& believed) {
    auto& standings = judgement_.cases.emplace_back(standings_of(believed, clause_.across));
    // One launch that was bad for all would bring the reference down to a subject that always is.
    const bool twice = clause_.relative() && clause_.across == Across::worst;
    const auto usual = twice ? standings_of(believed, Across::median) : std::vector<Standing>();
    const Op worse = clause_.is_floor() ? Op::below : Op::above;
    for (std::size_t i = 0; i < standings.size(); ++i) {
      if (twice && compare(usual[i].judged, worse, standings[i].judged)) standings[i] = usual[i];
      const Standing& standing = standings[i];
      if (!clause_.met_by(standing.judged)) slow_.insert(name_of(standing.exhibit));
      if (verdict_.measured && !compare(standing.judged, worse, *verdict_.measured)) continue;
      verdict_.measured = standing.judged;
      verdict_.worst_case = *standing.exhibit.parameters;
      verdict_.worst_subject = *standing.exhibit.subject;
    }
  }

  const Schema& schema_;
  const BoundClause& bound_;
  const Clause& clause_;
  const Machine& machine_;
  const bool high_is_best_ = schema_.metric(clause_.metric)->better == Better::higher;
  const bool paired_ = contains(schema_.subject, "peer");
  const bool open_link_ = contains(schema_.observed, "link") && !clause_.names("link");
  std::vector<std::string> absent_;
  std::set<std::string> slow_;
  const std::vector<std::set<Id>> ends_ = named_ends(bound_, machine_.hosts, absent_);
  std::set<Id> owed_;
  std::pmr::monotonic_buffer_resource scratch_;                              // for one case
  mutable std::map<std::pair<const Witness*, std::string>, bool> had_help_;  // by run and link
  Judgement judgement_{{.id = clause_.id, .limit = clause_.limit, .unit = clause_.unit.base}};
  Verdict& verdict_ = judgement_.verdict;
  std::string wrong_, gap_, later_;
  bool other_ranks_ = false, slow_median_ = false, strangers_ = false;
};

}  // namespace

Judgement rule(const Schema& schema, const BoundClause& bound, const Machine& machine,
               const std::function<Exhibits(const Case&)>& exhibits_of) {
  Hearing hearing(schema, bound, machine);
  for (const Case& wanted : bound.cases) hearing.hear(wanted, exhibits_of(wanted));
  return hearing.close();
}

double figure_across(const std::vector<double>& launches, Across across, bool high_is_best) {
  if (across == Across::median) return median(launches);
  if (across == Across::worst)
    return high_is_best ? std::ranges::min(launches) : std::ranges::max(launches);
  const auto n = static_cast<double>(launches.size());
  const double mean = std::accumulate(launches.begin(), launches.end(), 0.0) / n;
  double squares = 0;
  for (const double figure : launches) squares += (figure - mean) * (figure - mean);
  return across == Across::mean ? mean : 100 * std::sqrt(squares / (n - 1)) / mean;
}

bool is_cpu(const Case& c, const Fields& subject) {
  return c.has("backend") ? !subject.has("device_id") : rule_holds("device_type=cpu", c);
}

double best_quarter(std::vector<double> figures, std::size_t fewest, bool high_is_best) {
  std::ranges::sort(figures);
  const std::size_t better = std::max(fewest, (figures.size() + 2) / 4) - 1;
  return figures[high_is_best ? figures.size() - 1 - better : better];
}

std::vector<std::set<Id>> named_ends(const BoundClause& bound, const Hosts& hosts,
                                     std::vector<std::string>& absent) {
  std::vector<std::set<Id>> ends;
  for (const bool second : {false, true}) {
    std::optional<std::set<Id>> end;
    for (const Term& term : bound.filters) {
      if (!term.names_hosts() || term.key.starts_with("peer") != second) continue;
      std::set<Id> selected = term.names_switches() ? hosts.select_on(term.value, absent)
                                                    : hosts.select(term.value, absent);
      if (end) std::erase_if(selected, [&](Id host) { return !end->contains(host); });
      end = std::move(selected);
    }
    if (end) ends.push_back(std::move(*end));
  }
  return ends;
}

std::string subject_identity(const Schema& schema, const Fields& subject) {
  std::vector<std::string> keys = schema.subject;
  std::erase_if(keys, [](const std::string& key) { return key.ends_with("switch"); });
  Fields identity = subject.only(keys), reversed = identity;
  for (const auto& [a, b] : {std::pair("host", "peer"), {"device_id", "peer_device_id"}}) {
    if (identity.has(a) && identity.has(b))
      reversed.set(a, identity.text(b)).set(b, identity.text(a));
  }
  return std::min(identity.str(), reversed.str());
}

std::vector<std::pair<Id, std::string>> devices_in(const Fields& subject,
                                                   const std::vector<Id>& hosts) {
  std::vector<std::pair<Id, std::string>> devices;
  const Value *first = subject.find("device_id"), *second = subject.find("peer_device_id");
  if (first != nullptr && !hosts.empty()) devices.emplace_back(hosts.front(), first->text());
  if (second != nullptr && !hosts.empty()) devices.emplace_back(hosts.back(), second->text());
  return devices;
}

void correct_timer(Result& result) {
  if (!result.metrics.contains("bandwidth") || !result.metrics.contains("wall_bandwidth")) return;
  Statistics &timer = result.metrics["bandwidth"], &wall = result.metrics["wall_bandwidth"];
  // The wall clock's interval holds the timer's, and the latency of launching: up to a millisecond.
  const Value* size = result.parameters.find("size");
  const double bytes = (size != nullptr && size->is_number() ? size->number() : HUGE_VAL) *
                       static_cast<double>(wall.ops_per_sample);
  const auto agree = [&](double by_wall, double by_timer) {
    const double share = by_wall / by_timer, unseen = bytes / by_wall * (1 - share);
    return share <= 1.02 && share >= (unseen > 1e-3 ? 0.85 : 0.1);
  };
  if (agree(wall.median, timer.median) && agree(wall.best, timer.best)) return;
  timer = wall;
  result.labels.emplace_back("by-wall-clock");
}

}  // namespace shakedown
