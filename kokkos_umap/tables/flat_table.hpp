#pragma once

#include <cstdint>
#include <memory>

#include "kokkos_umap/measurement.hpp"
#include "kokkos_umap/tables/flat_map.hpp"

namespace shakedown::umap {

// Our own table. It is half full when it holds `capacity` keys.
class FlatTable {
 public:
  explicit FlatTable(std::uint64_t capacity);

  const FlatMap& map() const { return map_; }
  std::uint64_t positions() const { return map_.slots + 1; }
  void begin_erase() {}
  void end_erase() {}
  // Doubles. A pass gives up at its first failure, so the count says little about the need.
  void grow(std::uint64_t failed_keys);
  Shape shape() const;

 private:
  FlatMap map_;
  std::shared_ptr<std::uint64_t> memory_;
};

}  // namespace shakedown::umap
