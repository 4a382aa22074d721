#include "pgas_gather/experiment.hpp"

#include <fmt/core.h>

#include <cmath>

#include "common/arguments/units.hpp"
#include "common/base/error.hpp"

namespace shakedown::pgas {
namespace {

constexpr std::uint64_t batch_elements = 1 << 20;
constexpr double most_accesses = 0x1p36, most_extent = 0x1p44;

Shape listed_shape(const Case& c) {
  const std::uint64_t bytes = c.count("size"), length = bytes / sizeof(double);
  if (bytes % sizeof(double) != 0) {
    throw SharedError(fmt::format("size={} is not a whole number of 8-byte elements", bytes));
  }
  const double density = c.has("density") ? c.number("density") : 1;
  const double extent = std::round(static_cast<double>(length) / density);
  if (extent > largest_index + 1) {
    throw SharedError(fmt::format(
        "size={} density={} needs an array of {}, over the limit of 16GiB; lower --size or raise "
        "--density",
        format_bytes(bytes), density, format_quantity(extent * sizeof(double), "B")));
  }
  return {.length = length, .extent = static_cast<std::uint64_t>(extent)};
}

Shape spatter_shape(const Case& c, const SpatterPattern& pattern) {
  Shape shape{.length = pattern.length(), .count = c.count("count")};
  if (shape.count > 1)
    shape.delta = c.has("delta") ? c.count("delta") : pattern.own_delta().value_or(0);
  const double rows = c.number("count");
  if (rows * static_cast<double>(shape.length) > most_accesses) {
    throw SharedError(
        fmt::format("count={} of {} indices is over the limit of 2^36 accesses a call", shape.count,
                    shape.length));
  }
  if (const double extent = rows * static_cast<double>(shape.delta); extent > most_extent) {
    throw SharedError(fmt::format("count={} with a delta of {} needs {} of memory; lower either",
                                  shape.count, shape.delta,
                                  format_quantity(extent * sizeof(double), "B")));
  }
  shape.extent = pattern.largest() + shape.delta * (shape.count - 1) + 1;

  // Transfers in flight must not share a buffer, so a remote batch never wraps within itself.
  const std::uint64_t rows_that_fit = std::max<std::uint64_t>(batch_elements / shape.length, 1);
  shape.wrap = std::min(c.has("wrap") ? c.count("wrap") : rows_that_fit, shape.count);
  shape.batch_rows =
      std::min(std::max(rows_that_fit - rows_that_fit % shape.wrap, shape.wrap), shape.count);
  return shape;
}

std::uint64_t budget_option(const Settings& settings, const std::string& name, std::uint64_t most,
                            std::uint64_t (*parse)(std::string_view),
                            std::string (*format)(std::uint64_t)) {
  try {
    const std::uint64_t value = parse(settings.options.at(name));
    if (value >= 1 && value <= most) return value;
    throw SharedError("it must be above 0, and at most " + format(most));
  } catch (const SharedError& error) {
    throw SharedError(fmt::format("--{}: {}", name, error.what()));
  }
}

}  // namespace

bool is_supported(const Case& c) { return rule_holds("op=gather,scatter,copy", c); }

Experiment make_experiment(const Case& c) {
  Experiment experiment;
  const std::string op = c.text("op"), pattern = c.text("pattern");
  experiment.op = op == "gather" ? Op::gather : op == "scatter" ? Op::scatter : Op::copy;
  experiment.method = c.has("method") ? c.text("method") : "local";
  experiment.fresh = c.has("plan") && c.text("plan") == "fresh";
  experiment.random = pattern == "random";
  experiment.shape =
      c.has("size") ? listed_shape(c) : spatter_shape(c, experiment.spatter.emplace(pattern));
  return experiment;
}

Access make_access(const Experiment& experiment, std::uint64_t key) {
  const Shape& shape = experiment.shape;
  if (experiment.random) return {shape, random_offsets(shape.length, shape.extent, key)};
  if (!experiment.spatter) return {shape, dense_offsets(shape.length)};
  Access access{shape, experiment.spatter->offsets()};
  access.overlaps = overlaps(access.offsets, shape.delta, shape.count);
  return access;
}

Budget read_budget(const Settings& settings) {
  const auto parse_megabytes = [](std::string_view text) { return parse_bytes(text, "MB"); };
  return {budget_option(settings, "max-iterations", 1'000'000'000, parse_count, format_count),
          budget_option(settings, "max-mb", 1'000'000'000'000, parse_megabytes, format_bytes)};
}

Footprint footprint(const Experiment& experiment) {
  // Beside the indices: a packing owner's copy of them, a Spatter pattern's layers, and what MPICH
  // takes to describe, flatten and stage a datatype.
  const bool described =
      experiment.method == "datatype" && (experiment.random || experiment.spatter);
  const std::uint64_t per_index =
      2 * sizeof(Index) + (experiment.spatter ? 32 : 0) + (described ? 40 : 0);
  const Shape& shape = experiment.shape;
  const std::uint64_t indices = per_index * shape.length;
  const std::uint64_t bitmap = experiment.spatter ? shape.extent / 8 : 0;
  return {static_cast<double>(sizeof(double) * experiment.origin_elements() + indices),
          static_cast<double>(sizeof(double) * shape.extent + bitmap +
                              (experiment.remote() ? indices : 0))};
}

bool fits_cache(const Experiment& experiment, const Access& access, std::uint64_t cache_bytes) {
  const std::uint64_t indexed = bytes_reached(access, cache_bytes);
  const std::uint64_t indices = experiment.random ? access.length * sizeof(Index) : 0;
  const std::uint64_t origin =
      experiment.op == Op::copy ? indexed : access.wrap * access.length * sizeof(double);
  const bool one_core = !experiment.remote() || experiment.method == "shared";
  return indices + (one_core ? indexed + origin : std::max(indexed, origin)) <= cache_bytes;
}

}  // namespace shakedown::pgas
