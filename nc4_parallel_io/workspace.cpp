#include "nc4_parallel_io/workspace.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <random>

#include "common/arguments/units.hpp"
#include "common/base/text.hpp"
#include "common/run/host.hpp"
#include "common/run/watchdog.hpp"
#include "nc4_parallel_io/collectives.hpp"
#include "nc4_parallel_io/experiment.hpp"
#include "nc4_parallel_io/scratch_file.hpp"
#include "nc4_parallel_io/storage.hpp"

namespace shakedown::nc4 {
namespace {

std::string random_prefix() {
  std::random_device random;
  return fmt::format("nc4_parallel_io-{:08x}{:08x}", random(), random());
}

// Opens and closes a file; returns errno, or 0.
int try_to_open(const std::string& name, int flags) {
  heartbeat("open");
  const int fd = open(name.c_str(), flags, 0644);
  return fd < 0 || close(fd) != 0 ? errno : 0;
}

void check_shared_and_writable(const Workspace& workspace, mpi::World& world) {
  const ScratchFile probe(workspace.path_of(workspace.prefix + ".probe"));
  const auto refuse_if = [&](int error, const char* problem) {
    world.refuse_if_any(error == 0 ? ""
                                   : fmt::format("{} {}: {}; choose another --dir", problem,
                                                 printable(workspace.path), std::strerror(error)));
  };
  refuse_if(world.rank() == 0 ? try_to_open(probe.path(), O_WRONLY | O_CREAT | O_EXCL) : 0,
            "cannot create a file in");
  const int error = try_to_open(probe.path(), O_WRONLY);
  refuse_if(error, error == ENOENT ? "the nodes do not share" : "cannot write to a file in");
}

std::string size_text(double bytes) { return format_quantity(bytes, "B"); }

constexpr const char* ask_for_less = "ask for a smaller --grid or --per-rank";

std::string disk_problem(const Workspace& workspace, double largest_file, double all_files) {
  heartbeat("statvfs");
  if (const auto room = static_cast<double>(free_bytes()); all_files > room) {
    return fmt::format(
        "not enough free space in {}: the run needs {} and {} is free; {}, or "
        "choose another --dir",
        printable(workspace.path), size_text(all_files), size_text(room), ask_for_less);
  }
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && largest_file > static_cast<double>(limit.rlim_cur)) {
    return fmt::format("a file of {} is past the limit on file size, {}; raise ulimit -f, or {}",
                       size_text(largest_file), size_text(static_cast<double>(limit.rlim_cur)),
                       ask_for_less);
  }
  return {};
}

std::string memory_problem(double needed, int ranks_here) {
  const auto room = static_cast<double>(available_memory_bytes());
  if (needed <= room) return {};
  return fmt::format(
      "not enough memory: this node's {} rank(s) need {} and {} is available; {}, "
      "smaller --chunks, or more nodes",
      ranks_here, size_text(needed), size_text(room), ask_for_less);
}

}  // namespace

std::string Workspace::path_of(const std::string& name) const {
  return std::filesystem::path(path) / name;
}

Workspace enter_workspace(const std::string& directory, mpi::World& world) {
  heartbeat("chdir");
  std::error_code error;
  std::filesystem::current_path(directory, error);
  Workspace workspace;
  if (!error) workspace.path = std::filesystem::current_path(error);
  world.refuse_if_any(
      error ? fmt::format("cannot use --dir {}: {}", in_quotes(directory), error.message()) : "");

  const auto [filesystem, mount] = mount_of(workspace.path);
  workspace.filesystem = world.broadcast(filesystem);
  workspace.mount = world.broadcast(mount);
  workspace.in_memory = on_any_rank(is_in_memory(filesystem));
  workspace.prefix = world.broadcast(random_prefix());
  check_shared_and_writable(workspace, world);
  return workspace;
}

void check_room(const Workspace& workspace, const std::vector<Case>& cases, bool keep,
                mpi::World& world) {
  double largest_file = 0, kept_files = 0, memory = 0;
  for (const Case& c : cases) {
    heartbeat();
    const Experiment e = make_experiment(c, world.ranks());
    largest_file = std::max(largest_file, e.file_bytes());
    if (!e.obstacle().empty()) continue;
    kept_files += e.file_bytes();
    memory = std::max(memory, e.memory_bytes_per_rank());
  }
  const double all_files = std::max(largest_file, keep ? kept_files : 0);
  world.refuse_if_any(disk_problem(workspace, largest_file, all_files));
  const int ranks_here = world.ranks_on_node(world.node_of(world.rank()));
  world.refuse_if_any(
      memory_problem(memory * ranks_here + (workspace.in_memory ? all_files : 0), ranks_here));
}

}  // namespace shakedown::nc4
