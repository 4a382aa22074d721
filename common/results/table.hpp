#pragma once

#include <string>
#include <vector>

namespace shakedown {

// One figure in a table, summarised over the subjects that share its cell.
struct Column {
  std::string header;  // the unit is added to it
  std::string source;  // a metric; or, if `stat` is "detail", a numeric key of `details`
  std::string stat = "median";
  // As parse_unit reads it. "%" on a metric: of the best in its row or, with no `across`, section.
  std::string unit = {};
};

// A pivot table. Case keys that are neither `down` nor `across` split it into titled sections,
// and keys that do not vary move to the title. One too wide for the terminal is cut into blocks.
struct Table {
  std::vector<std::string> down;
  std::vector<std::string> across;
  std::vector<Column> columns;                // repeated under every combination of `across`
  std::string only_if = {};                   // a rule: the cases that it shows
  std::vector<std::string> per_subject = {};  // subject keys that split it too, such as "device"
};

}  // namespace shakedown
