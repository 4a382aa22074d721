#pragma once

#include <optional>

#include "common/contract/hosts.hpp"
#include "mpi_pingpong/fabric/address.hpp"

namespace shakedown::pingpong {

inline constexpr std::size_t most_topology_bytes = 16 << 20;

// Slurm's topology.conf, or what `scontrol show topology` prints.
class TopologyFile {
 public:
  // Throws SharedError, with the line.
  TopologyFile(const std::string& bytes, std::string path);

  const std::string& path() const { return path_; }
  std::optional<Address> address_of(const std::string& host) const;

 private:
  struct Entry {
    std::string name, place;
    std::vector<std::string> switches = {};  // below it
    std::vector<std::size_t> parents = {};
    std::size_t level = 0;
  };

  void add(const Fields& settings, const std::string& place);
  void link_switches();
  void find_top();
  std::set<std::size_t> at_and_above(const std::vector<std::size_t>& leaves) const;

  std::string path_;
  std::vector<Entry> entries_;
  Hosts hosts_;
  std::vector<std::vector<std::size_t>> leaves_;  // by host
  std::size_t top_ = 0;                           // the lowest level that joins all nodes
  bool has_blocks_ = false, lacks_root_ = true;
};

}  // namespace shakedown::pingpong
