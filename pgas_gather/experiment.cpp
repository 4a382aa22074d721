#include "pgas_gather/experiment.hpp"

#include <fmt/core.h>

#include <cmath>

#include "common/arguments/units.hpp"
#include "pgas_gather/memory.hpp"

namespace shakedown::pgas {
namespace {

constexpr std::uint64_t batch_elements = 1 << 20;
constexpr double most_accesses = 0x1p36, most_extent = 0x1p44;

const Choices<Op> ops = {{"gather", Op::gather}, {"scatter", Op::scatter}, {"copy", Op::copy}};
const Choices<bool> is_remote = {{"remote", true}, {"local", false}};
const Choices<Way> methods = {{"packed", Way::packed},
                              {"datatype", Way::datatype},
                              {"element", Way::element},
                              {"shared", Way::shared}};
const Choices<bool> is_fresh = {{"fresh", true}, {"reused", false}};
const Choices<Pairing> pairings = {{"halves", Pairing::halves}, {"neighbors", Pairing::neighbors}};
const Choices<Pattern> listed_patterns = {{"dense", Pattern::dense}, {"random", Pattern::random}};

// A Spatter file can name kernels that --op cannot.
void read_op(Experiment& experiment, const Value& value) {
  const bool known = contains(names_of(ops), value.text());
  experiment.op = known ? choose(ops, value.text()) : Op::copy;
  if (!known) experiment.missing_kernel = value.text();
}

void read_pattern(Experiment& experiment, const Value& value) {
  const bool listed = contains(names_of(listed_patterns), value.text());
  experiment.pattern = listed ? choose(listed_patterns, value.text()) : Pattern::spatter;
  if (!listed) experiment.spatter.emplace(value.text());
}

Shape listed_shape(const Experiment& experiment) {
  const std::uint64_t bytes = experiment.size, length = bytes / sizeof(double);
  if (bytes % sizeof(double) != 0) {
    throw SharedError(fmt::format("size={} is not a whole number of 8-byte elements", bytes));
  }
  const double density = experiment.density;
  const double extent = std::round(static_cast<double>(length) / density);
  if (extent > largest_index + 1) {
    throw SharedError(fmt::format(
        "size={} density={} needs an array of {}, over the limit of 16GiB; lower --size or raise "
        "--density",
        format_bytes(bytes), density, format_quantity(extent * sizeof(double), "B")));
  }
  return {.length = length, .extent = static_cast<std::uint64_t>(extent)};
}

Shape spatter_shape(const Experiment& experiment, const SpatterPattern& pattern) {
  Shape shape{.length = pattern.length(), .count = experiment.count};
  if (shape.count > 1) shape.delta = experiment.delta.value_or(pattern.own_delta().value_or(0));
  const auto rows = static_cast<double>(shape.count);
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
  shape.wrap = std::min(experiment.wrap.value_or(rows_that_fit), shape.count);
  shape.batch_rows =
      std::min(std::max(rows_that_fit - rows_that_fit % shape.wrap, shape.wrap), shape.count);
  return shape;
}

std::uint64_t budget_option(const Settings& settings, const std::string& name, std::uint64_t most,
                            std::uint64_t (*parse)(std::string_view),
                            std::string (*format)(std::uint64_t)) {
  return within("--" + name, [&] {
    const std::uint64_t value = parse(settings.options.at(name));
    if (value >= 1 && value <= most) return value;
    throw SharedError("it must be above 0, and at most " + format(most));
  });
}

}  // namespace

const AxisTable<Experiment>& axis_table() {
  static const AxisTable<Experiment> table = {
      {read_op,
       {.name = "op",
        .help = "indexed reads, indexed writes, or both",
        .defaults = "gather,scatter,copy",
        .choices = names_of(ops)}},
      {&Experiment::remote,
       is_remote,
       {.name = "target",
        .help = "whose array is indexed: a partner's, or the rank's own",
        .defaults = "remote,local"}},
      {&Experiment::method,
       methods,
       {.name = "method",
        .help = "the owner packs; one RMA call; one for each element; loads and stores",
        .defaults = "packed",
        .only_if = "target=remote"}},
      {&Experiment::fresh,
       is_fresh,
       {.name = "plan",
        .help = "send the indices or build the datatype in every call, or once",
        .defaults = "fresh",
        .only_if = "target=remote"}},
      {&Experiment::pairing,
       pairings,
       {.name = "pairing",
        .help = "rank i with i + ranks/2, or rank 2i with 2i + 1",
        .defaults = "halves",
        .only_if = "target=remote"}},
      {read_pattern,
       {.name = "pattern",
        .kind = AxisKind::text,
        .help = "one of Spatter's: UNIFORM:8:4[:NR], MS1:8:2,3:20, LAPLACIAN:2:1:100 or a "
                "list such as 0,4,8 (repeat the flag for more); or from",
        .defaults = "dense,random",
        .choices = names_of(listed_patterns)}},
      {&Experiment::density,
       {.name = "density",
        .kind = AxisKind::real,
        .help = "the share of the array that is moved",
        .defaults = "0.25,0.5,0.75,1",
        .only_if = "pattern=random",
        .min = 1e-6,
        .max = 1}},
      {&Experiment::size,
       {.name = "size",
        .kind = AxisKind::bytes,
        .help = "bytes moved per call",
        .defaults = "8:8MiB",
        .only_if = listed_pattern,
        .min = 8,
        .max = 0x1p30}},
      {&Experiment::delta,
       {.name = "delta",
        .kind = AxisKind::count,
        .help = "elements by which the pattern advances",
        .defaults = "8",
        .only_if = takes_delta,
        .min = 0}},
      {&Experiment::count,
       {.name = "count",
        .kind = AxisKind::count,
        .help = "times that a call applies the pattern",
        .defaults = "1024",
        .only_if = spatter_pattern}},
      {&Experiment::wrap,
       {.name = "wrap",
        .kind = AxisKind::count,
        .help = "rows of the packed buffer, used in turn",
        .defaults = "1",
        .only_if = "target=local op!=copy " + spatter_pattern}}};
  return table;
}

std::string pairing_name(Pairing pairing) { return name_of(pairings, pairing); }

mpi::Round rank_pairs(Pairing pairing, int ranks) {
  return mpi::pair_off(ranks, pairing == Pairing::neighbors);
}

Experiment make_experiment(const Case& c) {
  Experiment experiment = read_case(axis_table(), c);
  experiment.shape = experiment.spatter ? spatter_shape(experiment, *experiment.spatter)
                                        : listed_shape(experiment);
  return experiment;
}

Access make_access(const Experiment& experiment, std::uint64_t key) {
  const Shape& shape = experiment.shape;
  if (experiment.pattern == Pattern::random)
    return {shape, random_offsets(shape.length, shape.extent, key)};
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
  const bool described = experiment.method == Way::datatype && experiment.pattern != Pattern::dense;
  const std::uint64_t per_index =
      2 * sizeof(Index) + (experiment.spatter ? 32 : 0) + (described ? 40 : 0);
  const Shape& shape = experiment.shape;
  const std::uint64_t indices = per_index * shape.length;
  const std::uint64_t bitmap = experiment.spatter ? shape.extent / 8 : 0;
  return {static_cast<double>(Buffer::footprint(experiment.origin_elements()) + indices),
          static_cast<double>(Buffer::footprint(shape.extent) + bitmap +
                              (experiment.remote ? indices : 0))};
}

bool fits_cache(const Experiment& experiment, const Access& access, std::uint64_t cache_bytes) {
  const std::uint64_t indexed = bytes_reached(access, cache_bytes);
  const std::uint64_t indices =
      experiment.pattern == Pattern::random ? access.length * sizeof(Index) : 0;
  const std::uint64_t origin =
      experiment.op == Op::copy ? indexed : access.wrap * access.length * sizeof(double);
  const bool one_core = !experiment.remote || experiment.method == Way::shared;
  return indices + (one_core ? indexed + origin : std::max(indexed, origin)) <= cache_bytes;
}

}  // namespace shakedown::pgas
