#pragma once

#include "common/results/record.hpp"

namespace shakedown {

// One figure in a table, summarised over the subjects that share its cell.
struct Column {
  std::string header;  // the unit is added to it
  std::string source;  // a metric; or, if `stat` is "detail", a numeric key of `details`
  std::string stat = "median";
  std::string unit = {};  // as parse_unit reads it
};

// One case's results, summarised over its subjects.
struct Cell {
  Fields key;                                       // the case, and the table's per_subject keys
  std::vector<std::optional<double>> figures = {};  // by column, in its unit
  std::vector<std::string> labels = {};
  std::size_t verified = 0, wrong = 0;
  Fields slowest = {};     // by the first column
  double lag_percent = 0;  // how much longer it takes than the median subject
};

// The cells that are printed under one title.
struct Section {
  Fields key;
  std::vector<Cell> cells;
};

// A pivot table. Case keys that are neither `down` nor `across` split it into titled sections,
// and keys that do not vary move to the title. One too wide for the terminal is cut into blocks.
struct Table {
  std::vector<std::string> down;
  std::vector<std::string> across;
  std::vector<Column> columns;                // repeated under every combination of `across`
  std::string only_if = {};                   // a rule: the cases that it shows
  std::vector<std::string> per_subject = {};  // subject keys that split it too, such as "device"
  // For figures that depend on other cells.
  std::function<void(Section&)> finish = [](Section&) {};
};

// `heading` has the keys that are the same throughout the run; titles leave them out.
std::string render_section(const Schema& schema, const Table& table, const Section& section,
                           const Fields& heading);
// "n01 -> n02 (ranks 0, 1)", "n01 gpu0"
std::string describe_subject(const Fields& subject);
// "node n01", "NIC n01 rail 2", "switch leaf1 or leaf2"
std::string describe_suspect(const Suspect& suspect);
// Every figure of one result, for --verbose.
std::string render_result(const Schema& schema, const Result& result);

using Grid = std::vector<std::vector<std::string>>;

// Lines the rows up: the first `label_columns` to the left, the others to the right. Columns
// that do not fit the terminal continue in a block below, beside the labels again.
std::string render_grid(const Grid& rows, std::size_t label_columns);

}  // namespace shakedown
