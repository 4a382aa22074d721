#include "nc4_parallel_io/options.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "nc4_parallel_io/benchmark.hpp"
#include "nc4_parallel_io/experiment.hpp"
#include "nc4_parallel_io/layers/file.hpp"

namespace shakedown::nc4 {
namespace {

std::vector<Axis> axes() {
  return {
      {.name = "workload",
       .help = "checkpoint: the source's slabs, read back once; analysis: deflated, and read level "
               "by level through the chunk cache",
       .defaults = "checkpoint,analysis",
       .choices = {"checkpoint", "analysis"}},
      {.name = "grid",
       .kind = AxisKind::shape,
       .help = "[[STEPSx]LEVELSx]ROWSxCOLUMNS of each variable",
       .defaults = "361x540,4x3x361x540"},
      {.name = "per_rank",
       .kind = AxisKind::bytes,
       .help = "scale the rows and columns until the file holds this much for each rank",
       .min = 1024},
      {.name = "variables",
       .kind = AxisKind::count,
       .help = "variables in the file",
       .defaults = "10",
       .max = 10'000},
      {.name = "layout",
       .help = "source: columns split, fill on, floats stored as ints; tuned: slowest dimensions "
               "split, no fill, floats, early write-back",
       .defaults = "source,tuned",
       .choices = {"source", "tuned"}},
      {.name = "access",
       .help = "how ranks write, and how they read a checkpoint",
       .defaults = "independent,collective",
       .choices = {"independent", "collective"}},
      {.name = "chunks",
       .kind = AxisKind::shape,
       .help = "none, one time step, half of each dimension, the whole variable, a rank's slab, or "
               "a shape; a 4-D analysis takes only step unless this is given",
       .defaults = "contiguous,step,halves,whole",
       .choices = {"contiguous", "step", "halves", "whole", "slab"}},
      {.name = "deflate",
       .kind = AxisKind::count,
       .help = "zlib level, after a shuffle; without it a checkpoint has 0 and an analysis 1",
       .min = 0,
       .max = 9},
      {.name = "unlimited",
       .help = "whether time is an unlimited dimension",
       .defaults = "no",
       .choices = {"no", "yes"},
       .only_if = "grid=*x*x*x*",
       .implied = "yes"},
      {.name = "hint",
       .kind = AxisKind::text,
       .help = "MPI-IO hints, KEY=VALUE[,KEY=VALUE]; a key that is repeated gives a case for each "
               "value"},
      {.name = "layer",
       .help = "the library that is called",
       .defaults = "netcdf",
       .choices = {"netcdf", "hdf5", "mpiio"}},
      {.name = "cache",
       .kind = AxisKind::bytes,
       .help = "chunk cache; a bare number is MiB",
       .defaults = "1,32,64",
       .min = 0,
       .max = 0x1p40,
       .bare_unit = "MiB"},
  };
}

std::vector<Exclusion> exclusions() {
  const std::string unlike = "a chunk's shape needs as many dimensions as the grid";
  std::vector<Exclusion> all = {
      {"chunks=step grid!=*x*x*x*", "chunks=step needs a 4-D grid"},
      {"chunks=*x* chunks!=*x*x* grid=*x*x*", unlike},
      {"chunks=*x*x* grid!=*x*x*", unlike},
      {"chunks=*x*x* chunks!=*x*x*x* grid=*x*x*x*", unlike},
      {"chunks=*x*x*x* grid!=*x*x*x*", unlike},
      {"workload=analysis grid=*x* grid!=*x*x*", "workload=analysis needs a grid with levels"},
      {"workload=analysis deflate=0", "workload=analysis is always deflated"},
  };
  for (const auto& [rule, name] :
       {std::pair{"workload=analysis", "workload=analysis"}, std::pair{"deflate=[1-9]", "deflate"},
        std::pair{"unlimited=yes", "unlimited time"}}) {
    for (const auto& [other, need] : {std::pair{"access=independent", "access=collective"},
                                      std::pair{"chunks=contiguous", "chunks"},
                                      std::pair{"layer=mpiio", "layer=netcdf or hdf5"}}) {
      all.push_back({fmt::format("{} {}", rule, other), fmt::format("{} needs {}", name, need)});
    }
  }
  return all;
}

std::vector<Table> tables(const std::vector<Case>& cases) {
  const Column write = {"write", "write_bandwidth", "median", "MB/s"};
  const Column read = {"read", "read_bandwidth", "median", "MB/s"};
  const Column ratio = {"ratio", "compression_ratio", "detail"};
  const auto any = [&](const char* rule) {
    return std::any_of(cases.begin(), cases.end(), [&](auto& c) { return rule_holds(rule, c); });
  };
  std::vector<std::string> down = {"layout", "access", "chunks", "deflate", "unlimited", "hint"};
  Table plain = {down, {"cache"}, {write, read}, "workload=checkpoint deflate!=[1-9]"};
  if (any("layer!=netcdf")) {
    plain.down.emplace_back("layer");
    plain.across.clear();
    for (const char* phase : phase_names) {
      plain.columns.push_back({phase, fmt::format("{}_time", phase), "detail", "ms"});
    }
  }
  Table deflated = plain;
  deflated.columns.insert(deflated.columns.begin() + 2, ratio);
  Table analysis = deflated;
  deflated.only_if = "workload=checkpoint deflate=[1-9]";
  analysis.only_if = "workload=analysis";
  return {plain, deflated, analysis};
}

std::vector<Selection> selections(const Settings& settings, const SharedFileReader& /*unused*/) {
  Selection selection = settings.selection;
  if (selection.contains("hint")) selection["hint"] = combine_hints(selection["hint"]);
  if (selection.contains("chunks") || !settings.limits_path.empty()) return {selection};

  // Chunks that span time steps are deflated again at each one. That takes minutes, so it is
  // measured only when --chunks or a contract asks for it.
  std::vector<Selection> one_per_case;
  for (const Case& c : expand_cases(schema(), selection)) {
    if (rule_holds("workload=analysis chunks=halves,whole grid=*x*x*x*", c)) continue;
    Selection& one = one_per_case.emplace_back();
    for (const auto& [key, value] : c) one[key] = {value};
  }
  return one_per_case;
}

void check(const Settings& /*unused*/, const std::vector<Case>& cases) {
  for (const Case& c : cases) {
    // With per_rank, whether a chunk fits depends on the ranks; check_room() sees to that.
    make_experiment(c.has("per_rank") ? Case(c).set("chunks", "contiguous") : c, 1);
  }
}

}  // namespace

const Schema& schema() {
  static const Schema declared = {.name = "nc4_parallel_io",
                                  .axes = axes(),
                                  .exclusions = exclusions(),
                                  .observed = {"ranks", "nodes"},
                                  .subject = {"path"},
                                  .metrics = {{"write_bandwidth", "B/s", Better::higher},
                                              {"write_time", "s", Better::lower},
                                              {"read_bandwidth", "B/s", Better::higher},
                                              {"read_time", "s", Better::lower}}};
  return declared;
}

Miniapp declare_miniapp() {
  return {
      .interface = {.schema = schema(),
                    .summary =
                        "Parallel netCDF-4 writes, timed from create to durable, and cold reads.",
                    .options = {{"dir", "DIR", "write the files here; every node must see it", "."},
                                {"keep", "", "leave the last file of each case, and say where"}},
                    .presets = {{"classic",
                                 "the source's own grids, layout and two tries",
                                 {{"workload", "checkpoint"},
                                  {"grid", "61x40,4x3x61x40"},
                                  {"layout", "source"},
                                  {"samples", "2"}}},
                                {"production",
                                 "the model's real grid, 2.2 GB a file",
                                 {{"grid", "4x72x361x540"}}}},
                    .default_samples = 1},
      .software = library_versions,
      .tables = tables,
      .selections = selections,
      .check = check};
}

}  // namespace shakedown::nc4
