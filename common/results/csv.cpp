#include "common/results/csv.hpp"

namespace shakedown {
namespace {

// The case's, and then the subject's.
std::vector<std::string> keys_of(const Schema& schema) {
  std::vector<std::string> keys = schema.keys();
  if (contains(schema.subject, "peer")) keys.insert(keys.end(), {"rank", "peer_rank"});
  return keys;
}

}  // namespace

std::string csv_cell(std::string_view text) {
  const bool formula = text.find_first_of("=+-@\t\r") == 0;
  std::string cell = (formula ? "'" : "") + printable(text, "\t\n");
  if (cell.find_first_of(",;\t\"\n") == std::string::npos) return cell;
  return '"' + replace_all(cell, "\"", "\"\"") + '"';
}

std::string csv_cells(const std::vector<std::string>& keys, const Fields& fields) {
  std::string cells;
  for (const std::string& key : keys)
    cells += (fields.has(key) ? csv_cell(fields.text(key)) : "") + ',';
  return cells;
}

std::string csv_header(const Schema& schema) {
  return "run,miniapp," + join(keys_of(schema), ",") +
         ",status,reason,labels,metric,unit,samples,ops_per_sample," +
         join({statistic_names.begin(), statistic_names.end()}, ",") + '\n';
}

std::string csv_rows(const RunRecord& run, const Result& result) {
  const std::string cells =
      csv_cells(keys_of(run.schema), merged(result.parameters, result.subject));
  const std::string start = join({run.id, run.schema.name, cells + status_name(result.status),
                                  csv_cell(result.reason), csv_cell(join(result.labels, " ")), ""},
                                 ",");
  if (result.metrics.empty()) return start + std::string(3 + statistic_names.size(), ',') + '\n';
  std::string rows;
  for (const auto& [name, stats] : result.metrics) {
    rows += start;
    rows += join(
        {name, stats.unit, std::to_string(stats.samples), std::to_string(stats.ops_per_sample)},
        ",");
    for (const std::string_view stat : statistic_names) {
      const std::optional<double> figure = stats.get(stat);
      rows += ',' + (figure ? Value(*figure).text() : "");
    }
    rows += '\n';
  }
  return rows;
}

}  // namespace shakedown
