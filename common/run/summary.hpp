#pragma once

#include <unordered_map>

#include "common/arguments/units.hpp"
#include "common/results/table.hpp"

namespace shakedown {

// The arithmetic behind one Table. It keeps a number per result and column, not the results.
class Summary {
 public:
  Summary(Schema schema, Table table) : schema_(std::move(schema)), table_(std::move(table)) {}
  void add(const Result& result) {
    if (!rule_holds(table_.only_if, result.parameters)) return;
    const Fields key = merged(result.parameters, result.subject.only(table_.per_subject));
    const auto [position, fresh] = positions_.emplace(key.str(), tallies_.size());
    if (fresh) tallies_.push_back({{key}, std::vector<std::vector<double>>(table_.columns.size())});
    Tally& tally = tallies_[position->second];

    if (result.status == Status::wrong) ++tally.cell.wrong;
    if (result.status != Status::verified) return;
    ++tally.cell.verified;
    for (const std::string& label : result.labels) add_once(tally.cell.labels, label);
    for (std::size_t i = 0; i < table_.columns.size(); ++i) {
      const Column& column = table_.columns[i];
      std::optional<double> value = result.figure(column.source, column.stat);
      if (column.stat == "detail" && result.details.has(column.source))
        value = result.details.number(column.source);
      if (!value) continue;
      tally.values[i].push_back(*value);
      const bool slower = higher_is_better(column) == (*value < tally.slowest_value);
      if (i == 0 && (slower || tally.values[0].size() == 1)) {
        tally.slowest_value = *value;
        tally.cell.slowest = result.subject;
      }
    }
  }

  std::vector<Section> sections() const {
    std::vector<Section> sections;
    std::unordered_map<std::string, std::size_t> positions;
    for (const Tally& tally : tallies_) {
      Fields key;
      for (const auto& [name, value] : tally.cell.key) {
        if (!contains(table_.down, name) && !contains(table_.across, name)) key.set(name, value);
      }
      const auto [position, fresh] = positions.emplace(key.str(), sections.size());
      if (fresh) sections.push_back({key, {}});
      sections[position->second].cells.push_back(summarise(tally));
    }
    for (Section& section : sections) table_.finish(section);
    return sections;
  }

  const Table& table() const { return table_; }

 private:
  struct Tally {
    Cell cell;
    std::vector<std::vector<double>> values;  // by column, then subject
    double slowest_value = 0;
  };

  static double over_subjects(const std::vector<double>& values, const std::string& stat,
                              bool is_rate) {
    if (stat == "median" || stat == "detail") return median(values);
    if (stat == "mean") {
      // Subjects do equal work, so total work over total time is the harmonic mean of their rates.
      double total = 0;
      for (const double value : values) total += is_rate ? 1 / value : value;
      const double mean = total / static_cast<double>(values.size());
      return is_rate ? 1 / mean : mean;
    }
    const auto [least, most] = std::minmax_element(values.begin(), values.end());
    return (stat == "best") == is_rate ? *most : *least;
  }

  bool higher_is_better(const Column& column) const {
    const Metric* metric = schema_.metric(column.source);
    return metric != nullptr && metric->better == Better::higher;
  }

  Cell summarise(const Tally& tally) const {
    Cell cell = tally.cell;
    cell.figures.resize(table_.columns.size());
    for (std::size_t i = 0; i < table_.columns.size(); ++i) {
      const Column& column = table_.columns[i];
      if (tally.values[i].empty() || cell.wrong > 0) continue;
      const double factor = column.unit.empty() ? 1 : parse_unit(column.unit).factor;
      cell.figures[i] =
          over_subjects(tally.values[i], column.stat, higher_is_better(column)) / factor;
      if (i == 0 && tally.values[0].size() > 1) {
        const double ratio = tally.slowest_value / median(tally.values[0]);
        cell.lag_percent = 100 * ((higher_is_better(column) ? 1 / ratio : ratio) - 1);
      }
    }
    return cell;
  }

  Schema schema_;
  Table table_;
  std::vector<Tally> tallies_;
  std::unordered_map<std::string, std::size_t> positions_;
};

}  // namespace shakedown
