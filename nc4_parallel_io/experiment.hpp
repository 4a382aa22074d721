#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "common/arguments/axis.hpp"
#include "nc4_parallel_io/decomposition.hpp"
#include "nc4_parallel_io/hints.hpp"

namespace shakedown::nc4 {

// The bits of one cell: a float, or an int32.
using Word = std::uint32_t;

enum class Workload { checkpoint, analysis };
inline const Choices<Workload> workloads = {{"checkpoint", Workload::checkpoint},
                                            {"analysis", Workload::analysis}};

enum class Layout { source, tuned };
inline const Choices<Layout> layouts = {{"source", Layout::source}, {"tuned", Layout::tuned}};

enum class Access { independent, collective };
inline const Choices<Access> accesses = {{"independent", Access::independent},
                                         {"collective", Access::collective}};

// `given` has no name: it stands for a shape, such as 1x3x61x40.
enum class Chunking { contiguous, one_step, halves, whole, slab, given };
inline const Choices<Chunking> chunkings = {{"contiguous", Chunking::contiguous},
                                            {"step", Chunking::one_step},
                                            {"halves", Chunking::halves},
                                            {"whole", Chunking::whole},
                                            {"slab", Chunking::slab}};

enum class Layer { netcdf, hdf5, mpiio, posix };
inline const Choices<Layer> layers = {{"netcdf", Layer::netcdf},
                                      {"hdf5", Layer::hdf5},
                                      {"mpiio", Layer::mpiio},
                                      {"posix", Layer::posix}};

enum class Files { shared, per_rank };
inline const Choices<Files> file_sharings = {{"shared", Files::shared},
                                             {"per-rank", Files::per_rank}};

// A case, worked out for a number of ranks.
struct Experiment {
  // From the axes.
  Workload workload = Workload::checkpoint;
  Extents grid = {};          // make_experiment() scales it to `per_rank_bytes`
  int dimensions = 4;         // in the file: the last so many of `grid`
  double per_rank_bytes = 0;  // 0 leaves the grid as it is
  int variables = 1;
  Layout layout = Layout::source;
  Access access = Access::independent;
  Chunking chunking = Chunking::contiguous;
  std::vector<std::uint64_t> given_chunk = {};  // for Chunking::given
  int deflate = 0;
  bool unlimited = false;
  Hints hints = {};
  Layer layer = Layer::netcdf;
  bool direct = false;
  Files files = Files::shared;
  std::uint64_t transfer_bytes = 0;  // 0 leaves it to piece_cells()
  std::uint64_t cache_bytes = 0;

  bool is_warm_up = false;

  // From make_experiment().
  int ranks = 1;
  Extents chunk = {};  // all of the grid, if not chunked

  bool is_analysis() const { return workload == Workload::analysis; }
  bool is_tuned() const { return layout == Layout::tuned; }
  bool is_chunked() const { return chunking != Chunking::contiguous; }
  bool is_per_rank() const { return files == Files::per_rank; }
  bool stores_ints() const { return !is_tuned(); }
  bool fills() const { return !is_tuned(); }
  // Only netCDF converts, so the layers below it are handed what it would hand them.
  bool moves_ints() const { return stores_ints() && layer != Layer::netcdf; }
  // Whether closing the file, at least, waits for other ranks.
  bool has_collective_calls() const { return !is_per_rank() && layer != Layer::posix; }
  // Whether a rank drops its pages from the page cache as it writes, and as it reads. Deflated
  // chunks may be read several times.
  bool drops_writes() const { return is_tuned() && !direct; }
  bool drops_reads() const { return drops_writes() && deflate == 0; }

  // What a file of that rank's own holds: its slab, as the whole grid of a job of one.
  Experiment alone(int rank) const;
  Box slab(int rank) const;
  Extents largest_slab() const;
  // The most that one put or get moves.
  std::uint64_t piece_cells() const;
  // Whether the reads come back to a chunk.
  bool cache_can_act() const;

  std::uint64_t records() const { return variables * grid[step]; }
  std::uint64_t payload_bytes() const { return variables * cells(grid) * sizeof(Word); }
  std::uint64_t bytes_of(int rank) const {
    return records() * cells(slab(rank).count) * sizeof(Word);
  }
  // Estimates that err on the high side.
  double file_bytes() const;  // of all the files, if each rank has one
  double largest_file_bytes() const;
  double memory_bytes_per_rank() const;

  // Why the libraries cannot run it, or nothing.
  std::string obstacle() const;

  // The part of some extents that the file has.
  std::span<const std::uint64_t> in_file(const Extents& extents) const {
    return std::span(extents).last(dimensions);
  }
  std::string shape_text(const Extents& extents) const;
  // As --chunks spells it.
  std::string chunks_text() const;
};

const AxisTable<Experiment>& axis_table();

// Throws SharedError if the case is malformed or past a limit.
Experiment make_experiment(const Case& c, int ranks);
// Throws as make_experiment() would, as far as that can be told before the ranks are known.
void check_case(const Case& c);

std::string variable_name(int variable);

}  // namespace shakedown::nc4
