#include "acceptance/signoff/unread_clauses.hpp"

#include <fmt/format.h>

#include <set>

#include "common/contract/sheet.hpp"

namespace shakedown::signoff {
namespace {

// By any separator, and in any order of columns.
bool reads_as_clause(std::string line) {
  for (const char* mark : {";", "\t"}) line = replace_all(line, mark, ",");
  const std::vector<std::string> cells = split(replace_all(lower(line), "\"", ""), ',');
  constexpr std::array ops = {"<=", "<", ">=", ">", "≤", "≥"};
  return std::ranges::find_first_of(cells, ops) != cells.end() &&
         std::ranges::find_first_of(cells, split(miniapp_names, ',')) != cells.end();
}

// A quote elsewhere, as in 19", opens nothing.
bool leaves_a_cell_open(const std::string& line) {
  return std::ranges::any_of(std::array{',', ';', '\t'}, [&](char separator) {
    return RowReader(line, separator).next().value_or(Row()).fault.ends_with("never closed");
  });
}

}  // namespace

std::vector<UnreadClause> unread_clauses(std::string_view bytes, const std::string& file_name,
                                         const Contract& contract) {
  std::set<std::string> places;  // without their ids
  for (const Clause& clause : contract.clauses)
    places.insert(clause.place.substr(0, clause.place.find(" (", file_name.size())));
  std::vector<UnreadClause> unread;
  std::size_t number = 0;
  bool goes_on = false;  // A clause has a line break in a quoted cell.
  for (const std::string& line : split(decode_text(bytes, file_name), '\n')) {
    const std::string place = fmt::format("{}, line {}", file_name, ++number);
    if (const bool begins = places.contains(place); begins || goes_on) {
      goes_on = leaves_a_cell_open(begins ? line : '"' + line);
      continue;
    }
    if (!reads_as_clause(line)) continue;
    const bool commented_out = glob_matches("#[!0-9]*", line.substr(line.starts_with('"') ? 1 : 0));
    unread.push_back({fmt::format("{} looks like a clause, and is {}", place,
                                  commented_out ? "commented out"
                                                : "a title or a comment; put it below the header, "
                                                  "with the same separator and no stray quotes"),
                      commented_out});
  }
  return unread;
}

}  // namespace shakedown::signoff
