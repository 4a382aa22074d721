#pragma once

#include <string>
#include <vector>

#include "common/mpi/world.hpp"

namespace shakedown::nc4 {

// The directory under test. It is also the current directory, so that the libraries see only
// plain file names: MPI-IO would take the "a:" of "a:b/c" for a file system, netCDF for a URL.
struct Workspace {
  std::string path;      // canonical: rank 0's, or the one above all nodes' own
  std::string own_path;  // as this rank does
  std::string filesystem, mount, volume, subtree;  // as rank 0 sees them
  std::string drives;                              // of this node
  std::string in_memory_on, not_mounted_on;        // the first such host, if any
  bool cached_image = false;                       // on any node
  bool shared = true;                              // false if each node has a disk of its own there
  std::string no_direct_io, no_locks;  // who was refused O_DIRECT or an fcntl lock, and why
  std::string prefix;  // of this run's files; random, so that jobs can share the directory

  std::string path_of(const std::string& name) const;
};

// Collective. Throws SharedError unless every rank can write to the same directory, or, if no case
// has a shared file, to a disk of its node's own that is mounted like rank 0's.
Workspace enter_workspace(const std::string& directory, const std::vector<Case>& cases,
                          mpi::World& world);

// Collective. Throws SharedError if a case would not fit the disk, or a node's memory.
void check_room(const Workspace& workspace, const std::vector<Case>& cases, bool keep,
                mpi::World& world);

}  // namespace shakedown::nc4
