#include "nc4_parallel_io/measurement.hpp"

#include <fcntl.h>
#include <fmt/format.h>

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
#include "nc4_parallel_io/traffic.hpp"
#include "nc4_parallel_io/verify.hpp"
#include "nc4_parallel_io/watches.hpp"

namespace shakedown::nc4 {
namespace {

// On a node's own disk, a rank reads its own file.
int choose_writer(const Workspace& workspace, const mpi::World& world) {
  if (!workspace.shared) return world.rank();
  std::vector<int> node_of_rank(world.ranks());
  for (int rank = 0; rank < world.ranks(); ++rank) node_of_rank[rank] = world.node_of(rank);
  return writer_read_by(world.rank(), node_of_rank);
}

// The file, or files, of one sample.
struct FileNames {
  std::string stem, ending;
  bool per_rank;

  std::string of(int rank) const {
    return per_rank ? fmt::format("{}-rank{}{}", stem, rank, ending) : stem + ending;
  }
};

// The writer's node evicts too: a file system may serve one client from another's cache.
void evict(const FileNames& names, int writer, const Node& node, mpi::World& world,
           Sample& sample) {
  const Descriptor written(names.of(world.rank()), O_RDONLY), to_read(names.of(writer), O_RDONLY);
  if (names.per_rank) written.evict();
  const bool looks = names.per_rank || node.leads;
  if (looks) to_read.evict();
  world.wait_for_all();
  const double cached = looks ? to_read.cached_fraction() : 0;
  world.wait_for_all();
  sample.cached_fraction = largest(cached).value;
  sample.file_bytes = names.per_rank ? total(written.size()) : written.size();
}

// Reads the slab of rank `writer` twice: against the clock, and then to compare every value.
// Returns this rank's first mismatch, if any.
std::string read_back(const Experiment& e, const std::string& name, const Field& expected,
                      int writer, const Node& node, mpi::World& world, Sample& sample) {
  // Collective reads go past the chunk cache.
  const Access access = e.is_analysis() ? Access::independent : e.access;
  // Readers keep the writers' order, or MPI-IO would take their slabs for interleaved, and pass
  // them all through its aggregators.
  const mpi::Comm readers = ordered_by(writer);
  const FileRequest request = {e, name, Mode::read, access, writer, readers.get()};
  std::string mismatch = timed_read(request, expected, node, world, sample);
  if (!on_any_rank(!mismatch.empty())) mismatch = checked_read(request, expected, world);
  return mismatch;
}

// Whether some node moved under a tenth of its share itself, since others did it: MPI-IO's
// aggregators, or the one rank that compresses a chunk. The numbers are this rank's.
bool left_to_others(const Experiment& e, std::uint64_t payload_bytes, std::uint64_t moved_bytes,
                    const Node& node) {
  const double share =
      node.sum(static_cast<double>(payload_bytes)) / static_cast<double>(e.payload_bytes());
  const auto by_all = static_cast<double>(total(moved_bytes));
  return on_any_rank(node.sum(static_cast<double>(moved_bytes)) < share * by_all / 10);
}

// Creates the files, with data that follows from `seed`, and leaves them there.
Sample write_and_read(const Experiment& e, const FileNames& names, std::uint64_t seed, int writer,
                      Run& run, const Node& node, mpi::World& world) {
  const int reader = world.rank();
  const auto make_field = [&](int rank) {
    Field field(e, rank, seed);
    world.wait_for_all();
    return field;
  };
  Sample sample;
  const std::uint64_t written_before = bytes_moved(Direction::write);
  {
    const FileRequest request = {e, names.of(reader), Mode::create, e.access, reader};
    const double timeout = run.settings().timeout_seconds;
    const Watch growth = e.fills() ? watch_growth(request.name, timeout) : Watch();
    const Watch free_space = world.rank() == 0 ? watch_free_space(run) : Watch();
    timed_write(request, make_field(reader), node, world, sample);
  }

  const Field expected = make_field(writer);
  evict(names, writer, node, world, sample);
  sample.read_on_other_nodes = !on_any_rank(world.node_of(reader) == world.node_of(writer));
  const std::uint64_t read_before = bytes_moved(Direction::read);
  const std::string mismatch =
      read_back(e, names.of(writer), expected, writer, node, world, sample);
  sample.mismatch = agreed_mismatch(mismatch, writer, world);
  sample.few_clients =
      left_to_others(e, e.bytes_of(reader), bytes_moved(Direction::write) - written_before, node) ||
      left_to_others(e, e.bytes_of(writer), bytes_moved(Direction::read) - read_before, node);
  return sample;
}

FileNames kept_names(const Workspace& workspace, const Experiment& e, std::size_t number) {
  const std::map<Layer, std::string> endings = {
      {Layer::netcdf, ".nc"}, {Layer::hdf5, ".h5"}, {Layer::mpiio, ".bin"}, {Layer::posix, ".bin"}};
  return {fmt::format("{}-{}-{}-{}-{}", workspace.prefix, number + 1,
                      name_of(workloads, e.workload), name_of(layouts, e.layout), e.chunks_text()),
          endings.at(e.layer), e.is_per_rank()};
}

// Removes the file, or gives it its lasting name, and waits until the file system has done so:
// the next sample must not pay for it.
void put_away(const std::string& name, const std::string& lasting_name) {
  const char* call = lasting_name.empty() ? "remove" : "rename";
  heartbeat(call);
  const int code = lasting_name.empty() ? std::remove(name.c_str())
                                        : std::rename(name.c_str(), lasting_name.c_str());
  if (code != 0) throw_io_error(call, errno);
  Descriptor(".", O_RDONLY).sync();
}

// What the last file shows of how it was stored.
void inspect(const Experiment& e, const std::string& name, const Node& node, Measurement& m) {
  if (e.layer != Layer::posix) {
    m.hints = hints_in_force(name, e.hints, e.is_per_rank() ? MPI_COMM_SELF : MPI_COMM_WORLD);
  }
  if (node.leads) m.stripes = stripes_of(name, Descriptor(name, O_RDONLY).size());
}

}  // namespace

// The warm-up is file 0, with one time step of one variable. A wrong file is the last.
Measurement measure(const Experiment& e, std::size_t number, Run& run, const Workspace& workspace,
                    const Node& node, mpi::World& world) {
  Experiment warm_up = e;
  warm_up.is_warm_up = true;
  warm_up.variables = 1;
  warm_up.grid[step] = warm_up.chunk[step] = 1;

  const Settings& settings = run.settings();
  const int rank = world.rank(), writer = choose_writer(workspace, world);
  Measurement m;
  double own_seconds = 0;
  for (int n = 0; n <= settings.samples && m.mismatch.empty(); ++n) {
    const FileNames names = {fmt::format("{}-{}", workspace.prefix, number + 1),
                             fmt::format("-{}.part", n), e.is_per_rank()};
    const ScratchFile scratch(workspace.path_of(names.of(rank)),
                              [names, others = e.is_per_rank() ? e.ranks : 0] {
                                for (int other = 0; other < others; ++other)
                                  std::remove(names.of(other).c_str());
                              });
    // A disk that loses a write may still hold what an earlier run wrote to those blocks.
    const bool is_kept = n == settings.samples && keeps_files(settings);
    const std::uint64_t salt = is_kept ? 0 : std::hash<std::string>()(workspace.prefix);
    const Sample sample =
        write_and_read(n == 0 ? warm_up : e, names, mix(settings.seed ^ salt, number, n), writer,
                       run, node, world);
    m.mismatch = sample.mismatch;
    if (n > 0) {
      m.samples.push_back(sample);
      own_seconds += sample.own_seconds;
    }
    std::string lasting_name;
    if (n == settings.samples || !m.mismatch.empty()) {
      inspect(e, names.of(rank), node, m);
      world.wait_for_all();
      if (keeps_files(settings)) {
        lasting_name = kept_names(workspace, e, number).of(rank);
        m.kept_path = workspace.path_of(lasting_name);
      }
    }
    if (e.is_per_rank() || rank == 0) put_away(names.of(rank), lasting_name);
    world.wait_for_all();
  }
  m.node_bytes_written = node.sum(static_cast<double>(e.bytes_of(rank)));
  m.node_bytes_read = node.sum(static_cast<double>(e.bytes_of(writer)));
  m.call_bytes = largest_cells(pieces_in_step(e, e.slab(rank), e.piece_cells())) * sizeof(Word);
  m.slowest_rank = largest(own_seconds).rank;
  m.slowest_host = world.host_of(m.slowest_rank);
  m.idle_ranks = on_any_rank(e.slab(rank).empty());
  m.idle_nodes = on_any_rank(node.largest(e.slab(rank).empty() ? 0 : 1) == 0);
  return m;
}

}  // namespace shakedown::nc4
