#include "nc4_parallel_io/workspace.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <numeric>
#include <optional>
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

bool any_case(const std::vector<Case>& cases, const char* rule) {
  return std::ranges::any_of(cases, [&](const Case& c) { return rule_holds(rule, c); });
}

void refuse_if(int error, const char* problem, const Workspace& workspace, mpi::World& world) {
  world.refuse_if_any(
      error == 0 ? ""
                 : fmt::format("{} {}: {}; check that disk, or choose another --dir", problem,
                               printable(workspace.own_path), std::strerror(error)));
}

// Collective: the first rank's error, with its host.
std::string first_error(int error, mpi::World& world) {
  world.wait_for_all();
  return first_text(
      error == 0 ? ""
                 : fmt::format("on {}: {}", world.host_of(world.rank()), std::strerror(error)));
}

// A node that lacks a mount still has the folder, on another disk, which must not stand in for it.
void check_own_disks(const Workspace& workspace, const Mount& mount, bool sees_probe,
                     mpi::World& world) {
  const auto describe = [](const std::string& type, const std::string& point,
                           const std::string& volume) {
    return type + " at " + point + (volume == point ? "" : ", from the disk at " + volume);
  };
  const std::string own = describe(mount.type, mount.point, mount.volume);
  const std::string first = describe(workspace.filesystem, workspace.mount, workspace.volume);
  world.refuse_if_any(
      own == first ? ""
                   : printable(fmt::format("{} is {}, but rank 0's is {}; mend the mount, or "
                                           "run each kind of node by itself",
                                           workspace.own_path, own, first)));
  refuse_if(sees_probe && world.node_of(world.rank()) != 0 ? ENOENT : 0, "only some nodes share",
            workspace, world);
}

// Collective. Nodes may each be given a folder of their own, and none may speak for another.
std::string folder_above_all(const Workspace& workspace) {
  const std::filesystem::path first = workspace.path, own = workspace.own_path;
  const auto alike = std::distance(first.begin(), std::ranges::mismatch(first, own).in1);
  const auto depth = static_cast<std::ptrdiff_t>(-largest(-static_cast<double>(alike)).value);
  return std::accumulate(first.begin(), std::next(first.begin(), depth), std::filesystem::path(),
                         std::divides());
}

void probe(Workspace& workspace, const Mount& mount, const std::vector<Case>& cases,
           mpi::World& world) {
  constexpr int create = O_WRONLY | O_CREAT | O_EXCL;
  const ScratchFile common(workspace.path_of(workspace.prefix + ".probe"));
  refuse_if(world.rank() == 0 ? try_to_open(common.path(), create) : 0, "cannot create a file in",
            workspace, world);
  const int error = try_to_open(common.path(), O_WRONLY);
  const bool may_be_own = error == ENOENT && !any_case(cases, "files=shared");
  refuse_if(may_be_own ? 0 : error,
            error == ENOENT ? "the nodes do not share" : "cannot write to a file in", workspace,
            world);
  workspace.shared = !on_any_rank(may_be_own);
  std::optional<ScratchFile> own;
  if (!workspace.shared) {
    check_own_disks(workspace, mount, error == 0, world);
    workspace.path = folder_above_all(workspace);
    own.emplace(fmt::format("{}-{}", common.path(), world.rank()));
    refuse_if(try_to_open(own->path(), create), "cannot create a file in", workspace, world);
  }

  // What a mount allows is the same for all ranks of a node.
  const bool tries = Node(world).leads;
  const std::string& path = own ? own->path() : common.path();
  const auto first_host = [&](bool fits) {
    return first_text(fits ? world.host_of(world.rank()) : "");
  };
  workspace.in_memory_on = first_host(tries && is_in_memory(mount, path));
  workspace.cached_image = on_any_rank(tries && is_cached_image(mount));
  workspace.not_mounted_on = first_host(tries && lacks_its_mount(workspace.own_path, mount));
  if (any_case(cases, "layer!=posix")) {
    workspace.no_locks = first_error(tries ? try_to_lock(path, world.rank()) : 0, world);
  }
  if (any_case(cases, "direct=yes")) {
    const int refusal = tries ? try_direct_io(path) : 0;
    const bool unsupported = refusal == EINVAL || refusal == EOPNOTSUPP;
    refuse_if(unsupported ? 0 : refusal, "cannot write to a file in", workspace, world);
    workspace.no_direct_io = first_error(refusal, world);
  }
}

// ROMIO reads that file at the first open, when the current directory is no longer the user's.
void anchor_hints_file() {
  const char* path = std::getenv("ROMIO_HINTS");
  if (path == nullptr || *path == '\0') return;
  std::error_code error;
  const std::filesystem::path absolute = std::filesystem::absolute(path, error);
  if (!error && absolute != path) setenv("ROMIO_HINTS", absolute.c_str(), 1);
}

std::string size_text(double bytes) { return format_quantity(bytes, "B"); }

constexpr const char* ask_for_less = "ask for a smaller --grid or --per-rank";

std::string disk_problem(const Workspace& workspace, double largest_file, double all_files) {
  heartbeat("statvfs");
  if (const auto room = static_cast<double>(free_bytes()); all_files > room) {
    return fmt::format(
        "not enough free space in {}: the run needs {} and {} is free; {}, or "
        "choose another --dir",
        printable(workspace.own_path), size_text(all_files), size_text(room), ask_for_less);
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
  return std::filesystem::path(own_path) / name;
}

Workspace enter_workspace(const std::string& directory, const std::vector<Case>& cases,
                          mpi::World& world) {
  anchor_hints_file();
  heartbeat("chdir");
  std::error_code error;
  std::filesystem::current_path(directory, error);
  Workspace workspace;
  if (!error) workspace.own_path = std::filesystem::current_path(error);
  world.refuse_if_any(
      error ? fmt::format("cannot use --dir {}: {}", in_quotes(directory), error.message()) : "");

  const Mount mount = mount_of(workspace.own_path);
  workspace.path = world.broadcast(workspace.own_path);
  workspace.filesystem = world.broadcast(mount.type);
  workspace.mount = world.broadcast(mount.point);
  workspace.volume = world.broadcast(mount.volume);
  workspace.subtree = world.broadcast(mount.subtree);
  workspace.drives = mount.drives;
  workspace.prefix = world.broadcast(random_prefix());
  probe(workspace, mount, cases, world);
  return workspace;
}

void check_room(const Workspace& workspace, const std::vector<Case>& cases, bool keep,
                mpi::World& world) {
  double largest_file = 0, largest_case = 0, kept_files = 0, memory = 0;
  for (const Case& c : cases) {
    heartbeat();
    const Experiment e = make_experiment(c, world.ranks());
    largest_file = std::max(largest_file, e.largest_file_bytes());
    largest_case = std::max(largest_case, e.file_bytes());
    if (!e.obstacle().empty()) continue;
    kept_files += e.file_bytes();
    memory = std::max(memory, e.memory_bytes_per_rank());
  }
  const int ranks_here = world.ranks_on_node(world.node_of(world.rank()));
  const double share = workspace.shared ? 1 : static_cast<double>(ranks_here) / world.ranks();
  const double all_files = share * std::max(largest_case, keep ? kept_files : 0);
  world.refuse_if_any(disk_problem(workspace, largest_file, all_files));
  world.refuse_if_any(memory_problem(
      memory * ranks_here + (workspace.in_memory_on.empty() ? 0 : all_files), ranks_here));
}

}  // namespace shakedown::nc4
