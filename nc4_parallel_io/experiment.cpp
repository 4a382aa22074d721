#include "nc4_parallel_io/experiment.hpp"

#include <fmt/format.h>
#include <netcdf_meta.h>

#include <algorithm>
#include <cmath>

#include "common/arguments/units.hpp"
#include "common/base/text.hpp"

namespace shakedown::nc4 {
namespace {

constexpr double most_file_bytes = 0x1p53;
// HDF5 allocates every chunk inside one call, at some 100,000 a second.
constexpr double most_chunks = 1e7, most_records = 1e7;

double bytes(const Extents& extents) { return static_cast<double>(cells(extents)) * sizeof(Word); }

Extents padded(const std::vector<std::uint64_t>& shape) {
  Extents extents = {1, 1, 1, 1};
  std::copy_backward(shape.begin(), shape.end(), extents.end());
  return extents;
}

// Changes the resolution, as a model would: rows and columns keep their ratio.
Extents scaled(Extents grid, double factor) {
  const double area = factor * static_cast<double>(grid[row] * grid[column]);
  const double columns = std::sqrt(factor) * static_cast<double>(grid[column]);
  grid[column] = std::llround(std::clamp(columns, 1.0, std::max(area, 1.0)));
  grid[row] = std::llround(std::ceil(area / static_cast<double>(grid[column])));
  return grid;
}

Extents chunk_shape(const Experiment& e) {
  const Extents& grid = e.grid;
  switch (e.chunking) {
    case Chunking::contiguous:
    case Chunking::whole:
      return grid;
    case Chunking::one_step:
      return {1, grid[level], grid[row], grid[column]};
    case Chunking::halves:
      return {std::max<std::uint64_t>(grid[step] / 2, 1), grid[level] / 2 + 1, grid[row] / 2 + 1,
              std::max<std::uint64_t>(grid[column] / 2, 1)};
    case Chunking::slab:
      return e.largest_slab();
    case Chunking::given:
      break;
  }
  if (std::ssize(e.given_chunk) != e.dimensions) {
    throw SharedError(fmt::format("chunks={} and the grid {} differ in their number of dimensions",
                                  e.chunks_text(), e.shape_text(grid)));
  }
  return padded(e.given_chunk);
}

void check_chunks(const Experiment& e) {
  if (!std::equal(e.chunk.begin(), e.chunk.end(), e.grid.begin(), std::less_equal())) {
    throw SharedError(fmt::format("chunks of {} are larger than the grid {}", e.shape_text(e.chunk),
                                  e.shape_text(e.grid)));
  }
  if (static_cast<double>(cells(chunks_across(e.grid, e.chunk))) * e.variables > most_chunks) {
    throw SharedError(fmt::format("chunks of {} make more than {:.0f} in a file; use larger ones",
                                  e.shape_text(e.chunk), most_chunks));
  }
}

// Adds to what the axes say all that follows from them, and from the number of ranks.
Experiment worked_out(Experiment e, int ranks) {
  e.ranks = ranks;
  if (e.is_analysis() && e.deflate == 0) e.deflate = 1;

  if (const std::uint64_t unit = e.direct ? block_bytes : sizeof(Word);
      e.transfer_bytes % unit != 0) {
    throw SharedError(fmt::format("transfer={} is not a multiple of {} bytes, which {} needs",
                                  e.transfer_bytes, unit, e.direct ? "direct=yes" : "a cell"));
  }

  const double unscaled = bytes(e.grid) * e.variables;
  const double wanted = e.per_rank_bytes > 0 ? e.per_rank_bytes * ranks : unscaled;
  if (std::max(wanted, unscaled) > most_file_bytes) {
    throw SharedError(
        fmt::format("a file of {:.3g} bytes is past the limit of 8 PiB; ask for a "
                    "smaller --grid or --per-rank, or fewer --variables",
                    std::max(wanted, unscaled)));
  }
  if (static_cast<double>(e.records()) > most_records) {
    throw SharedError(fmt::format("{} variables of {} time steps are more than {:.0f} in all",
                                  e.variables, e.grid[step], most_records));
  }
  if (e.per_rank_bytes > 0) e.grid = scaled(e.grid, wanted / unscaled);
  e.chunk = chunk_shape(e);
  check_chunks(e);
  return e;
}

void read_grid(Experiment& e, const Value& value) {
  const std::vector<std::uint64_t> shape = parse_shape(value.text());
  if (shape.size() < 2 || shape.size() > 4) {
    throw SharedError(fmt::format("grid={} is not [[STEPSx]LEVELSx]ROWSxCOLUMNS", value.text()));
  }
  e.dimensions = static_cast<int>(shape.size());
  e.grid = padded(shape);
}

void read_chunks(Experiment& e, const Value& value) {
  if (contains(names_of(chunkings), value.text())) {
    e.chunking = choose(chunkings, value.text());
  } else {
    e.chunking = Chunking::given;
    e.given_chunk = parse_shape(value.text());
  }
}

void read_hints(Experiment& e, const Value& value) { e.hints = parse_hints(value.text()); }

}  // namespace

const AxisTable<Experiment>& axis_table() {
  static const Choices<bool> no_or_yes = {{"no", false}, {"yes", true}};
  static const AxisTable<Experiment> table = {
      {&Experiment::workload,
       workloads,
       {.name = "workload",
        .help = "checkpoint: the source's slabs, read back once; analysis: deflated, and read "
                "level by level through the chunk cache",
        .defaults = "checkpoint,analysis"}},
      {read_grid,
       {.name = "grid",
        .kind = AxisKind::shape,
        .help = "[[STEPSx]LEVELSx]ROWSxCOLUMNS of each variable",
        .defaults = "361x540,4x3x361x540"}},
      {&Experiment::per_rank_bytes,
       {.name = "per_rank",
        .kind = AxisKind::bytes,
        .help = "scale the rows and columns until the file holds this much for each rank",
        .min = 1024}},
      {&Experiment::variables,
       {.name = "variables",
        .kind = AxisKind::count,
        .help = "variables in the file",
        .defaults = "10",
        .max = 10'000}},
      {&Experiment::layout,
       layouts,
       {.name = "layout",
        .help = "source: columns split, fill on, floats stored as ints; tuned: slowest dimensions "
                "split, no fill, floats, early write-back",
        .defaults = "source,tuned"}},
      {&Experiment::access,
       accesses,
       {.name = "access",
        .help = "how ranks write, and how they read a checkpoint",
        .defaults = "independent,collective"}},
      {read_chunks,
       {.name = "chunks",
        .kind = AxisKind::shape,
        .help = "none, one time step, half of each dimension, the whole variable, a rank's slab, "
                "or a shape; a 4-D analysis takes only step unless this is given",
        .defaults = "contiguous,step,halves,whole",
        .choices = names_of(chunkings)}},
      {&Experiment::deflate,
       {.name = "deflate",
        .kind = AxisKind::count,
        .help = "zlib level, after a shuffle; without it a checkpoint has 0 and an analysis 1",
        .min = 0,
        .max = 9}},
      {&Experiment::unlimited,
       no_or_yes,
       {.name = "unlimited",
        .help = "whether time is an unlimited dimension",
        .defaults = "no",
        .only_if = "grid=*x*x*x*",
        .implied = "yes"}},
      {read_hints,
       {.name = "hint",
        .kind = AxisKind::text,
        .help = "MPI-IO hints, KEY=VALUE[,KEY=VALUE]; a key that is repeated gives a case for each "
                "value"}},
      {&Experiment::layer,
       layers,
       {.name = "layer", .help = "the library that is called", .defaults = "netcdf"}},
      {&Experiment::direct,
       no_or_yes,
       {.name = "direct",
        .help = "whether layer=posix goes past the page cache, with O_DIRECT",
        .defaults = "no",
        .only_if = "layer=posix",
        .implied = "yes"}},
      {&Experiment::files,
       file_sharings,
       {.name = "files",
        .help = "one file for all ranks, or one for each, which also gives each node's figures",
        .defaults = "shared"}},
      {&Experiment::transfer_bytes,
       {.name = "transfer",
        .kind = AxisKind::bytes,
        .help = "bytes in one call: exactly with layer=posix, and otherwise at most",
        .min = 512,
        .max = 0x1p30}},
      {&Experiment::cache_bytes,
       {.name = "cache",
        .kind = AxisKind::bytes,
        .help = "chunk cache; a bare number is MiB",
        .defaults = "1,32,64",
        .min = 0,
        .max = 0x1p40,
        .bare_unit = "MiB"}},
  };
  return table;
}

Experiment Experiment::alone(int rank) const {
  Experiment one = *this;
  one.files = Files::shared;
  one.ranks = 1;
  one.grid = slab(rank).count;
  one.grid[step] = grid[step];
  std::ranges::transform(chunk, one.grid, one.chunk.begin(), std::ranges::min);
  return one;
}

Box Experiment::slab(int rank) const {
  return is_tuned() ? tuned_slab(grid, rank, ranks) : source_slab(grid, rank, ranks);
}

Extents Experiment::largest_slab() const {
  return is_tuned() ? largest_tuned_slab(grid, ranks) : slab(0).count;
}

std::uint64_t Experiment::piece_cells() const {
  if (transfer_bytes > 0) return transfer_bytes / sizeof(Word);
  if (deflate > 0) {
    // Each put compresses again the chunks that it touches, so a slab is cut only between them.
    // But 2 GiB in one call is unsafe in HDF5 1.10.
    const Extents slab = largest_slab();
    const std::uint64_t most = gibibyte / sizeof(Word);
    if (chunk[level] > 1) return most;
    return std::clamp(slab[row] * slab[column], 16 * mebibyte / sizeof(Word), most);
  }
  // Small pieces keep the disk busy from the start, and stay in the processor's cache. The source
  // moves a slab at once, but netCDF converts it through a copy, which must fit in memory.
  return (is_tuned() ? 4 : 32) * mebibyte / sizeof(Word);
}

bool Experiment::cache_can_act() const {
  return is_analysis() && (chunk[step] > 1 || (chunk[level] > 1 && largest_slab()[level] > 1));
}

double Experiment::file_bytes() const {
  if (layer == Layer::posix) {
    return (bytes(largest_slab()) + block_bytes) * static_cast<double>(records()) * ranks;
  }
  if (is_per_rank()) return largest_file_bytes() * ranks;
  constexpr double per_chunk = 100, per_variable = 4096;
  const auto chunks = static_cast<double>(cells(chunks_across(grid, chunk)));
  return variables * (chunks * (bytes(chunk) + per_chunk) + per_variable);
}

double Experiment::largest_file_bytes() const {
  if (!is_per_rank()) return file_bytes();
  Experiment largest = *this;
  largest.ranks = 1;
  largest.grid = largest_slab();
  largest.grid[step] = grid[step];
  return largest.alone(0).file_bytes();
}

double Experiment::memory_bytes_per_rank() const {
  const double slab_bytes = bytes(largest_slab());
  const double piece_bytes = std::min(slab_bytes, bytes({1, 1, 1, piece_cells()}));
  const double chunk_bytes = bytes(is_per_rank() ? alone(0).chunk : chunk);
  constexpr double per_selected_chunk = 4096;
  double total = slab_bytes + 2 * piece_bytes + piece_bytes / chunk_bytes * per_selected_chunk;
  total += 2 * slab_bytes / piece_bytes * sizeof(Box);
  if (is_chunked() && fills() && layer != Layer::mpiio) total += chunk_bytes;
  if (deflate > 0) total += 3 * std::max(chunk_bytes, piece_bytes);
  if (is_analysis()) total += std::min(static_cast<double>(cache_bytes), bytes(grid));
  return total;
}

std::string Experiment::obstacle() const {
  // Only flags give a case for each value.
  if (std::map(hints.begin(), hints.end()).size() < hints.size())
    return "a hint has two values; give each a clause of its own";
  if (is_per_rank()) return alone(0).obstacle();
#if !defined(NC_HAS_PAR_FILTERS) || !NC_HAS_PAR_FILTERS
  if (deflate > 0)
    return "this netCDF cannot deflate in parallel: that needs 4.7.4, on HDF5 1.10.3";
#endif
  // HDF5 writes a chunk of fill values, or a deflated one, with a single int count.
  const std::uint64_t limit = (fills() || deflate > 0 ? 2 : 4) * gibibyte;
  if (!is_chunked() || layer == Layer::mpiio || cells(chunk) < limit / sizeof(Word)) return {};
  return fmt::format("a chunk of {} is past HDF5's limit of {}; give --chunks a smaller shape",
                     format_quantity(bytes(chunk), "B"), format_bytes(limit));
}

std::string Experiment::shape_text(const Extents& extents) const {
  const auto shape = in_file(extents);
  return format_shape({shape.begin(), shape.end()});
}

std::string Experiment::chunks_text() const {
  return chunking == Chunking::given ? format_shape(given_chunk) : name_of(chunkings, chunking);
}

Experiment make_experiment(const Case& c, int ranks) {
  return worked_out(read_case(axis_table(), c), ranks);
}

void check_case(const Case& c) {
  Experiment e = read_case(axis_table(), c);
  // With per_rank, whether a chunk fits depends on the ranks; check_room() sees to that.
  if (e.per_rank_bytes > 0) e.chunking = Chunking::contiguous;
  worked_out(e, 1);
}

std::string variable_name(int variable) { return fmt::format("field_{}", variable); }

}  // namespace shakedown::nc4
