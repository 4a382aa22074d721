#pragma once

#include <optional>

#include "common/base/text.hpp"

// Text as spreadsheets and editors save it.
namespace shakedown {

// UTF-8 with "\n" line ends, from UTF-8, UTF-16 with a byte-order mark, or Windows-1252.
// Throws SharedError for what is not text.
std::string decode_text(std::string_view bytes, const std::string& file_name);

struct Row {
  std::size_t line = 0;            // where it starts
  std::vector<std::string> cells;  // trimmed; empty ones at the end are dropped
  std::string fault;               // a quoting mistake
};

// RFC 4180 rows from decoded text, less the empty ones.
class RowReader {
 public:
  RowReader(std::string_view text, char delimiter) : rest_(text), delimiter_(delimiter) {}
  std::optional<Row> next();

 private:
  std::string read_cell(Row& row);

  std::string_view rest_;
  char delimiter_;
  std::size_t line_ = 1;
};

}  // namespace shakedown
