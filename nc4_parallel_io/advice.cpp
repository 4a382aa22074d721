#include "nc4_parallel_io/advice.hpp"

#include <fmt/core.h>

#include "common/arguments/units.hpp"
#include "common/base/text.hpp"
#include "nc4_parallel_io/options.hpp"

namespace shakedown::nc4 {
namespace {

using Results = std::vector<const Result*>;

// The axes that a best is chosen over. Results that differ in any other are not compared.
const std::vector<std::string> tunable_axes = {"layout",    "access", "chunks", "deflate",
                                               "unlimited", "hint",   "cache"};

Experiment axes_in(const Result* result) { return read_case(axis_table(), result->parameters); }

// Those of `keys` whose value is not the same in all of the results.
std::vector<std::string> varying(std::vector<std::string> keys, const Results& results) {
  std::erase_if(keys, [&](const std::string& key) {
    return std::all_of(results.begin(), results.end(), [&](const Result* result) {
      return result->parameters.only({key}) == results.front()->parameters.only({key});
    });
  });
  return keys;
}

std::string describe_best(const std::string& title, Results group) {
  // A checkpoint is judged by its writes, and an analysis by its reads.
  const bool by_reads = axes_in(group.front()).is_analysis();
  const std::string verb = by_reads ? "read" : "write";
  const auto rate = [&](const Result* r) { return r->metrics.at(verb + "_bandwidth").median; };
  std::stable_sort(group.begin(), group.end(), [&](auto a, auto b) { return rate(a) > rate(b); });
  const Result* best = group.front();

  std::vector<std::string> keys = {"layout", "access", "chunks"};
  for (const std::string& key : varying({"deflate", "unlimited", "hint"}, group)) {
    keys.push_back(key);
  }
  if (!contains(best->labels, "cache-unused")) keys.emplace_back("cache");
  std::string line =
      fmt::format("Best {} for {}: {} MB/s with {}", verb, title, format_figure(rate(best) / 1e6),
                  schema().display(best->parameters.only(keys)));
  if (contains(best->labels, by_reads ? "maybe-cached" : "in-memory")) {
    line += " (may be from memory)";
  }

  std::erase_if(group, [](const Result* r) { return axes_in(r).layout != Layout::source; });
  if (group.empty()) return line + ". Add --layout source,tuned for the gain over the source's.";
  if (group.size() == 1) {
    return line + fmt::format("; {:.2f} times the source's.", rate(best) / rate(group.front()));
  }
  return line + fmt::format("; {:.2f} times the source's best settings, {:.2f} times its worst.",
                            rate(best) / rate(group.front()), rate(best) / rate(group.back()));
}

}  // namespace

std::string forewarning(const Experiment& e) {
  constexpr double minutes_of_inflating = 20e9;
  const auto chunk_bytes = static_cast<double>(cells(e.chunk) * sizeof(Word));
  const auto gets = static_cast<double>(e.records() * e.largest_slab()[level]);
  if (!e.cache_can_act() || static_cast<double>(e.cache_bytes) >= chunk_bytes ||
      gets * chunk_bytes < minutes_of_inflating) {
    return {};
  }
  return fmt::format(
      "a cache of {} cannot hold a chunk of {}, so each rank will inflate {} or more per file. "
      "That takes minutes; a larger --cache or smaller --chunks avoids it",
      format_bytes(e.cache_bytes), format_quantity(chunk_bytes, "B"),
      format_quantity(gets * chunk_bytes, "B"));
}

std::vector<std::string> warnings(const Result& result) {
  const auto has = [&](const char* label) { return contains(result.labels, label); };
  const Case& c = result.parameters;
  std::vector<std::string> lines;
  if (has("small-slabs")) {
    lines.push_back(fmt::format(
        "the slabs of {} are under 1 MiB, too small to show the file system's bandwidth; a larger "
        "--per-rank SIZE grows the grid with the job",
        schema().display(c.only({"grid", "per_rank"}))));
  }
  if (has("in-memory")) {
    lines.emplace_back(
        "the directory is in memory, so no figure is a disk's; choose another --dir");
  } else if (has("maybe-cached")) {
    lines.emplace_back(
        "reads labelled maybe-cached may be from memory: eviction did not work, or this file "
        "system has a cache of its own");
  }
  if (has("hint-ignored")) {
    lines.push_back(fmt::format("MPI-IO did not take all of {}; --format json shows its hints",
                                in_quotes(c.text("hint"))));
  }
  return lines;
}

std::vector<std::string> best_settings(const std::vector<Result>& results) {
  Results verified;
  for (const Result& result : results) {
    if (result.status == Status::verified) verified.push_back(&result);
  }
  std::vector<std::string> keys = {"workload", "grid"};
  for (const std::string& key : varying(schema().axis_names(), verified)) {
    if (!contains(tunable_axes, key)) add_once(keys, key);
  }

  std::vector<std::string> titles;
  std::map<std::string, Results> groups;
  for (const Result* result : verified) {
    const std::string title = schema().display(result->parameters.only(keys));
    add_once(titles, title);
    groups[title].push_back(result);
  }
  std::vector<std::string> lines;
  lines.reserve(titles.size());
  for (const std::string& title : titles) lines.push_back(describe_best(title, groups[title]));
  return lines;
}

}  // namespace shakedown::nc4
