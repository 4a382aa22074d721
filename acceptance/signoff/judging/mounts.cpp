#include "acceptance/signoff/judging/mounts.hpp"

#include <fmt/format.h>

namespace shakedown::signoff {
namespace {

// Nodes' own disks may be formatted differently.
std::string kind_of_mount(const Run& run) {
  if (!is_local(run.filesystem)) return run.filesystem;
  return run.volume == run.mount ? "a local disk" : "the disk at " + run.volume;
}

bool is_own_disk(const Exhibit& e) {
  return e.subject->has("host") && is_local(run_of(e).filesystem);
}

bool are_mounted_alike(const Exhibit& a, const Exhibit& b) {
  const auto differ = [](const std::string& x, const std::string& y) {
    return !x.empty() && !y.empty() && x != y;
  };
  return !differ(run_of(a).mount, run_of(b).mount) && !differ(run_of(a).volume, run_of(b).volume) &&
         ((is_own_disk(a) && is_own_disk(b)) ||
          !differ(run_of(a).filesystem, run_of(b).filesystem));
}

// What a repair set aside is forgotten only if so few hosts had it, beside those of its successor.
bool was_exception(const std::set<Id>& before, const std::set<Id>& after) {
  return 2 * before.size() < after.size();
}

// Where the clause is judged disk by disk, the sum over several answers for none of them.
std::string summed_disks(const Exhibits& evidence) {
  bool one = false, several = false;
  for (const Exhibit& e : evidence) {
    if (is_local(run_of(e).filesystem)) (e.subject->has("host") ? one : several) = true;
  }
  if (!one || !several) return {};
  return "some figures are of one node's disk, and some are sums over several; limit a node_ "
         "metric, or give a size with nodes=";
}

std::string replaced_mount(const Exhibits& evidence, const Exhibits& set_aside) {
  using Users = std::map<std::string, std::map<std::string, std::set<Id>>>;  // by mount, then kind
  const auto users_in = [](const Exhibits& exhibits) {
    Users users;
    for (const Exhibit& e : exhibits) {
      const Run& run = run_of(e);
      if (run.filesystem.empty() || !e.subject->has("path")) continue;
      users[run.mount.empty() ? e.subject->text("path") : run.mount][kind_of_mount(run)].insert(
          e.hosts->begin(), e.hosts->end());
    }
    return users;
  };
  if (set_aside.empty()) return {};
  Users now = users_in(evidence);
  for (const auto& [mount, kinds] : users_in(set_aside)) {
    for (const auto& [kind, hosts] : kinds) {
      for (const auto& [new_kind, new_hosts] : now[mount]) {
        if (now[mount].contains(kind) || was_exception(hosts, new_hosts)) continue;
        return printable(
            fmt::format("{} was {} before a repair, and is now {}; mend the mount and replace the "
                        "run, or if the earlier runs were the wrong ones, move them away",
                        mount, kind, new_kind));
      }
    }
  }
  return {};
}

}  // namespace

std::string describe_mount(const Run& run) {
  return run.filesystem + (run.mount.empty() ? "" : " at " + run.mount) +
         (run.volume == run.mount ? "" : ", from the disk at " + run.volume);
}

void Mounts::note(const Run& run, const std::vector<Id>& hosts) {
  if (!run.mount.empty()) mounts_.insert(on_any_node(run.mount, hosts));
}

std::string Mounts::debt_in(const Exhibits& evidence, const Exhibits& set_aside) const {
  return first_of({odd_mount(evidence), missing_mount(evidence),
                   replaced_mount(evidence, set_aside), fallen_through(evidence),
                   summed_disks(evidence)});
}

// Where a mount is missing, the folder is still there, on another file system.
std::string Mounts::odd_mount(const Exhibits& evidence) const {
  const auto describe = [&](const Exhibit& e) {
    const Run& run = run_of(e);
    return describe_mount(run) + " on " + hosts_.list({run.hosts.begin(), run.hosts.end()}, 2);
  };
  // By path and by mount point, an example of each way that it is mounted.
  std::map<std::string, std::map<std::string, const Exhibit*>> examples;
  for (const Exhibit& e : evidence) {
    if (!e.subject->has("path")) continue;
    for (const std::string& place : {e.subject->text("path"), run_of(e).mount}) {
      if (place.empty()) continue;
      auto& known = examples[place];
      for (const auto& [mount, other] : known) {
        if (are_mounted_alike(*other, e)) continue;
        return printable(
            fmt::format("{} is {}, but {}; mend the mount and replace the run, or give each a "
                        "clause with host=",
                        place, describe(*other), describe(e)));
      }
      known.emplace(describe_mount(run_of(e)), &e);
    }
  }
  return {};
}

// Folders may differ from node to node, and so may a mount point that has its node's name in it.
std::string Mounts::missing_mount(const Exhibits& evidence) const {
  std::map<std::string, std::set<Id>> users;
  std::set<Id> all;
  for (const Exhibit& e : evidence) {
    const std::string& mount = run_of(e).mount;
    if (mount.empty()) continue;
    all.insert(e.hosts->begin(), e.hosts->end());
    users[mount].insert(e.hosts->begin(), e.hosts->end());
    if (e.hosts->size() == 1)
      users[replace_all(mount, without_domain(hosts_.names[e.hosts->front()]), "NODE")].insert(
          e.hosts->front());
  }
  if (users.empty()) return {};
  const auto& [mount, hosts] =
      *std::ranges::max_element(users, {}, [](const auto& entry) { return entry.second.size(); });
  for (const Id host : hosts) all.erase(host);
  if (all.empty()) return {};
  return printable(
      fmt::format("{} was not measured on {}, only another mount; run on it there, or give each a "
                  "clause with host=",
                  mount, hosts_.list(all, 4)));
}

std::string Mounts::on_any_node(const std::string& path, const std::vector<Id>& hosts) const {
  if (hosts.size() != 1) return path + '/';
  return replace_all(path, without_domain(hosts_.names[hosts[0]]), "NODE") + '/';
}

// A folder whose disk is not mounted lies on the mount above, whatever each launch calls it.
std::string Mounts::fallen_through(const Exhibits& evidence) const {
  for (const Exhibit& e : evidence) {
    if (!e.subject->has("path") || run_of(e).mount.empty()) continue;
    const std::string path = e.subject->text("path"), &own = run_of(e).mount;
    for (const std::string& mount : mounts_) {
      if (mount.size() <= on_any_node(own, *e.hosts).size() ||
          !on_any_node(path, *e.hosts).starts_with(mount))
        continue;
      return printable(fmt::format(
          "on {}, {} was on the mount {}, and other runs had one at {}; mend the mount and replace "
          "the run, or give each a clause with host=",
          hosts_.list({e.hosts->begin(), e.hosts->end()}, 2), path, own, mount));
    }
  }
  return {};
}

std::string folder_left_behind(const Clause& clause, const Exhibits& evidence,
                               const Exhibits& set_aside) {
  std::set<std::string> folders;
  for (const Exhibit& e : evidence) {
    if (!set_aside.empty() && e.subject->has("path")) folders.insert(e.subject->text("path"));
  }
  for (const Exhibit& e : set_aside) {
    if (folders.empty() || !e.subject->has("path") || is_local(run_of(e).filesystem) ||
        folders.contains(e.subject->text("path")))
      continue;
    return printable(
        fmt::format("in {}, {} was measured before a repair, and {} since; check that they lie on "
                    "the same servers",
                    clause.id, e.subject->text("path"), *folders.begin()));
  }
  return {};
}

std::string odd_disk(const Hosts& hosts, const Clause& clause, const Exhibits& evidence,
                     const Exhibits& set_aside) {
  std::map<std::string, const Exhibit*> first;  // by mount
  for (const Exhibits* exhibits : {&set_aside, &evidence}) {
    for (const Exhibit& e : *exhibits) {
      const Run& run = run_of(e);
      if (run.mount.empty() || !is_own_disk(e)) continue;
      const Exhibit& other = *first.try_emplace(run.mount, &e).first->second;
      if (e.set_aside || run_of(other).filesystem == run.filesystem) continue;
      return printable(fmt::format(
          "in {}, {} is {} on {}, and was {} on {}; check that both are the disk that is meant",
          clause.id, run.mount, run.filesystem, hosts.names[e.hosts->front()],
          run_of(other).filesystem, hosts.names[other.hosts->front()]));
    }
  }
  return {};
}

void drop_stand_ins(const Exhibits& evidence, Exhibits& set_aside) {
  std::map<std::string, std::set<Id>> clients;  // by mount
  for (const Exhibit& e : evidence) {
    const Run& run = run_of(e);
    if (!run.mount.empty() && !is_local(run.filesystem))
      clients[run.mount].insert(e.hosts->begin(), e.hosts->end());
  }
  for (const auto& entry : clients) {
    const auto stood_in = [&](const Exhibit& e) {
      return is_own_disk(e) && entry.second.contains(e.hosts->front()) &&
             lies_in(e.subject->text("path"), entry.first) &&
             run_of(e).mount.size() <= entry.first.size();
    };
    std::set<Id> lacking;
    for (const Exhibit& e : set_aside) {
      if (stood_in(e)) lacking.insert(e.hosts->front());
    }
    if (was_exception(lacking, entry.second)) std::erase_if(set_aside, stood_in);
  }
}

}  // namespace shakedown::signoff
