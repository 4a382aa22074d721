#include "acceptance/signoff/judging/fallbacks.hpp"

#include <fmt/format.h>

#include <filesystem>

namespace shakedown::signoff {
namespace {

// Whether a mount that the term asks for would hold the folder, in place of the one that did.
bool lacks_mount(std::filesystem::path folder, const std::string& mount, const Term& term) {
  for (; folder.string().size() > mount.size(); folder = folder.parent_path()) {
    if (term.holds(folder.string())) return true;
    if (!folder.has_relative_path()) break;
  }
  return false;
}

}  // namespace

Fields misfit_of(const Exhibit& e, const std::vector<Term>& terms) {
  for (const Term& term : terms) {
    const Value* value =
        (e.run->storage.has(term.key) ? e.run->storage : *e.parameters).find(term.key);
    if (value != nullptr && !term.holds(*value)) return {{term.key, *value}};
  }
  return {};
}

Fallbacks::Fallbacks(const Hosts& hosts, const Clause& clause)
    : hosts_(hosts), clause_(clause), terms_(clause.terms) {
  constexpr std::array found_by_runs = {"threads", "backend", "filesystem", "mount"};
  std::erase_if(terms_, [&](const Term& term) { return !contains(found_by_runs, term.key); });
}

Fallbacks::Place Fallbacks::place_of(const Exhibit& e, Id host) {
  const Value* path = e.subject->find("path");
  return path != nullptr ? Place(host, 0, path->text()) : Place(host, run_of(e).tasks, "");
}

bool Fallbacks::is_meant(const Exhibit& e) const {
  const Value* path = e.subject->find("path");
  const auto leaves_out = [&](const Term& term) {
    return term.key == "path" && !term.holds(*path);
  };
  const auto would_hold = [&](const Term& term) {
    return term.key == "mount" && lacks_mount(path->text(), run_of(e).mount, term);
  };
  return path != nullptr && std::ranges::none_of(clause_.terms, leaves_out) &&
         (clause_.names("path") || contains(*e.labels, "not-mounted") ||
          std::ranges::any_of(terms_, would_hold));
}

std::string Fallbacks::misplaced_folder() const {
  for (const auto& [place, finds] : last_) {
    const auto& [host, tasks, path] = place;
    if (!finds.is_meant || finds.misfit.empty() || host >= hosts_.members) continue;
    return printable(fmt::format(
        "on {}, {} had {}; mend the mount and run there again, or leave it out with path=",
        hosts_.names[host], path, finds.misfit.str()));
  }
  return {};
}

void Fallbacks::note(const Exhibits& exhibits) {
  last_.clear();
  if (terms_.empty()) return;
  for (const Exhibit& e : exhibits) {
    const Finds finds{e.run->launch, misfit_of(e, terms_), is_meant(e)};
    if (!run_of(e).states_load || (e.set_aside && !finds.is_meant)) continue;
    for (const Id host : *e.hosts) {
      Finds& last = last_.try_emplace(place_of(e, host), finds).first->second;
      if (finds.launch > last.launch || (finds.launch == last.launch && last.misfit.empty()))
        last = finds;
    }
  }
}

// If all hosts went on to other threads or another backend, that was for another clause. A folder
// has no such reason to be elsewhere.
std::string Fallbacks::debt_in(const Exhibits& evidence) const {
  if (last_.empty()) return {};
  std::set<Id> in, out;
  Fields misfit;
  for (const Exhibit& e : evidence) {
    for (const Id host : *e.hosts) {
      const auto last = last_.find(place_of(e, host));
      if (last == last_.end()) continue;
      (last->second.misfit.empty() ? in : out).insert(host);
      if (misfit.empty()) misfit = last->second.misfit;
    }
  }
  if (out.empty() || (in.empty() && !evidence.front().subject->has("path")))
    return misplaced_folder();
  return printable(fmt::format(
      "{} no longer had the clause's {} in the last launch, but {}; restore that, and run again",
      hosts_.list(out, 4), misfit.begin()->first, misfit.str()));
}

}  // namespace shakedown::signoff
