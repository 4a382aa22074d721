#include "common/results/grid.hpp"

#include "common/base/text.hpp"

namespace shakedown {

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

}  // namespace shakedown
