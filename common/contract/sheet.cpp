#include "common/contract/sheet.hpp"

#include <iconv.h>

#include <cstdint>

namespace shakedown {
namespace {

std::optional<std::string> to_utf8(std::string bytes, const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) return std::nullopt;
  std::string text(3 * bytes.size(), '\0');
  char *in = bytes.data(), *out = text.data();
  std::size_t in_left = bytes.size(), out_left = text.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  text.resize(text.size() - out_left);
  return in_left == 0 ? std::optional(text) : std::nullopt;
}

}  // namespace

std::string decode_text(std::string_view bytes, const std::string& file_name) {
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

std::string RowReader::read_cell(Row& row) {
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

std::optional<Row> RowReader::next() {
  while (!rest_.empty()) {
    Row row{line_, {}, {}};
    for (bool more = true; more;) {
      row.cells.push_back(read_cell(row));
      more = rest_.starts_with(delimiter_);
      if (!rest_.empty()) rest_.remove_prefix(1);
    }
    ++line_;
    while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
    if (!row.cells.empty() || !row.fault.empty()) return row;
  }
  return std::nullopt;
}

}  // namespace shakedown
