#pragma once

#include <string>
#include <vector>

namespace shakedown::pingpong {

// The switches above one node.
struct Address {
  // From the leaf upwards, each sorted. A level is empty where this branch of the tree skips it.
  std::vector<std::vector<std::string>> levels;
  bool is_block = false;    // a group of nodes with switches of its own, which are not known
  bool lacks_root = false;  // there is more fabric above the last level
};

// What Slurm tells a task about its node.
struct SlurmPlace {
  std::string address, pattern;  // SLURM_TOPOLOGY_ADDR, and SLURM_TOPOLOGY_ADDR_PATTERN
  std::string node;              // SLURMD_NODENAME
};

// An address for each host. Throws SharedError, with the cause, unless all have one of their own.
std::vector<Address> slurm_addresses(const std::vector<SlurmPlace>& places,
                                     const std::vector<std::string>& hosts);

}  // namespace shakedown::pingpong
