#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <string>

#include "kokkos_umap/kernels/operations.hpp"

// These run on the device, outside the timer, and throw WrongAnswer.
namespace shakedown::umap {

inline void require_none(std::uint64_t faults, std::uint64_t checked, const char* what) {
  if (faults == 0) return;
  throw WrongAnswer(std::string(what) + ": " + std::to_string(faults) + " of " +
                    std::to_string(checked));
}

// The table must hold just what `loaded` offered, less its first `erased` keys.
template <class Table>
void verify_contents(const Table& table, const KeyStream& loaded, std::uint32_t erased) {
  const auto& map = table.map();
  const std::uint32_t kept = loaded.keys - erased;

  const auto is_lost = KOKKOS_LAMBDA(std::uint32_t i) {
    return !map.find(map.locate(loaded.numbered_key(erased + i))).present;
  };
  require_none(sum_over("verify keys", kept, is_lost), kept, "keys that were lost");

  const auto has_bad_value = KOKKOS_LAMBDA(std::uint32_t i) {
    const std::uint32_t key = loaded.numbered_key(erased + i);
    return !loaded.offered(key, map.find(map.locate(key)).value);
  };
  require_none(sum_over("verify values", kept, has_bad_value), kept,
               "keys with a value that was never offered for them");

  // The erased keys, and as many as were loaded from beyond the last.
  const std::uint32_t absent = erased + loaded.keys;
  const auto is_found = KOKKOS_LAMBDA(std::uint32_t i) {
    return map.find(map.locate(loaded.numbered_key(i < erased ? i : i + kept))).present;
  };
  require_none(sum_over("verify absent keys", absent, is_found), absent,
               "absent keys that were found");

  // Every key was found, so any further entry is a second copy or a stranger.
  const auto is_used = KOKKOS_LAMBDA(std::uint64_t i) { return map.entry_at(i).present; };
  const std::uint64_t entries = sum_over("verify entries", table.positions(), is_used);
  if (entries != kept) {
    throw WrongAnswer("the table holds " + std::to_string(entries) + " entries for " +
                      std::to_string(kept) + " keys");
  }
}

// The timed lookups must have given the answers that verify_contents has checked one by one.
template <class Table>
void verify_lookups(const Table& table, const KeyStream& asked, std::uint64_t checksum) {
  const auto& map = table.map();
  const auto share = KOKKOS_LAMBDA(std::uint32_t number) {
    const std::uint32_t key = asked.numbered_key(number);
    return checksum_of(key, map.find(map.locate(key)));
  };
  if (checksum != asked.duplicates * sum_over("verify lookups", asked.keys, share)) {
    throw WrongAnswer("a timed lookup gave an answer that differs from what the table holds");
  }
}

// More is possible: in Kokkos::UnorderedMap, threads that erase one key at once may all succeed.
inline void verify_erase_count(const KeyStream& asked, std::uint64_t erased) {
  if (erased >= asked.keys) return;
  require_none(asked.keys - erased, asked.keys, "keys that erase said were not there");
}

}  // namespace shakedown::umap
