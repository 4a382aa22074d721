#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "common/results/record.hpp"
#include "common/results/table.hpp"

namespace shakedown {

// One case's results, summarised over its subjects.
struct Cell {
  Fields key;                                       // the case, and the table's per_subject keys
  std::vector<std::optional<double>> figures = {};  // by column, in its unit
  std::vector<std::string> labels = {};
  std::size_t verified = 0, wrong = 0, skipped = 0;
  Fields slowest = {};     // by the first column
  double lag_percent = 0;  // how much longer it takes than the median subject
};

// The cells that are printed under one title.
struct Section {
  Fields key;
  std::vector<Cell> cells;
};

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

// `heading` has the keys that are the same throughout the run; titles leave them out.
std::string render_table(const Schema& schema, const Summary& summary, const Fields& heading);

// The entries that `a` and `b` share.
Fields in_common(const Fields& a, const Fields& b);

}  // namespace shakedown
