#include "common/results/table.hpp"

#include <fmt/core.h>

#include <cmath>
#include <unordered_map>

#include "common/arguments/units.hpp"
#include "common/base/text.hpp"

namespace shakedown {
namespace {

using Keys = std::vector<std::string>;

// The distinct values that some keys take, in the order in which they came.
class Positions {
 public:
  explicit Positions(Keys names) : keys(std::move(names)) {}
  std::size_t of(const Cell& cell) {
    const Fields value = cell.key.only(keys);
    const auto [position, fresh] = index_.emplace(value.str(), values.size());
    if (fresh) values.push_back(value);
    return position->second;
  }
  Keys keys;
  std::vector<Fields> values;

 private:
  std::unordered_map<std::string, std::size_t> index_;
};

Keys varying(Keys keys, const Section& section, const Fields& constant) {
  std::erase_if(keys, [&](const std::string& key) {
    const auto has_key = [&](const Cell& cell) { return cell.key.has(key); };
    return constant.has(key) || std::none_of(section.cells.begin(), section.cells.end(), has_key);
  });
  return keys;
}

// Labels that only some cells have are marked there, and explained below.
struct Legend {
  Keys everywhere, marked;

  explicit Legend(const Section& section) {
    for (const Cell& cell : section.cells) {
      for (const std::string& label : cell.labels) {
        if (contains(everywhere, label) || contains(marked, label)) continue;
        const auto has = [&](const Cell& c) {
          return c.verified == 0 || contains(c.labels, label);
        };
        const bool all = std::all_of(section.cells.begin(), section.cells.end(), has);
        (all ? everywhere : marked).push_back(label);
      }
    }
  }
  static char mark(std::size_t i) { return std::string_view("*+#^~@&!")[i % 8]; }
  std::string marks(const Cell& cell) const {
    std::string text;
    for (std::size_t i = 0; i < marked.size(); ++i) {
      if (contains(cell.labels, marked[i])) text += mark(i);
    }
    return text;
  }
  std::string text() const {
    Keys parts;
    if (!everywhere.empty()) parts.push_back("all: " + join(everywhere, ", "));
    for (std::size_t i = 0; i < marked.size(); ++i)
      parts.push_back(fmt::format("{} {}", mark(i), marked[i]));
    return parts.empty() ? "" : wrap(join(parts, "   "));
  }
};

std::string figure_text(const Cell& cell, const Column& column, std::size_t i) {
  if (cell.wrong > 0) return "WRONG";
  if (!cell.figures[i]) return cell.verified == 0 ? "skipped" : "";
  const double figure = *cell.figures[i];
  const bool whole = column.stat == "detail" && column.unit.empty() && figure == std::trunc(figure);
  return whole ? Value(figure).text() : format_figure(figure);
}

std::string slowest_line(const Schema& schema, const Section& section, const Keys& keys) {
  const Cell& worst =
      *std::max_element(section.cells.begin(), section.cells.end(),
                        [](const Cell& a, const Cell& b) { return a.lag_percent < b.lag_percent; });
  if (worst.lag_percent <= 0) return {};
  const std::string where = schema.display(worst.key.only(keys));
  return wrap(fmt::format("slowest of {}: {} takes {:.0f}% longer than the median{}{}",
                          worst.verified, describe_subject(worst.slowest), worst.lag_percent,
                          where.empty() ? "" : " at ", where));
}

std::string render_section(const Schema& schema, const Table& table, const Section& section,
                           const Fields& heading) {
  Fields constant = section.cells.front().key;
  for (const Cell& cell : section.cells) constant = in_common(constant, cell.key);
  Positions rows(varying(table.down, section, constant));
  Positions groups(varying(table.across, section, constant));
  const Legend legend(section);

  std::map<std::pair<std::size_t, std::size_t>, const Cell*> cells;
  for (const Cell& cell : section.cells) cells[{groups.of(cell), rows.of(cell)}] = &cell;

  // The grid is built column by column, from a header row per `across` key down to the last row.
  const auto shown = [&](const Fields& fields, const std::string& key) {
    return fields.has(key) ? schema.display(key, *fields.find(key)) : "-";
  };
  const bool one_figure = table.columns.size() == 1 && !groups.keys.empty();
  Grid grid(groups.keys.size() + (one_figure ? 1 : 2) + rows.values.size());
  const auto append = [&](const Keys& column) {
    for (std::size_t i = 0; i < grid.size(); ++i) grid[i].push_back(column[i]);
  };
  const Keys label_keys = rows.keys.empty() ? Keys{""} : rows.keys;
  for (const std::string& key : label_keys) {
    Keys column = &key == &label_keys.back() ? groups.keys : Keys(groups.keys.size());
    if (!one_figure) column.emplace_back();
    column.push_back(key);
    for (const Fields& row : rows.values) column.push_back(key.empty() ? "" : shown(row, key));
    append(column);
  }
  for (std::size_t group = 0; group < groups.values.size(); ++group) {
    for (std::size_t i = 0; i < table.columns.size(); ++i) {
      Keys column, marks(grid.size() - rows.values.size());
      for (const std::string& key : groups.keys) column.push_back(shown(groups.values[group], key));
      if (!one_figure) column.push_back(table.columns[i].header);
      column.push_back(table.columns[i].unit);
      bool any = false;
      std::size_t marks_width = 0;
      for (std::size_t row = 0; row < rows.values.size(); ++row) {
        const auto cell = cells.find({group, row});
        const std::string text =
            cell == cells.end() ? "" : figure_text(*cell->second, table.columns[i], i);
        any = any || !text.empty();
        column.push_back(text.empty() ? "-" : text);
        const bool last = i + 1 == table.columns.size();
        marks.push_back(cell == cells.end() || !last ? "" : legend.marks(*cell->second));
        marks_width = std::max(marks_width, marks.back().size());
      }
      for (std::size_t row = 0; row < column.size(); ++row)
        column[row] += fmt::format("{:{}}", marks[row], marks_width);
      if (any || marks_width > 0) append(column);
    }
  }

  Fields title;
  for (const auto& [key, value] : constant) {
    if (!heading.has(key)) title.set(key, value);
  }
  std::string text = schema.display(title);
  if (one_figure) text = table.columns[0].header + (text.empty() ? "" : ": ") + text;
  Keys keys = rows.keys;
  keys.insert(keys.end(), groups.keys.begin(), groups.keys.end());
  return '\n' + (text.empty() ? "" : wrap(text)) + render_grid(grid, label_keys.size()) +
         legend.text() + slowest_line(schema, section, keys);
}

}  // namespace

std::string render_grid(const Grid& rows, std::size_t label_columns) {
  constexpr std::size_t gap = 2;
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], display_width(row[i]));
  }
  label_columns = std::min(label_columns, widths.size());
  std::size_t labels_width = 0;
  for (std::size_t i = 0; i < label_columns; ++i) labels_width += widths[i] + gap;

  std::string text;
  std::size_t first = label_columns;
  do {
    std::size_t end = first;
    for (std::size_t used = labels_width;
         end < widths.size() && (end == first || used + widths[end] <= terminal_width); ++end) {
      used += widths[end] + gap;
    }
    if (!text.empty()) text += '\n';
    for (const auto& row : rows) {
      std::string line;
      for (std::size_t i = 0; i < std::min(end, row.size()); ++i) {
        if (i >= label_columns && i < first) continue;
        const std::string padding(widths[i] - display_width(row[i]), ' ');
        line += i < label_columns ? printable(row[i]) + padding : padding + printable(row[i]);
        line.append(gap, ' ');
      }
      text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
    }
    first = end;
  } while (first < widths.size());
  return text;
}

std::string render_table(const Schema& schema, const Table& table,
                         const std::vector<Section>& sections, const Fields& heading) {
  std::string text;
  for (const Section& section : sections) text += render_section(schema, table, section, heading);
  return text;
}

}  // namespace shakedown
