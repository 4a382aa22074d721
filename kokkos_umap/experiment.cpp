#include "kokkos_umap/experiment.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "common/arguments/units.hpp"
#include "common/base/error.hpp"

namespace shakedown::umap {
namespace {

double flat_peak_bytes(double capacity, double keys) {
  constexpr double bytes_per_key = 16;  // two slots
  if (keys <= capacity) return bytes_per_key * capacity;
  while (capacity < keys) capacity *= 2;
  return bytes_per_key * (capacity + capacity / 2);
}

double unordered_peak_bytes(double capacity, double keys) {
  constexpr double slots_per_key = 7.0 / 6;
  constexpr double bytes_per_slot =
      17;  // key, value, link, a bit, and a list head or a little more
  const double slots = slots_per_key * capacity;
  if (keys <= capacity) return bytes_per_slot * slots;
  const double grown_slots = slots_per_key * (1.15 * slots + keys - capacity);
  return bytes_per_slot * (slots + grown_slots);
}

}  // namespace

Experiment experiment_of(const Case& c) {
  static const std::map<std::string, Operation> operations = {{"insert", Operation::insert},
                                                              {"find", Operation::find},
                                                              {"miss", Operation::miss},
                                                              {"erase", Operation::erase}};
  static const std::map<std::string, KeyOrder> orders = {
      {"near", KeyOrder::near}, {"far", KeyOrder::far}, {"random", KeyOrder::random}};

  const std::uint64_t capacity = c.count("capacity"), duplicates = c.count("duplicates");
  const auto keys = static_cast<std::uint64_t>(std::round(c.number("capacity") * c.number("fill")));
  const std::string asked =
      fmt::format("--capacity {} with --fill {}", format_count(capacity), c.text("fill"));
  if (keys == 0) throw SharedError(asked + " gives no keys; raise one of them");
  if (std::max(keys, capacity) > most_keys) {
    throw SharedError(fmt::format("{} gives {} keys, and the most is {}", asked, format_count(keys),
                                  format_count(most_keys)));
  }
  if (duplicates > most_operations / keys) {
    throw SharedError(
        fmt::format("{} and --duplicates {} gives more operations than 32 bits count; use "
                    "--duplicates {} or less",
                    asked, duplicates, most_operations / keys));
  }
  return {.table = c.text("table") == "flat" ? TableKind::flat : TableKind::unordered,
          .operation = operations.at(c.text("op")),
          .order = orders.at(c.text("keys")),
          .capacity = static_cast<std::uint32_t>(capacity),
          .keys = static_cast<std::uint32_t>(keys),
          .duplicates = static_cast<std::uint32_t>(duplicates)};
}

std::uint64_t peak_bytes(const Experiment& experiment) {
  constexpr std::uint64_t rounding = 4 << 20;  // of small tables, and to huge pages
  const auto peak = experiment.table == TableKind::flat ? flat_peak_bytes : unordered_peak_bytes;
  return static_cast<std::uint64_t>(peak(experiment.capacity, experiment.keys)) + rounding;
}

}  // namespace shakedown::umap
