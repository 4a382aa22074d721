#pragma once

#include <cstdint>

#include "common/arguments/axis.hpp"
#include "common/base/fields.hpp"
#include "common/base/text.hpp"

namespace shakedown::umap {

enum class TableKind { unordered, flat };
inline const Choices<TableKind> table_kinds = {{"unordered", TableKind::unordered},
                                               {"flat", TableKind::flat}};

enum class Operation { insert, find, miss, erase };
inline const Choices<Operation> operation_kinds = {{"insert", Operation::insert},
                                                   {"find", Operation::find},
                                                   {"miss", Operation::miss},
                                                   {"erase", Operation::erase}};

enum class KeyOrder { near, far, random };
inline const Choices<KeyOrder> key_orders = {
    {"near", KeyOrder::near}, {"far", KeyOrder::far}, {"random", KeyOrder::random}};

// Both tables index their slots with 32 bits, and must have room to grow.
inline constexpr std::uint64_t most_keys = std::uint64_t{1} << 30;
// A value is 32 bits that name the operation which offered it.
inline constexpr std::uint64_t most_operations = 0xffffffff;

// One case, in the types that the kernels use.
struct Experiment {
  TableKind table = TableKind::unordered;
  Operation operation = Operation::insert;
  KeyOrder order = KeyOrder::near;
  std::uint32_t capacity = 1;  // the keys that the table is built for
  double fill = 1;
  std::uint32_t duplicates = 1;

  // Set by make_experiment().
  std::uint32_t keys = 1;  // the distinct keys that the table is given

  // `erase` leaves half of the keys, so that erasing too much shows.
  std::uint32_t timed_keys() const { return operation == Operation::erase ? (keys + 1) / 2 : keys; }
  std::uint32_t timed_operations() const { return timed_keys() * duplicates; }
};

const AxisTable<Experiment>& axis_table();

// Throws SharedError for a case with no keys, or past the limits above.
Experiment make_experiment(const Case& c);

}  // namespace shakedown::umap
