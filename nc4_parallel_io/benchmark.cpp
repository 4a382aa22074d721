#include "nc4_parallel_io/benchmark.hpp"

#include <fcntl.h>

#include <algorithm>

#include "common/timing/clock.hpp"
#include "nc4_parallel_io/collectives.hpp"
#include "nc4_parallel_io/storage.hpp"
#include "nc4_parallel_io/transfers.hpp"

namespace shakedown::nc4 {
namespace {

// Inside the timer, ranks meet before each collective step: one that waited in the library could
// not tell a slow peer from a hang. They spin, so that no sleep is timed.
constexpr auto spin = mpi::World::Idle::spin;

}  // namespace

void timed_write(const Experiment& e, const std::string& name, const Field& field,
                 mpi::World& world, Sample& sample) {
  const std::vector<Box> pieces = pieces_in_step(field.slab(), e.piece_cells());
  auto& [create, define, put, sync, close] = sample.write_phases;

  Stopwatch clock = world.start_together();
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

  const Stopwatch clock = world.start_together();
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

}  // namespace shakedown::nc4
