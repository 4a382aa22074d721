#pragma once

#include "common/results/record.hpp"

namespace shakedown {

// Quoted where needed. Text that a spreadsheet would take for a formula gets a leading apostrophe.
inline std::string csv_cell(std::string_view text) {
  const bool formula = text.find_first_of("=+-@\t\r") == 0;
  std::string cell = (formula ? "'" : "") + printable(text, "\t\n");
  if (cell.find_first_of(",;\t\"\n") == std::string::npos) return cell;
  return '"' + replace_all(cell, "\"", "\"\"") + '"';
}

// The values of `keys`, each followed by a comma.
inline std::string csv_cells(const std::vector<std::string>& keys, const Fields& fields) {
  std::string cells;
  for (const std::string& key : keys)
    cells += (fields.has(key) ? csv_cell(fields.text(key)) : "") + ',';
  return cells;
}

// The case's, and then the subject's.
inline std::vector<std::string> csv_keys(const Schema& schema) {
  std::vector<std::string> keys = schema.keys();
  if (contains(schema.subject, "peer")) keys.insert(keys.end(), {"rank", "peer_rank"});
  return keys;
}

inline std::string csv_header(const Schema& schema) {
  return "run,miniapp," + join(csv_keys(schema), ",") +
         ",status,reason,labels,metric,unit,samples,ops_per_sample," +
         join({statistic_names.begin(), statistic_names.end()}, ",") + '\n';
}

// A row per metric; one row without figures for a result that has none.
inline std::string csv_rows(const RunRecord& run, const Result& result) {
  const Fields all = merged(result.details.only({"filesystem", "mount"}), result.parameters);
  const std::string cells = csv_cells(csv_keys(run.schema), merged(all, result.subject));
  const std::string start = join({run.id, run.schema.name, cells + status_name(result.status),
                                  csv_cell(result.reason), csv_cell(join(result.labels, " ")), ""},
                                 ",");
  if (result.metrics.empty()) return start + std::string(3 + statistic_names.size(), ',') + '\n';
  std::string rows;
  for (const auto& [name, stats] : result.metrics) {
    rows += start + name + ',' + stats.unit;
    rows += ',' + std::to_string(stats.samples) + ',' + std::to_string(stats.ops_per_sample);
    for (const std::string_view stat : statistic_names) {
      const std::optional<double> figure = stats.get(stat);
      rows += ',' + (figure ? Value(*figure).text() : "");
    }
    rows += '\n';
  }
  return rows;
}

}  // namespace shakedown
