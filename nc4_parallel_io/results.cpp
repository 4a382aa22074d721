#include "nc4_parallel_io/results.hpp"

#include <fmt/format.h>

#include "common/base/text.hpp"
#include "common/timing/clock.hpp"
#include "nc4_parallel_io/storage.hpp"

namespace shakedown::nc4 {
namespace {

constexpr std::uint64_t least_telling_slab_bytes = 1 << 20;
constexpr double most_cached_fraction = 0.01;

std::uint64_t slab_bytes(const Experiment& e) { return cells(e.largest_slab()) * sizeof(Word); }

std::vector<double> each(const Measurement& m, double Sample::*member) {
  std::vector<double> values;
  values.reserve(m.samples.size());
  for (const Sample& sample : m.samples) values.push_back(sample.*member);
  return values;
}

double cached_fraction(const Measurement& m) {
  const std::vector<double> fractions = each(m, &Sample::cached_fraction);
  return *std::max_element(fractions.begin(), fractions.end());
}

bool may_be_cached(const Experiment& e, const Measurement& m, const Workspace& workspace) {
  // In a collective write, any rank may have written any slab.
  const bool others_data =
      m.samples.back().read_on_other_nodes && (e.is_per_rank() || e.access == Access::independent);
  return !workspace.in_memory_on.empty() || workspace.cached_image ||
         cached_fraction(m) > most_cached_fraction ||
         !(others_data || caches_only_in_page_cache(workspace.filesystem));
}

// ROMIO echoes striping hints on any file system, so only the file can show that they were taken.
bool was_taken(const Hints::value_type& hint, const Measurement& m, const Workspace& workspace) {
  const auto& [key, value] = hint;
  const bool is_count = key == "striping_factor";
  if (!is_count && key != "striping_unit") return contains(m.hints, hint);
  if (!m.stripes) return has_hidden_stripes(workspace.filesystem) && contains(m.hints, hint);
  if (is_count && value == "-1") return m.stripes->count > 1;  // all of the targets
  return value == std::to_string(is_count ? m.stripes->count : m.stripes->bytes);
}

std::vector<std::string> labels(const Experiment& e, const Measurement& m,
                                const Workspace& workspace) {
  const auto in_force = [&](const auto& hint) { return was_taken(hint, m, workspace); };
  std::vector<std::string> all;
  if (!e.cache_can_act()) all.emplace_back("cache-unused");
  if (!workspace.in_memory_on.empty()) all.emplace_back("in-memory");
  if (!workspace.not_mounted_on.empty()) all.emplace_back("not-mounted");
  if (may_be_cached(e, m, workspace)) all.emplace_back("maybe-cached");
  if (slab_bytes(e) < least_telling_slab_bytes) all.emplace_back("small-slabs");
  const double seconds =
      std::min(median(each(m, &Sample::write_seconds)), median(each(m, &Sample::read_seconds)));
  if (clock_resolution_seconds() > 0.02 * seconds) all.emplace_back("clock-bound");
  if (m.idle_ranks) all.emplace_back("idle-ranks");
  if (m.idle_nodes) all.emplace_back("idle-nodes");
  if (m.samples.back().few_clients) all.emplace_back("few-clients");
  if (!std::all_of(e.hints.begin(), e.hints.end(), in_force)) all.emplace_back("hint-ignored");
  // Files of their own already spread the ranks over the servers.
  if (m.stripes && m.stripes->count <= 1 && (!e.is_per_rank() || e.ranks == 1)) {
    all.emplace_back("single-stripe");
  }
  if (!workspace.no_locks.empty() && e.layer != Layer::posix) all.emplace_back("no-locks");
  return all;
}

// Those of the middle sample, or the middle two, so that they add up to the median time.
void add_phases(std::vector<Sample> samples, Fields& details) {
  std::sort(samples.begin(), samples.end(),
            [](const Sample& a, const Sample& b) { return a.write_seconds < b.write_seconds; });
  const Phases& low = samples[(samples.size() - 1) / 2].write_phases;
  const Phases& high = samples[samples.size() / 2].write_phases;
  for (std::size_t phase = 0; phase < phase_names.size(); ++phase) {
    details.set(fmt::format("{}_time", phase_names[phase]), (low[phase] + high[phase]) / 2);
  }
}

void add_details(const Experiment& e, const Measurement& m, Fields& details) {
  add_phases(m.samples, details);
  const std::uint64_t file_bytes = m.samples.back().file_bytes;
  details.set("payload_bytes", e.payload_bytes())
      .set("file_bytes", file_bytes)
      .set("slab_bytes", slab_bytes(e))
      .set("call_bytes", m.call_bytes)
      .set("file_grid", e.shape_text(e.grid));
  if (e.is_chunked()) {
    details.set("chunk_shape", e.shape_text(e.is_per_rank() ? e.alone(0).chunk : e.chunk));
  }
  if (m.stripes)
    details.set("stripe_count", m.stripes->count).set("stripe_bytes", m.stripes->bytes);
  if (e.deflate > 0) {
    details.set("deflate_level", e.deflate)
        .set("compression_ratio",
             static_cast<double>(e.payload_bytes()) / static_cast<double>(file_bytes));
  }
  std::vector<std::string> hints;
  for (const auto& [key, value] : m.hints) hints.push_back(fmt::format("{}={}", key, value));
  details.set("cached_fraction", cached_fraction(m))
      .set("read_from", m.samples.back().read_on_other_nodes ? "other-node" : "same-node")
      .set("slowest_rank", m.slowest_rank)
      .set("slowest_host", m.slowest_host)
      .set("hints", join(hints, " "));
}

}  // namespace

Result blank_result(const Case& c, const Workspace& workspace, const mpi::World& world) {
  Result result = {.parameters = c, .subject = {{"path", workspace.path}}};
  result.parameters.set("ranks", world.ranks()).set("nodes", world.nodes());
  result.details.set("filesystem", workspace.filesystem).set("mount", workspace.mount);
  if (workspace.volume != workspace.mount) result.details.set("volume", workspace.volume);
  if (!workspace.subtree.empty()) result.details.set("subtree", workspace.subtree);
  if (!workspace.drives.empty()) result.details.set("drives", workspace.drives);
  if (!workspace.in_memory_on.empty()) result.details.set("in_memory_on", workspace.in_memory_on);
  if (!workspace.not_mounted_on.empty())
    result.details.set("not_mounted_on", workspace.not_mounted_on);
  return result;
}

void record(const Experiment& experiment, const Measurement& measurement,
            const Workspace& workspace, const std::string& host, Result& result) {
  if (!measurement.kept_path.empty()) result.details.set("file", measurement.kept_path);
  if (!measurement.mismatch.empty()) {
    result.wrong(measurement.mismatch);
    return;
  }
  add_details(experiment, measurement, result.details);
  result.labels = labels(experiment, measurement, workspace);
  const auto bytes = static_cast<double>(experiment.payload_bytes());
  const std::vector<double> writes = each(measurement, &Sample::write_seconds);
  const std::vector<double> reads = each(measurement, &Sample::read_seconds);
  result.verify({{"write_bandwidth", rate_statistics(writes, bytes, "B/s")},
                 {"write_time", time_statistics(writes)},
                 {"read_bandwidth", rate_statistics(reads, bytes, "B/s")},
                 {"read_time", time_statistics(reads)}});
  if (!experiment.is_per_rank()) return;
  result.subject = merged({{"host", host}}, result.subject);
  result.metrics["node_write_bandwidth"] = rate_statistics(
      each(measurement, &Sample::node_write_seconds), measurement.node_bytes_written, "B/s");
  result.metrics["node_read_bandwidth"] = rate_statistics(
      each(measurement, &Sample::node_read_seconds), measurement.node_bytes_read, "B/s");
}

}  // namespace shakedown::nc4
