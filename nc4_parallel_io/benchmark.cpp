#include "nc4_parallel_io/benchmark.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <cerrno>

#include "common/timing/clock.hpp"
#include "nc4_parallel_io/collectives.hpp"
#include "nc4_parallel_io/field.hpp"
#include "nc4_parallel_io/layers/file.hpp"
#include "nc4_parallel_io/storage.hpp"
#include "nc4_parallel_io/watches.hpp"

namespace shakedown::nc4 {
namespace {

// Inside the timer, ranks meet before each collective step: one that waited in the library could
// not tell a slow peer from a hang. They spin, so that no sleep is timed.
constexpr auto spin = mpi::World::Idle::spin;

// A slab's pieces, and empty ones after them until every rank has as many.
std::vector<Box> pieces_in_step(const Box& slab, std::uint64_t most_cells) {
  std::vector<Box> pieces = cut(slab, most_cells);
  pieces.resize(static_cast<std::size_t>(largest(static_cast<double>(pieces.size())).value));
  return pieces;
}

std::uint64_t largest_cells(const std::vector<Box>& pieces) {
  std::uint64_t most = 0;
  for (const Box& piece : pieces) most = std::max(most, cells(piece.count));
  return most;
}

Transfer transfer_of(int variable, std::uint64_t time_step, Box piece) {
  piece.start[step] = time_step;
  return {variable, piece};
}

// From before the file exists until its data, its metadata and its name are durable.
void timed_write(const Experiment& e, const std::string& name, const Field& field,
                 mpi::World& world, Sample& sample) {
  const std::vector<Box> pieces = pieces_in_step(field.slab(), e.piece_cells());
  auto& [create, define, put, sync, close] = sample.write_phases;
  start_together();

  Stopwatch clock;
  const std::unique_ptr<File> file = open_file({e, name, Mode::create, e.access});
  const Descriptor descriptor(name, O_WRONLY);
  create = clock.lap();
  file->define();
  define = clock.lap();
  for (std::uint64_t t = 0; t < e.grid[step]; ++t) {
    for (int variable = 0; variable < e.variables; ++variable) {
      for (const Box& piece : pieces) {
        const Transfer transfer = transfer_of(variable, t, piece);
        file->put(transfer, field.values(transfer).data());
        if (e.is_tuned()) descriptor.start_write_back();
      }
    }
  }
  sample.own_seconds += clock.seconds();
  world.wait_for_all(spin);
  put = clock.lap();
  // Syncing first keeps the wait for the disk out of `close`, in which only some layers sync.
  descriptor.sync();
  sample.own_seconds += clock.seconds();
  world.wait_for_all(spin);
  sync = clock.lap();
  file->close();
  close = clock.lap();
  descriptor.sync();
  if (world.rank() == 0) Descriptor(".", O_RDONLY).sync();
  sync += clock.lap();

  const Largest slowest = largest(create + define + put + sync + close);
  sample.write_seconds = slowest.value;
  copy_from(slowest.rank, sample.write_phases);
}

void evict(const std::string& name, Sample& sample) {
  const Descriptor descriptor(name, O_RDONLY);
  descriptor.evict();
  CALL_MPI(MPI_Barrier, MPI_COMM_WORLD);
  sample.cached_fraction = largest(descriptor.cached_fraction()).value;
  sample.file_bytes = descriptor.size();
}

// From open to close. The buffer is left with the last get that moved anything, which is checked
// once the clock has stopped; of the others, the clock allows a look at each end.
std::string timed_read(const FileRequest& request, const Field& field, mpi::World& world,
                       Sample& sample) {
  const Experiment& e = request.experiment;
  const Box& slab = field.slab();
  const std::uint64_t level_cells = slab.count[row] * slab.count[column];
  const std::vector<Box> pieces = pieces_in_step(
      slab, e.is_analysis() ? std::min(level_cells, e.piece_cells()) : e.piece_cells());
  std::vector<Word> buffer(largest_cells(pieces), poison);
  Transfer last;
  std::string mismatch;
  start_together();

  const Stopwatch clock;
  const std::unique_ptr<File> file = open_file(request);
  for (int variable = 0; variable < e.variables; ++variable) {
    if (e.is_analysis()) file->set_cache(variable, e.cache_bytes);
    const Stopwatch own;
    for (std::uint64_t t = 0; t < e.grid[step]; ++t) {
      for (const Box& piece : pieces) {
        const Transfer transfer = transfer_of(variable, t, piece);
        file->get(transfer, buffer.data());
        if (piece.empty()) continue;
        last = transfer;
        if (mismatch.empty() && !field.ends_match(last, buffer)) {
          mismatch = field.mismatch(last, buffer);
        }
      }
    }
    sample.own_seconds += own.seconds();
    if (e.is_analysis() || variable == e.variables - 1) world.wait_for_all(spin);
    if (e.is_analysis()) file->set_cache(variable, 0);
  }
  file->close();
  sample.read_seconds = largest(clock.seconds()).value;

  return mismatch.empty() ? field.mismatch(last, buffer) : mismatch;
}

// Compares every value. To check them between timed gets, the clock would have to stop while the
// kernel went on reading ahead.
std::string checked_read(const FileRequest& request, const Field& field, mpi::World& world) {
  const Experiment& e = request.experiment;
  const std::vector<Box> pieces = pieces_in_step(field.slab(), e.piece_cells());
  std::vector<Word> buffer(largest_cells(pieces));
  std::string mismatch;
  const std::unique_ptr<File> file = open_file(request);
  for (int variable = 0; variable < e.variables; ++variable) {
    for (std::uint64_t t = 0; t < e.grid[step]; ++t) {
      for (const Box& piece : pieces) {
        const Transfer transfer = transfer_of(variable, t, piece);
        std::fill(buffer.begin(), buffer.end(), poison);
        file->get(transfer, buffer.data());
        if (mismatch.empty()) mismatch = field.mismatch(transfer, buffer);
      }
    }
  }
  world.wait_for_all();
  file->close();
  return mismatch;
}

// Reads the slab of rank `writer` twice: against the clock, and then to compare every value.
// Returns this rank's first mismatch, if any.
std::string read_back(const Experiment& e, const std::string& name, const Field& expected,
                      int writer, mpi::World& world, Sample& sample) {
  // Collective reads go past the chunk cache.
  const Access access = e.is_analysis() ? Access::independent : e.access;
  // Readers keep the writers' order, or MPI-IO would take their slabs for interleaved, and pass
  // them all through its aggregators.
  const mpi::Comm readers = ordered_by(writer);
  const FileRequest request = {e, name, Mode::read, access, readers.get()};
  std::string mismatch = timed_read(request, expected, world, sample);
  if (!on_any_rank(!mismatch.empty())) mismatch = checked_read(request, expected, world);
  return mismatch;
}

int choose_writer(const mpi::World& world) {
  std::vector<int> node_of_rank(world.ranks());
  for (int rank = 0; rank < world.ranks(); ++rank) node_of_rank[rank] = world.node_of(rank);
  return writer_read_by(world.rank(), node_of_rank);
}

}  // namespace

Sample write_and_read(const Experiment& experiment, const std::string& name, std::uint64_t seed,
                      Run& run, mpi::World& world) {
  const int reader = world.rank(), writer = choose_writer(world);
  const auto make_field = [&](int rank) {
    Field field(experiment, rank, seed);
    world.wait_for_all();
    return field;
  };
  Sample sample;
  {
    const double timeout = run.settings().timeout_seconds;
    const Watch growth = experiment.fills() ? watch_growth(name, timeout) : Watch();
    const Watch free_space = world.rank() == 0 ? watch_free_space(run) : Watch();
    timed_write(experiment, name, make_field(reader), world, sample);
  }

  const Field expected = make_field(writer);
  evict(name, sample);
  sample.read_on_other_nodes = !on_any_rank(world.node_of(reader) == world.node_of(writer));
  std::string mismatch = read_back(experiment, name, expected, writer, world, sample);
  if (!mismatch.empty()) {
    // A library can lose the error of a write that found no room.
    if (disk_is_full()) throw_io_error("a write", ENOSPC);
    mismatch += fmt::format("; rank {} on {} wrote it, and rank {} on {} read it", writer,
                            world.host_of(writer), reader, world.host_of(reader));
  }
  sample.mismatch = first_text(mismatch);
  return sample;
}

}  // namespace shakedown::nc4
