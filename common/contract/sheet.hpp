#pragma once

#include SHAKEDOWN_ICONV_H

#include <optional>

#include "common/base/text.hpp"

// Text as spreadsheets and editors save it.
namespace shakedown {

inline std::optional<std::string> to_utf8(std::string bytes, const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (converter == reinterpret_cast<iconv_t>(-1)) return std::nullopt;
  std::string text(3 * bytes.size(), '\0');
  char *in = bytes.data(), *out = text.data();
  std::size_t in_left = bytes.size(), out_left = text.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  text.resize(text.size() - out_left);
  return in_left == 0 ? std::optional(text) : std::nullopt;
}

// UTF-8 with "\n" line ends, from UTF-8, UTF-16 with a byte-order mark, or Windows-1252.
// Throws SharedError for what is not text.
inline std::string decode_text(std::string_view bytes, const std::string& file_name) {
  const bool wide = bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
  std::optional<std::string> text = to_utf8(std::string(bytes), wide ? "UTF-16" : "UTF-8");
  if (!text && !wide) text = to_utf8(std::string(bytes), "WINDOWS-1252");
  if (!text || text->find('\0') != std::string::npos) {
    throw SharedError(file_name + " is not text; save it as CSV or plain text, in UTF-8");
  }
  for (const auto& [from, to] :
       {std::pair{"\ufeff", ""}, {"\u00a0", " "}, {"\r\n", "\n"}, {"\r", "\n"}}) {
    text = replace_all(*text, from, to);
  }
  return *text;
}

struct Row {
  std::size_t line = 0;            // where it starts
  std::vector<std::string> cells;  // trimmed; empty ones at the end are dropped
  std::string fault;               // a quoting mistake
  std::string_view text;           // as it was written
};

// RFC 4180 rows from decoded text, less the empty ones.
class RowReader {
 public:
  RowReader(std::string_view text, char delimiter) : rest_(text), delimiter_(delimiter) {}

  std::optional<Row> next() {
    while (!rest_.empty()) {
      Row row{line_, {}, {}, rest_};
      for (bool more = true; more;) {
        row.cells.push_back(read_cell(row));
        more = rest_.starts_with(delimiter_);
        if (!rest_.empty()) rest_.remove_prefix(1);
      }
      ++line_;
      row.text.remove_suffix(rest_.size());
      while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
      if (!row.cells.empty() || !row.fault.empty()) return row;
    }
    return std::nullopt;
  }

 private:
  std::string read_cell(Row& row) {
    const auto up_to_cell_end = [&] {
      const std::string_view taken =
          rest_.substr(0, rest_.find_first_of(std::string{delimiter_, '\n'}));
      rest_.remove_prefix(taken.size());
      return trim(taken);
    };
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    if (!rest_.starts_with('"')) return up_to_cell_end();

    std::string cell;
    while (rest_.starts_with('"')) {
      const std::size_t closing = rest_.find('"', 1);
      if (closing == std::string_view::npos) {
        row.fault = "a quote is never closed";
        return up_to_cell_end();
      }
      cell += rest_.substr(1, closing - 1);
      rest_.remove_prefix(closing + 1);
      if (rest_.starts_with('"')) cell += '"';
    }
    line_ += std::count(cell.begin(), cell.end(), '\n');
    if (!up_to_cell_end().empty()) {
      row.fault = "text follows a closing quote; inside a quoted cell, write a quote twice";
    }
    return trim(cell);
  }

  std::string_view rest_;
  char delimiter_;
  std::size_t line_ = 1;
};

}  // namespace shakedown
