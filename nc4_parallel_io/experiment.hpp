#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "common/base/fields.hpp"
#include "nc4_parallel_io/decomposition.hpp"
#include "nc4_parallel_io/hints.hpp"

namespace shakedown::nc4 {

// The bits of one cell: a float, or an int32.
using Word = std::uint32_t;

enum class Layer { netcdf, hdf5, mpiio };

// A case, worked out for a number of ranks.
struct Experiment {
  Layer layer = Layer::netcdf;
  int ranks = 1, variables = 1;
  int dimensions = 4;  // in the file: the last so many of `grid`
  Extents grid = {};   // as --per-rank has scaled it
  Extents chunk = {};  // all of the grid, if not chunked
  bool analysis = false, tuned = false, collective = false, chunked = false, unlimited = false;
  int deflate = 0;
  std::uint64_t cache_bytes = 0;
  Hints hints = {};

  bool stores_ints() const { return !tuned; }
  bool fills() const { return !tuned; }
  // Only netCDF converts, so the layers below it are handed what it would hand them.
  bool moves_ints() const { return stores_ints() && layer != Layer::netcdf; }

  Box slab(int rank) const;
  Extents largest_slab() const;
  // The most that one put or get moves.
  std::uint64_t piece_cells() const;
  // Whether the reads come back to a chunk.
  bool cache_can_act() const;

  std::uint64_t records() const { return variables * grid[step]; }
  std::uint64_t payload_bytes() const { return variables * cells(grid) * sizeof(Word); }
  // Estimates that err on the high side.
  double file_bytes() const;
  double memory_bytes_per_rank() const;

  // Why the libraries cannot run it, or nothing.
  std::string obstacle() const;

  // The part of some extents that the file has.
  std::span<const std::uint64_t> in_file(const Extents& extents) const {
    return std::span(extents).last(dimensions);
  }
  std::string shape_text(const Extents& extents) const;
};

// Throws SharedError if the case is malformed or past a limit.
Experiment make_experiment(const Case& c, int ranks);

std::string variable_name(int variable);

}  // namespace shakedown::nc4
