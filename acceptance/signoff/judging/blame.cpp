#include "acceptance/signoff/judging/blame.hpp"

#include <fmt/ranges.h>

#include "acceptance/signoff/judging/nodes.hpp"
#include "acceptance/signoff/judging/switches.hpp"

namespace shakedown::signoff {
namespace {

// Whether a fault on these rails is one of the whole part. A result without a rail is of the whole.
template <class ByRail>
bool is_whole(const ByRail& by_rail, std::size_t rails) {
  return by_rail.contains(std::nullopt) || 2 * by_rail.size() > rails;
}

Part link_between(Id a, Id b) { return {.hosts = {std::min(a, b), std::max(a, b)}}; }

Part on_rail(Part part, Rail rail) {
  part.rail = rail;
  return part;
}

std::string charge_between(Id a, Id b, const Survey& survey) {
  if (survey.gpus.empty()) return survey.charge;
  if (survey.gpus.count(a) != 1 || survey.gpus.count(b) != 1)
    return survey.charge + " between GPUs";
  return fmt::format("{} between GPUs {} and {}", survey.charge,
                     survey.gpus.find(std::min(a, b))->second,
                     survey.gpus.find(std::max(a, b))->second);
}

std::vector<Gpu> gpus_of(const Trial& trial) {
  if (trial.subject == nullptr || rule_holds("device_type=cpu", *trial.parameters)) return {};
  return devices_in(*trial.subject, *trial.hosts);
}

// A wrong answer is of a whole run. On the nodes' own disks, its writer is also its reader.
std::optional<Id> owner_of_wrong_disk(const Campaign& campaign, const Subject& subject,
                                      const Reading& reading) {
  const Run& run = campaign.runs[reading.run];
  if (reading.status != Status::wrong || !subject.hosts.empty() || !is_local(run.filesystem))
    return std::nullopt;
  std::set<Id> named;
  for (const std::string& word : hostlist_words(campaign.remarks[reading.remark].reason)) {
    const std::optional<Id> host = is_digits(word) ? std::nullopt : campaign.hosts.find(word);
    if (host && contains(run.hosts, *host)) named.insert(*host);
  }
  return named.size() == 1 ? std::optional(*named.begin()) : std::nullopt;
}

}  // namespace

void Inquest::note_rail(const Subject& subject) {
  if (!subject.rail || subject.hosts.size() != 2) return;
  for (const Id host : subject.hosts) {
    std::set<int>& rails = rails_[host];
    rails.insert(*subject.rail);
    most_rails_ = std::max(most_rails_, rails.size());
  }
}

void Inquest::hear(const std::vector<Trial>& trials, const std::string& charge, bool one_way,
                   const std::function<std::string(std::size_t)>& evidence) {
  if (std::ranges::none_of(trials, &Trial::failed)) return;
  std::map<Rail, std::vector<Path>> by_rail;
  std::map<Rail, std::set<Gpu>> gpus;  // at the ends of the paths that missed
  for (std::size_t i = 0; i < trials.size(); ++i) {
    const Trial& trial = trials[i];
    const std::vector<Id>& hosts = *trial.hosts;
    if (hosts.size() == 2) by_rail[trial.rail].push_back({hosts[0], hosts[1], trial.failed});
    if (!trial.failed) continue;
    if (hosts.size() == 1) hear_alone(trial, charge, evidence(i));
    if (hosts.size() != 2) continue;
    for (const Gpu& gpu : gpus_of(trial)) gpus[trial.rail].insert(gpu);
  }
  for (auto& [rail, paths] : by_rail) {
    if (std::ranges::any_of(paths, &Path::missed))
      hear_paths({charge, rail, one_way, distinct(std::move(paths), one_way)}, gpus[rail]);
  }
}

// Of two GPUs in one node, neither is shown to be the cause.
void Inquest::hear_alone(const Trial& trial, const std::string& charge,
                         const std::string& evidence) {
  blame_.nodes[trial.hosts->front()].try_emplace(charge, evidence);
  if (const std::vector<Gpu> gpus = gpus_of(trial); gpus.size() == 1)
    blame_.gpus[gpus[0]].try_emplace(charge, evidence.substr(0, evidence.find(" on ")));
}

void Inquest::hear_paths(Survey survey, const std::set<Gpu>& gpus) {
  const Rail rail = survey.rail;
  const auto accused = nodes_at_fault(survey, campaign_.fabric);
  for (const auto& [host, text] : accused) {
    if (gpus.empty()) {
      (rail ? slow_rails_[host][rail] : blame_.nodes[host]).try_emplace(survey.charge, text);
      slow_from_host_.emplace(host, rail);
    }
    for (auto gpu = gpus.lower_bound({host, ""}); gpu != gpus.end() && gpu->first == host; ++gpu)
      slow_paths_.push_back({*gpu, rail, survey.charge, text});
  }
  // A GPU explains only the misses from its own memory.
  std::erase_if(survey.paths, [&](const Path& path) {
    return !gpus.empty() && (accused.contains(path.from) || accused.contains(path.to));
  });
  survey.gpus = {gpus.begin(), gpus.end()};
  surveys_.push_back(std::move(survey));
}

Blame Inquest::close() {
  for (const auto& [name, app] : campaign_.apps) {
    if (campaign_.counts.contains(Status::wrong)) hear_wrong_answers(app);
  }
  for (const Suspect& suspect : campaign_.suspects) add_suspect(suspect);
  settle_gpus();
  settle_nodes();
  settle_switches();
  settle_links();
  settle_nodes();  // A node's links may show that its other rails are no better.
  std::erase_if(blame_.rails,
                [&](const auto& rail) { return blame_.nodes.contains(rail.first.hosts[0]); });
  std::erase_if(blame_.links, [&](const auto& link) {
    return is_explained(link.first.hosts[0], link.first.hosts[1], link.first.rail);
  });
  return std::move(blame_);
}

void Inquest::hear_wrong_answers(const App& app) {
  Names names;
  std::map<Id, std::vector<const Reading*>> cases;  // whatever their hops
  for (const Series& series : app.series) {
    auto& readings = cases[names.id(Case(series.parameters).set("hops", 0).str())];
    for (const Reading& reading : series.readings) {
      if (reading.status != Status::skipped) readings.push_back(&reading);
    }
  }
  for (const auto& entry : cases) {
    const std::vector<const Reading*>& readings = entry.second;
    if (std::ranges::count(readings, Status::wrong, &Reading::status) == 0) continue;
    std::vector<Trial> trials;
    for (const Reading* reading : readings) {
      const Subject& subject = app.subjects[reading->subject];
      note_rail(subject);
      if (const std::optional<Id> owner = owner_of_wrong_disk(campaign_, subject, *reading)) {
        blame_.nodes[*owner].try_emplace("wrong answer in " + app.schema.name,
                                         campaign_.remarks[reading->remark].reason);
      }
      trials.push_back({&subject.hosts, reading->status == Status::wrong, subject.rail,
                        &subject.fields, &app.series[reading->series].parameters});
    }
    hear(trials, "wrong answer in " + app.schema.name, false,
         [&](std::size_t trial) { return campaign_.remarks[readings[trial]->remark].reason; });
  }
}

void Inquest::add_suspect(const Suspect& suspect) {
  Part part{.rail = suspect.rail};
  for (const std::string& name : suspect.hosts) {
    if (const std::optional<Id> host = campaign_.hosts.find(name)) part.hosts.push_back(*host);
  }
  std::ranges::sort(part.hosts);
  if (suspect.kind == "node" || suspect.kind == "rail") {
    for (const Id host : part.hosts) slow_from_host_.emplace(host, part.rail);
  }
  if (suspect.kind == "node") {
    for (const Id host : part.hosts) blame_.nodes[host].try_emplace("suspect", suspect.evidence);
  } else if (suspect.kind == "link" && part.hosts.size() == 2) {
    blame_.links[part] = "suspect: " + suspect.evidence;
  } else if (suspect.kind == "rail" && part.hosts.size() == 1 && part.rail) {
    blame_.rails[part].try_emplace("suspect", suspect.evidence);
  } else if (suspect.kind == "gpu" && part.hosts.size() == 1 && !suspect.device_id.empty()) {
    slow_paths_.push_back(
        {{part.hosts[0], suspect.device_id}, part.rail, "suspect", suspect.evidence});
  } else if (suspect.kind == "switch" && !suspect.switches.empty()) {
    part.switches.insert(suspect.switches.begin(), suspect.switches.end());
    blame_.switches[part].try_emplace("suspect", suspect.evidence);
  } else {
    blame_.warnings.insert("a suspect of the kind " + in_quotes(suspect.kind) +
                           " is not in a form that this version knows; read it in its file");
  }
}

void Inquest::settle_gpus() {
  for (const auto& [gpu, rail, charge, evidence] : slow_paths_) {
    const Id host = gpu.first;
    if (rail && slow_from_host_.contains({host, rail})) {
      blame_.rails[{.hosts = {host}, .rail = rail}].try_emplace(charge, evidence);
    } else if (slow_from_host_.contains({host, std::nullopt})) {
      blame_.nodes[host].try_emplace(charge, evidence);
    } else {
      blame_.gpus[gpu].try_emplace(charge, evidence);
    }
  }
}

void Inquest::settle_nodes() {
  for (const auto& [host, by_rail] : slow_rails_) {
    std::set<Rail> slow = lost_rails_[host];
    for (const auto& entry : by_rail) slow.insert(entry.first);
    const std::size_t rails = rails_of({host});
    const std::string extent =
        rails > 1 ? fmt::format(", on {} of its {} rails", slow.size(), rails) : "";
    for (const auto& [rail, charges] : by_rail) {
      for (const auto& [charge, evidence] : charges) {
        if (is_whole(slow, rails)) {
          blame_.nodes[host].try_emplace(charge, evidence + extent);
        } else {
          blame_.rails[{.hosts = {host}, .rail = rail}].try_emplace(charge, evidence);
        }
      }
    }
  }
}

void Inquest::settle_switches() {
  const Fabric& fabric = campaign_.fabric;
  std::map<Part, ByRail> found;
  for (Survey& survey : surveys_) {
    drop_explained(survey);
    for (const auto& [switches, hosts, evidence] : switches_at_fault(survey, fabric)) {
      Part part{.hosts = {hosts.begin(), hosts.end()}};
      for (const Id id : switches) part.switches.insert(fabric.switches[id]);
      found[part][survey.rail].try_emplace(survey.charge, evidence);
    }
  }
  for (auto& [part, by_rail] : found) {
    const bool whole = is_whole(by_rail, rails_of(part.hosts));
    for (auto& [rail, charges] : by_rail) {
      if (!whole && !part.hosts.empty()) {  // A lone node's other rails clear its switch.
        blame_.rails[{.hosts = part.hosts, .rail = rail}].merge(charges);
      } else {
        blame_.switches[on_rail(part, whole ? Rail() : rail)].merge(charges);
      }
    }
  }
  // Other evidence may have told apart what one case could not.
  std::erase_if(blame_.switches, [&](const auto& entry) {
    const Part& part = entry.first;
    const auto is_named_alone = [&](const std::string& name) {
      return blame_.switches.contains({{name}}) ||
             blame_.switches.contains({{name}, {}, part.rail});
    };
    return part.switches.size() + part.hosts.size() > 1 &&
           (std::ranges::any_of(part.switches, is_named_alone) ||
            std::ranges::any_of(part.hosts, [&](Id host) { return is_accused(host, part.rail); }));
  });
  for (const auto& [part, charges] : blame_.switches) {
    for (const std::string& name : part.switches) {
      if (const std::optional<Id> id = fabric.switches.find(name)) uplinks_.emplace(*id, part.rail);
    }
  }
}

void Inquest::settle_links() {
  std::map<Part, std::map<Rail, std::string>> found;
  std::map<std::string, std::set<int>> widespread;
  for (Survey& survey : surveys_) {
    drop_explained(survey);
    for (const std::string& text : widespread_misses(survey, campaign_)) {
      std::set<int>& rails = widespread[survey.charge + ' ' + text];
      if (survey.rail) rails.insert(*survey.rail);
    }
    std::unordered_map<Id, Tally> tallies;
    for (const auto& [from, to, missed] : survey.paths) {
      if (missed)
        found[link_between(from, to)].emplace(survey.rail, charge_between(from, to, survey));
      for (const Id host : {from, to}) tallies[host].add(missed);
    }
    for (const auto& [host, tally] : tallies) {
      if (survey.rail && tally.passed() == 0) lost_rails_[host].insert(survey.rail);
    }
  }
  for (const auto& [link, by_rail] : found) {
    const bool whole = is_whole(by_rail, rails_of(link.hosts));
    for (const auto& [rail, charge] : by_rail)
      blame_.links.try_emplace(on_rail(link, whole ? Rail() : rail), charge);
  }
  for (const auto& [text, rails] : widespread) {
    const bool some = !rails.empty() && rails.size() < most_rails_;
    blame_.widespread.push_back(some ? fmt::format("{} (rail {})", text, fmt::join(rails, ", "))
                                     : text);
  }
}

// Those that the hosts have in common; without hosts, those of the fabric.
std::size_t Inquest::rails_of(const std::vector<Id>& hosts) const {
  std::size_t rails = most_rails_;
  for (const Id host : hosts)
    rails = std::min(rails, rails_.contains(host) ? rails_.at(host).size() : 0);
  return rails;
}

bool Inquest::is_accused(Id host, Rail rail) const {
  return blame_.nodes.contains(host) ||
         (!blame_.rails.empty() && blame_.rails.contains({.hosts = {host}, .rail = rail}));
}

bool Inquest::is_explained(Id from, Id to, Rail rail) const {
  if (is_accused(from, rail) || is_accused(to, rail)) return true;
  const std::optional<Route> route = campaign_.fabric.route(from, to);
  return route && std::ranges::any_of(campaign_.fabric.uplinks(*route), [&](Id uplink) {
           return uplinks_.contains({uplink, rail}) || uplinks_.contains({uplink, std::nullopt});
         });
}

void Inquest::drop_explained(Survey& survey) const {
  std::erase_if(survey.paths, [&](const Path& path) {
    return path.missed && is_explained(path.from, path.to, survey.rail);
  });
}

}  // namespace shakedown::signoff
