#pragma once

#include <string>
#include <vector>

#include "common/mpi/world.hpp"

namespace shakedown::nc4 {

// The directory under test. It is also the current directory, so that the libraries see only
// plain file names: MPI-IO would take the "a:" of "a:b/c" for a file system, netCDF for a URL.
struct Workspace {
  std::string path;               // canonical
  std::string filesystem, mount;  // as rank 0 sees them
  bool in_memory = false;         // on any node
  std::string prefix;  // of this run's files; random, so that jobs can share the directory

  std::string path_of(const std::string& name) const;
};

// Collective. Throws SharedError unless every rank can write to the same directory.
Workspace enter_workspace(const std::string& directory, mpi::World& world);

// Collective. Throws SharedError if a case would not fit the disk, or a node's memory.
void check_room(const Workspace& workspace, const std::vector<Case>& cases, bool keep,
                mpi::World& world);

}  // namespace shakedown::nc4
