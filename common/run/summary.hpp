#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "common/results/table.hpp"

namespace shakedown {

// The arithmetic behind one Table. It keeps a number per result and column, not the results.
class Summary {
 public:
  Summary(Schema schema, Table table) : schema_(std::move(schema)), table_(std::move(table)) {}
  void add(const Result& result);
  std::vector<Section> sections() const;
  const Table& table() const { return table_; }

 private:
  struct Tally {
    Cell cell;
    std::vector<std::vector<double>> values;  // by column, then subject
    double slowest_value = 0;
  };
  bool higher_is_better(const Column& column) const;
  Cell summarise(const Tally& tally) const;

  Schema schema_;
  Table table_;
  std::vector<Tally> tallies_;
  std::unordered_map<std::string, std::size_t> positions_;
};

}  // namespace shakedown
