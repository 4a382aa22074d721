#include "nc4_parallel_io/experiment.hpp"

#include <fmt/core.h>
#include <netcdf_meta.h>

#include <algorithm>
#include <cmath>

#include "common/arguments/units.hpp"
#include "common/base/error.hpp"

namespace shakedown::nc4 {
namespace {

constexpr std::uint64_t mebibyte = 1 << 20, gibibyte = 1 << 30;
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

Extents chunk_shape(const Experiment& e, const std::string& name) {
  const Extents& grid = e.grid;
  if (name == "contiguous" || name == "whole") return grid;
  if (name == "step") return {1, grid[level], grid[row], grid[column]};
  if (name == "slab") return e.largest_slab();
  if (name == "halves") {
    return {std::max<std::uint64_t>(grid[step] / 2, 1), grid[level] / 2 + 1, grid[row] / 2 + 1,
            std::max<std::uint64_t>(grid[column] / 2, 1)};
  }
  const std::vector<std::uint64_t> shape = parse_shape(name);
  if (std::ssize(shape) != e.dimensions) {
    throw SharedError(fmt::format("chunks={} and the grid {} differ in their number of dimensions",
                                  name, e.shape_text(grid)));
  }
  return padded(shape);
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

}  // namespace

Box Experiment::slab(int rank) const {
  return tuned ? tuned_slab(grid, rank, ranks) : source_slab(grid, rank, ranks);
}

Extents Experiment::largest_slab() const {
  return tuned ? largest_tuned_slab(grid, ranks) : slab(0).count;
}

std::uint64_t Experiment::piece_cells() const {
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
  return (tuned ? 4 : 32) * mebibyte / sizeof(Word);
}

bool Experiment::cache_can_act() const {
  return analysis && (chunk[step] > 1 || (chunk[level] > 1 && largest_slab()[level] > 1));
}

double Experiment::file_bytes() const {
  constexpr double per_chunk = 100, per_variable = 4096;
  const auto chunks = static_cast<double>(cells(chunks_across(grid, chunk)));
  return variables * (chunks * (bytes(chunk) + per_chunk) + per_variable);
}

double Experiment::memory_bytes_per_rank() const {
  const double slab_bytes = bytes(largest_slab());
  const double piece_bytes = std::min(slab_bytes, bytes({1, 1, 1, piece_cells()}));
  constexpr double per_selected_chunk = 4096;
  double total = slab_bytes + 2 * piece_bytes + piece_bytes / bytes(chunk) * per_selected_chunk;
  if (chunked && fills() && layer != Layer::mpiio) total += bytes(chunk);
  if (deflate > 0) total += 3 * std::max(bytes(chunk), piece_bytes);
  if (analysis) total += std::min(static_cast<double>(cache_bytes), bytes(grid));
  return total;
}

std::string Experiment::obstacle() const {
#if !defined(NC_HAS_PAR_FILTERS) || !NC_HAS_PAR_FILTERS
  if (deflate > 0)
    return "this netCDF cannot deflate in parallel: that needs 4.7.4, on HDF5 1.10.3";
#endif
  // HDF5 writes a chunk of fill values, or a deflated one, with a single int count.
  const std::uint64_t limit = (fills() || deflate > 0 ? 2 : 4) * gibibyte;
  if (!chunked || layer == Layer::mpiio || cells(chunk) < limit / sizeof(Word)) return {};
  return fmt::format("a chunk of {} is past HDF5's limit of {}; give --chunks a smaller shape",
                     format_quantity(bytes(chunk), "B"), format_bytes(limit));
}

std::string Experiment::shape_text(const Extents& extents) const {
  const auto shape = in_file(extents);
  return format_shape({shape.begin(), shape.end()});
}

Experiment make_experiment(const Case& c, int ranks) {
  const std::vector<std::uint64_t> shape = parse_shape(c.text("grid"));
  if (shape.size() < 2 || shape.size() > 4) {
    throw SharedError(fmt::format("grid={} is not [[STEPSx]LEVELSx]ROWSxCOLUMNS", c.text("grid")));
  }
  Experiment e = {.ranks = ranks,
                  .variables = static_cast<int>(c.count("variables")),
                  .dimensions = static_cast<int>(shape.size()),
                  .grid = padded(shape),
                  .analysis = c.text("workload") == "analysis",
                  .tuned = c.text("layout") == "tuned",
                  .collective = c.text("access") == "collective",
                  .chunked = c.text("chunks") != "contiguous",
                  .unlimited = c.has("unlimited") && c.text("unlimited") == "yes",
                  .cache_bytes = c.count("cache")};
  if (c.text("layer") == "hdf5") e.layer = Layer::hdf5;
  if (c.text("layer") == "mpiio") e.layer = Layer::mpiio;
  if (e.analysis) e.deflate = 1;
  if (c.has("deflate")) e.deflate = static_cast<int>(c.count("deflate"));
  if (c.has("hint")) e.hints = parse_hints(c.text("hint"));

  const double unscaled = bytes(e.grid) * e.variables;
  const double wanted = c.has("per_rank") ? c.number("per_rank") * ranks : unscaled;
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
  if (c.has("per_rank")) e.grid = scaled(e.grid, wanted / unscaled);
  e.chunk = chunk_shape(e, c.text("chunks"));
  check_chunks(e);
  return e;
}

std::string variable_name(int variable) { return fmt::format("field_{}", variable); }

}  // namespace shakedown::nc4
