#include "kokkos_umap/tables/flat_table.hpp"

#include <algorithm>
#include <stdexcept>

#include "kokkos_umap/kernels/loops.hpp"
#include "kokkos_umap/tables/slot_memory.hpp"

namespace shakedown::umap {
namespace {

void clear(const FlatMap& map) {
  sum_over(
      "flat clear", map.slots + FlatMap::extra_words, KOKKOS_LAMBDA(std::uint64_t i) {
        map.words[i] = FlatMap::empty;
        return 0U;
      });
}

// Homes rise with the hash, so this reads and writes nearly in order.
bool copy_entries(const FlatMap& from, const FlatMap& to) {
  const auto fails = KOKKOS_LAMBDA(std::uint64_t slot) {
    const Entry entry = from.entry_at(slot);
    return entry.present && !to.insert(to.locate(entry.key), entry.value);
  };
  return sum_over("flat rehash", from.slots + 1, fails) == 0;
}

KOKKOS_INLINE_FUNCTION std::uint64_t bin(std::uint64_t value) {
  return value < histogram_bins ? value : histogram_bins - 1;
}

// As Kokkos::UnorderedMap defines them. A list is the keys that share a home.
Histograms histograms_of(const FlatMap& map) {
  using Counts = Kokkos::View<std::uint32_t[histogram_bins], Space>;
  const Counts lengths("length"), distances("distance"), block_distances("block_distance");
  sum_over(
      "flat histograms", map.slots, KOKKOS_LAMBDA(std::uint64_t home) {
        std::uint64_t length = 0, first = 0, last = 0, slot = home;
        for (std::uint32_t probe = 0; probe < FlatMap::most_probes; ++probe) {
          if (map.words[slot] == FlatMap::empty) break;
          const Entry entry = map.entry_at(slot);
          slot = map.next(slot);
          if (!entry.present || map.locate(entry.key).home != home) continue;
          last = home + probe;
          if (length++ == 0) first = last;
        }
        if (length > 0) {
          Kokkos::atomic_add(&lengths(bin(length)), 1U);
          Kokkos::atomic_add(&distances(bin(last - first)), 1U);
          Kokkos::atomic_add(&block_distances(bin(last / 32 - first / 32)), 1U);
        }
        return 0U;
      });
  return {to_host(lengths), to_host(distances), to_host(block_distances)};
}

}  // namespace

FlatTable::FlatTable(std::uint64_t capacity) {
  map_.slots = std::max<std::uint64_t>(2 * capacity, FlatMap::most_probes);
  if (map_.slots > std::uint64_t{1} << 32) throw std::length_error("the flat table cannot grow");
  memory_ = allocate_words(map_.slots + FlatMap::extra_words);
  map_.words = memory_.get();
  clear(map_);
}

void FlatTable::grow(std::uint64_t /*failed_keys*/) {
  FlatTable larger(map_.slots);
  while (!copy_entries(map_, larger.map_)) larger = FlatTable(larger.map_.slots);
  *this = larger;
}

Shape FlatTable::shape() const {
  return {map_.slots, (map_.slots + FlatMap::extra_words) * sizeof(std::uint64_t),
          histograms_of(map_)};
}

}  // namespace shakedown::umap
