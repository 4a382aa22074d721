#include "acceptance/signoff/judging/loss_signs.hpp"

#include <fmt/format.h>

#include <array>

#include "acceptance/signoff/campaign/figures.hpp"
#include "acceptance/signoff/campaign/sightings.hpp"
#include "acceptance/signoff/judging/cores.hpp"
#include "common/results/table.hpp"

namespace shakedown::signoff {
namespace {

// Where all hosts have changed, the launches were only bound differently.
std::string changed_nics(const Campaign& campaign) {
  std::map<std::pair<Id, Rail>, const std::set<std::string>*> first;
  std::set<Id> named, changed;
  for (const Run& run : campaign.runs) {
    for (const auto& [port, names] : run.nics) {
      named.insert(port.first);
      if (*first.try_emplace(port, &names).first->second != names) changed.insert(port.first);
    }
  }
  if (changed.empty() || changed == named) return {};
  return "a rail of " + campaign.hosts.list(changed, 4) +
         " had other NICs in some runs; check that none has gone";
}

// Where no host was shown them all, the launch did not ask for them.
std::string hidden_cards(const Campaign& campaign) {
  for (const auto& [name, app] : campaign.apps) {
    std::map<std::pair<Id, std::string>, std::pair<std::set<std::string>, std::size_t>> models;
    for (const auto& [host, device] : app.devices) {
      if (!device.has("on_node")) continue;
      auto& [shown, on_node] = models[{host, device.text("device")}];
      shown.insert(device.text("device_id"));
      on_node = std::max<std::size_t>(on_node, device.count("on_node"));
    }
    std::set<Id> short_of_cards;
    bool any_whole = false;
    for (const auto& [model, cards] : models) {
      if (cards.first.size() < cards.second) short_of_cards.insert(model.first);
      any_whole = any_whole || cards.first.size() >= cards.second;
    }
    if (short_of_cards.empty() || !any_whole) continue;
    return fmt::format("{} was not shown every card of {}; check that none has gone", name,
                       campaign.hosts.list(short_of_cards, 4));
  }
  return {};
}

// Miniapps may name a model differently, but each in the same way on every node.
std::string swapped_cards(const Campaign& campaign) {
  std::map<Slot, std::map<std::string, std::string>> models;  // by miniapp
  for (const auto& [name, app] : campaign.apps) {
    for (const auto& [host, device] : app.devices) {
      if (device.has("device") && is_slot(device.text("device_id")))
        models[{host, device.text("device_id")}][name] = device.text("device");
    }
  }
  // By a miniapp's model and another miniapp: what that calls it, and on which hosts.
  std::map<std::array<std::string, 3>, std::map<std::string, std::set<Id>>> aliases;
  for (const auto& [slot, seen] : models) {
    for (const auto& [name, model] : seen) {
      for (const auto& [other, alias] : seen)
        aliases[{name, model, other}][alias].insert(slot.first);
    }
  }
  for (const auto& [key, found] : aliases) {
    if (found.size() < 2) continue;
    const auto& [alias, hosts] =
        *std::ranges::min_element(found, {}, [](const auto& own) { return own.second.size(); });
    return printable(fmt::format("on {}, {} saw {} where {} saw {}; check that no card was swapped",
                                 campaign.hosts.list(hosts, 4), key[2], alias, key[0], key[1]));
  }
  return {};
}

// A folder whose disk is not mounted lies on the mount above.
std::string lost_mounts(const Campaign& campaign) {
  const auto storage = campaign.apps.find("nc4_parallel_io");
  if (storage == campaign.apps.end()) return {};
  std::map<Id, std::map<std::string, Id>> last_launches;  // by host, then mount
  for (const Run& run : campaign.runs) {
    if (run.mount.empty()) continue;
    for (const Id host : run.hosts) {
      Id& last = last_launches[host][run.mount];
      last = std::max(last, run.launch);
    }
  }
  for (const Series& series : storage->second.series) {
    for (const Reading& reading : series.readings) {
      const Run& run = campaign.runs[reading.run];
      const Value* path = storage->second.subjects[reading.subject].fields.find("path");
      if (run.mount.empty() || run.hosts.empty() || path == nullptr) continue;
      const std::string& host = campaign.hosts.names[run.hosts.front()];
      for (const auto& [mount, last] : last_launches[run.hosts.front()]) {
        if (last <= run.launch && mount.size() > run.mount.size() && lies_in(path->text(), mount))
          return printable(fmt::format("{} no longer had the mount {} in {}; check that disk", host,
                                       mount, run.file));
        // A figure of the root has a warning of its own.
        if (run.mount == "/" || lies_in(path->text(), mount) || !lies_in(mount, run.mount))
          continue;
        return printable(
            fmt::format("on {}, {} lay on the mount {}, and {} has one of its own; check that none "
                        "is missing",
                        host, path->text(), run.mount, mount));
      }
    }
  }
  return {};
}

bool is_linked(const Run& run) { return !run.folder.empty() && !lies_in(run.folder, run.mount); }
const std::string& way_to(const Run& run) { return is_linked(run) ? run.folder : run.mount; }

// Each may have a clause of its own, and only one disk have been measured.
std::string one_disk_as_two(const Campaign& campaign) {
  std::map<std::pair<Id, std::string>, const Run*> first;  // by host and disk
  for (const Run& run : campaign.runs) {
    if (run.mount.empty() || run.outdated) continue;
    for (const Id host : run.hosts) {
      const Run& other = *first.try_emplace({host, run.disk_of(host)}, &run).first->second;
      if (other.mount == run.mount && is_linked(other) == is_linked(run)) continue;
      return printable(fmt::format("on {}, {} and {} are one disk; check that none is missing",
                                   campaign.hosts.names[host], way_to(other), way_to(run)));
    }
  }
  return {};
}

// A volume may have been rebuilt without a drive, or on another.
std::string fewer_drives(const Campaign& campaign) {
  std::map<std::string, std::size_t> most;  // by mount
  for (const Run& run : campaign.runs) {
    for (const auto& [host, drives] : run.drives)
      most[run.mount] = std::max(most[run.mount], split(drives, ',').size());
  }
  for (const Run& run : campaign.runs) {
    if (run.outdated || !run.states_load || !is_local(run.filesystem)) continue;
    for (const Id host : run.hosts) {
      const std::size_t own =
          run.drives.contains(host) ? split(run.drives.at(host), ',').size() : 1;
      if (own >= most[run.mount]) continue;
      return printable(fmt::format("on {}, {} lies on {}, and elsewhere or earlier on {}",
                                   campaign.hosts.names[host], run.mount, counted(own, "drive"),
                                   most[run.mount]));
    }
  }
  return {};
}

// A container is given the bare mount point where a disk is missing, as a folder of another.
std::string odd_bind(const Campaign& campaign) {
  std::map<std::string, const Run*> first;  // by mount
  for (const Run& run : campaign.runs) {
    if (!is_local(run.filesystem) || run.mount.empty() || run.hosts.empty() || run.outdated)
      continue;
    const Run& other = *first.try_emplace(run.mount, &run).first->second;
    if (other.subtree == run.subtree) continue;
    const auto describe = [&](const Run& r) {
      return (r.subtree.empty() ? "a whole disk" : "the folder " + r.subtree + " of a disk") +
             " on " + campaign.hosts.names[r.hosts.front()];
    };
    return printable(fmt::format("{} is {}, and {}; check that none is missing", run.mount,
                                 describe(other), describe(run)));
  }
  return {};
}

// A link that was down for a moment slows one sample, which a median passes over.
std::string stalled_pair(const Campaign& campaign) {
  constexpr double least_seconds = 1, least_ratio = 100;
  for (const auto& [name, app] : campaign.apps) {
    if (app.schema.metric("latency") == nullptr) continue;
    const Measure worst = measure_of(app.schema, "latency", "worst");
    const Measure usual = measure_of(app.schema, "latency", "median");
    for (const Series& series : app.series) {
      for (const Reading& reading : series.readings) {
        const double seconds = reading.figure(worst.metric, worst.stat).value_or(0);
        if (seconds < least_seconds || !campaign.runs[reading.run].states_load ||
            seconds < least_ratio * reading.figure(usual.metric, usual.stat).value_or(seconds))
          continue;
        return fmt::format("{} may have stalled: a latency in {} was {} s; check its links",
                           describe_subject(app.subjects[reading.subject].fields),
                           campaign.runs[reading.run].file, format_figure(seconds));
      }
    }
  }
  return {};
}

}  // namespace

std::vector<std::string> signs_of_losses(const Campaign& campaign) {
  std::vector<std::string> signs = {changed_nics(campaign),  hidden_cards(campaign),
                                    lost_mounts(campaign),   one_disk_as_two(campaign),
                                    odd_bind(campaign),      fewer_drives(campaign),
                                    odd_cpus(campaign),      too_few_cpus(campaign),
                                    swapped_cards(campaign), stalled_pair(campaign)};
  std::erase(signs, "");
  return signs;
}

}  // namespace shakedown::signoff
