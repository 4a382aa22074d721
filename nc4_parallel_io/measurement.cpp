#include "nc4_parallel_io/measurement.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <cerrno>
#include <cstdio>
#include <map>

#include "common/base/hash.hpp"
#include "common/run/watchdog.hpp"
#include "nc4_parallel_io/collectives.hpp"
#include "nc4_parallel_io/layers/file.hpp"
#include "nc4_parallel_io/options.hpp"
#include "nc4_parallel_io/scratch_file.hpp"
#include "nc4_parallel_io/storage.hpp"
#include "nc4_parallel_io/verify.hpp"
#include "nc4_parallel_io/watches.hpp"

namespace shakedown::nc4 {
namespace {

int choose_writer(const mpi::World& world) {
  std::vector<int> node_of_rank(world.ranks());
  for (int rank = 0; rank < world.ranks(); ++rank) node_of_rank[rank] = world.node_of(rank);
  return writer_read_by(world.rank(), node_of_rank);
}

void evict(const std::string& name, Sample& sample) {
  const Descriptor descriptor(name, O_RDONLY);
  descriptor.evict();
  CALL_MPI(MPI_Barrier, MPI_COMM_WORLD);
  sample.cached_fraction = largest(descriptor.cached_fraction()).value;
  sample.file_bytes = descriptor.size();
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

// Creates the file `name`, with data that follows from `seed`, and leaves it there.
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
  const std::string mismatch = read_back(experiment, name, expected, writer, world, sample);
  sample.mismatch = agreed_mismatch(mismatch, writer, world);
  return sample;
}

std::string kept_name(const Workspace& workspace, const Experiment& e, std::size_t number) {
  const std::map<Layer, std::string> endings = {
      {Layer::netcdf, "nc"}, {Layer::hdf5, "h5"}, {Layer::mpiio, "bin"}};
  return fmt::format("{}-{}-{}-{}-{}.{}", workspace.prefix, number + 1,
                     name_of(workloads, e.workload), name_of(layouts, e.layout), e.chunks_text(),
                     endings.at(e.layer));
}

// Removes the file, or gives it its lasting name, and waits until the file system has done so:
// the next sample must not pay for it.
void put_away(const std::string& name, const std::string& lasting_name, mpi::World& world) {
  if (world.rank() == 0) {
    const char* call = lasting_name.empty() ? "remove" : "rename";
    heartbeat(call);
    const int code = lasting_name.empty() ? std::remove(name.c_str())
                                          : std::rename(name.c_str(), lasting_name.c_str());
    if (code != 0) throw_io_error(call, errno);
    Descriptor(".", O_RDONLY).sync();
  }
  world.wait_for_all();
}

}  // namespace

// The warm-up is file 0, with one time step of one variable. A wrong file is the last.
Measurement measure(const Experiment& e, std::size_t number, Run& run, const Workspace& workspace,
                    mpi::World& world) {
  Experiment warm_up = e;
  warm_up.variables = 1;
  warm_up.grid[step] = warm_up.chunk[step] = 1;

  const Settings& settings = run.settings();
  Measurement m;
  double own_seconds = 0;
  for (int n = 0; n <= settings.samples && m.mismatch.empty(); ++n) {
    const std::string name = fmt::format("{}-{}-{}.part", workspace.prefix, number + 1, n);
    const ScratchFile scratch(workspace.path_of(name));
    const Sample sample =
        write_and_read(n == 0 ? warm_up : e, name, mix(settings.seed, number, n), run, world);
    m.mismatch = sample.mismatch;
    if (n > 0) {
      m.samples.push_back(sample);
      own_seconds += sample.own_seconds;
    }
    std::string lasting_name;
    if (n == settings.samples || !m.mismatch.empty()) {
      m.hints = hints_in_force(name, e.hints);
      if (keeps_files(settings)) {
        lasting_name = kept_name(workspace, e, number);
        m.kept_path = workspace.path_of(lasting_name);
      }
    }
    put_away(name, lasting_name, world);
  }
  m.slowest_rank = largest(own_seconds).rank;
  m.slowest_host = world.host_of(m.slowest_rank);
  m.idle_ranks = on_any_rank(e.slab(world.rank()).empty());
  return m;
}

}  // namespace shakedown::nc4
