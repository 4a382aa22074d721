#include "nc4_parallel_io/advice.hpp"

#include <fmt/format.h>

#include "common/arguments/units.hpp"
#include "common/base/text.hpp"
#include "nc4_parallel_io/options.hpp"

namespace shakedown::nc4 {
namespace {

using Results = std::vector<const Result*>;

// The axes that a best is chosen over. Results that differ in any other are not compared.
const std::vector<std::string> tunable_axes = {"layout",    "access", "chunks",   "deflate",
                                               "unlimited", "hint",   "transfer", "cache"};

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

// If two settings are alike, the chance that five samples of one all beat five of the other is 1
// in 252.
constexpr std::uint64_t least_telling_samples = 5;

bool is_clearly_faster(const Statistics& one, const Statistics& other) {
  return one.worst > other.best;
}

// `rates` are those of the source's layout, the fastest first.
std::string describe_gain(const Statistics& best, const std::vector<const Statistics*>& rates) {
  const auto against = [&](const Statistics& other, const std::string& name) {
    if (!is_clearly_faster(best, other)) return "within noise of " + name;
    return fmt::format("{:.2f} times {}", best.median / other.median, name);
  };
  if (rates.size() == 1) return "; " + against(*rates.front(), "the source's") + ".";
  return fmt::format("; {}, {}.", against(*rates.front(), "the source's best settings"),
                     against(*rates.back(), "its worst"));
}

std::string describe_best(const std::string& title, Results group) {
  // A checkpoint is judged by its writes, and an analysis by its reads.
  const bool by_reads = axes_in(group.front()).is_analysis();
  const std::string verb = by_reads ? "read" : "write";
  const auto rate = [&](const Result* r) -> const Statistics& {
    return r->metrics.at(verb + "_bandwidth");
  };
  std::stable_sort(group.begin(), group.end(),
                   [&](auto a, auto b) { return rate(a).median > rate(b).median; });
  const Result* best = group.front();

  std::vector<std::string> keys = {"layout", "access", "chunks"};
  for (const std::string& key : varying({"deflate", "unlimited", "hint", "transfer"}, group)) {
    keys.push_back(key);
  }
  if (!contains(best->labels, "cache-unused")) keys.emplace_back("cache");
  std::string line = fmt::format("Best {} for {}: {} MB/s with {}", verb, title,
                                 format_figure(rate(best).median / 1e6),
                                 schema().display(best->parameters.only(keys)));
  if (contains(best->labels, by_reads ? "maybe-cached" : "in-memory")) {
    line += " (may be from memory)";
  }

  std::uint64_t samples = UINT64_MAX;
  std::size_t rivals = 0;
  std::vector<const Statistics*> sources;
  for (const Result* result : group) {
    samples = std::min(samples, rate(result).samples);
    if (result != best && !is_clearly_faster(rate(best), rate(result))) ++rivals;
    if (axes_in(result).layout == Layout::source) sources.push_back(&rate(result));
  }
  const std::string no_gain = axes_in(best).layer == Layer::posix  // which has one layout
                                  ? "."
                                  : ". Add --layout source,tuned for the gain over the source's.";
  if (group.size() == 1) return line + no_gain;
  if (samples < least_telling_samples) {
    return line +
           fmt::format(", but {} of each setting cannot tell a gain from noise; add --samples {}.",
                       counted(samples, "sample"), least_telling_samples);
  }
  if (rivals > 0) line += fmt::format(" (within noise of {})", counted(rivals, "other setting"));
  return line + (sources.empty() ? no_gain : describe_gain(rate(best), sources));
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
  if (has("not-mounted")) {
    lines.push_back(fmt::format(
        "on {}, /etc/fstab puts the directory on a file system that is not mounted, so the figures "
        "are another's; mount it",
        result.details.text("not_mounted_on")));
  }
  if (has("in-memory")) {
    lines.push_back(fmt::format(
        "on {}, the directory is in memory, so no figure counts as a disk's; choose another --dir",
        result.details.text("in_memory_on")));
  } else if (has("maybe-cached")) {
    lines.emplace_back(
        "reads labelled maybe-cached may be from memory: eviction did not work, or this file "
        "system has a cache of its own");
  }
  if (has("hint-ignored")) {
    lines.push_back(fmt::format("MPI-IO did not take all of {}; --format json shows its hints",
                                in_quotes(c.text("hint"))));
  }
  if (has("single-stripe")) {
    lines.emplace_back(
        "the file has a single Lustre stripe, so its figures are one server's; run "
        "'lfs setstripe -c -1' on the directory, or give --hint striping_factor=N");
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
