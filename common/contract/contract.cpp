#include "common/contract/contract.hpp"

#include <fmt/core.h>

#include <cmath>

#include "common/contract/sheet.hpp"

namespace shakedown {
namespace {

// Only so that a misspelt name is caught by whichever program reads the contract first.
constexpr std::string_view miniapp_names =
    "mpi_pingpong, pgas_gather, nc4_parallel_io, kokkos_umap, ocl_uncoalesced";
constexpr std::array<std::string_view, 8> required_columns = {"id",   "miniapp", "where", "metric",
                                                              "stat", "op",      "limit", "unit"};
constexpr std::array<std::string_view, 5> op_texts = {"<=", "<", ">=", ">", "="};

// Undoes a word processor's improvements.
std::string plain(std::string text) {
  for (const char* quote : {"“", "”"}) text = replace_all(text, quote, "\"");
  for (const char* quote : {"‘", "’"}) text = replace_all(text, quote, "'");
  for (const char* space : {"\n", "\t"}) text = replace_all(text, space, " ");
  return replace_all(replace_all(text, "≥", ">="), "≤", "<=");
}

struct Header {
  RowReader rows;  // those after it
  char delimiter;
  Row row;
  std::map<std::string, std::size_t> columns = {};
};

Header find_header(std::string_view text, const std::string& file_name) {
  for (const char delimiter : {',', ';', '\t'}) {
    RowReader rows(text, delimiter);
    while (const std::optional<Row> row = rows.next()) {
      const auto named = std::count_if(row->cells.begin(), row->cells.end(), [](const auto& cell) {
        return contains(required_columns, lower(cell));
      });
      if (named >= 3) return {rows, delimiter, *row};
      // A clause above the header must not be taken for a title, and dropped.
      const auto is_op = [](const std::string& cell) { return contains(op_texts, plain(cell)); };
      if (std::any_of(row->cells.begin(), row->cells.end(), is_op)) break;
    }
  }
  throw SharedError(file_name +
                    " has no header above its first clause; it should be "
                    "id,miniapp,where,metric,stat,op,limit,unit");
}

void map_columns(Header& header, const std::string& file_name, std::vector<std::string>& warnings) {
  const std::string place = fmt::format("{}, line {}", file_name, header.row.line);
  std::vector<std::string> ignored;
  for (std::size_t i = 0; i < header.row.cells.size(); ++i) {
    const std::string name = lower(header.row.cells[i]);
    if (!contains(required_columns, name) && name != "launches" && name != "subjects") {
      if (!name.empty()) ignored.push_back(in_quotes(header.row.cells[i]));
    } else if (!header.columns.emplace(name, i).second) {
      throw SharedError(fmt::format("{}: there are two '{}' columns", place, name));
    }
  }
  for (const std::string_view name : required_columns) {
    if (!header.columns.contains(std::string(name))) {
      throw SharedError(fmt::format("{}: the header has no '{}' column", place, name));
    }
  }
  if (!ignored.empty()) warnings.push_back(place + ": ignoring column " + join(ignored, ", "));
}

std::vector<Term> parse_terms(std::string_view text) {
  const auto take = [&](std::size_t length) {
    std::string taken(text.substr(0, length));
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(' ', taken.size())));
    return taken;
  };
  std::vector<Term> terms;
  while (!text.empty()) {
    const std::string from_here = in_quotes(text);
    const std::string key = lower(take(text.find_first_of(" <>=")));
    const auto* op =
        std::find(op_texts.begin(), op_texts.end(), take(text.find_first_not_of("<>=")));
    if (key.empty() || op == op_texts.end() || text.empty()) {
      throw SharedError(from_here + " is not key=value; quote a value that has spaces");
    }
    const bool quoted = text[0] == '"' || text[0] == '\'';
    const std::size_t end = text.find(quoted ? text[0] : ' ', 1);
    if (quoted && end == std::string_view::npos)
      throw SharedError(from_here + " has no closing quote");
    terms.push_back({replace_all(key, "-", "_"), static_cast<Op>(op - op_texts.begin()),
                     quoted ? take(end + 1).substr(1, end - 1) : take(end)});
  }
  return terms;
}

// A cell's number, with a decimal point. Three digits after a mark that may group thousands are
// ambiguous; a point may do so in the locales whose spreadsheets do not separate with commas.
std::string with_decimal_point(const std::string& cell, char delimiter) {
  const std::size_t mark = cell.find_first_of(delimiter == ',' ? "," : ",.");
  if (mark <= 3 && glob_matches("[1-9]*[,.][0-9][0-9][0-9]", cell) && mark + 4 == cell.size()) {
    throw SharedError(fmt::format("{} is ambiguous; write {}{} or {}.{}0", in_quotes(cell),
                                  cell.substr(0, mark), cell.substr(mark + 1), cell.substr(0, mark),
                                  cell.substr(mark + 1)));
  }
  if (glob_matches("*[,.]*[,.]*", cell) || glob_matches("*[0-9][ '][0-9]*", cell)) {
    throw SharedError(in_quotes(cell) + " has grouped digits; write it without the separators");
  }
  return replace_all(cell, ",", ".");
}

void parse_cell(Clause& clause, const std::string& column, const std::string& cell,
                char delimiter) {
  if (column == "miniapp") {
    clause.miniapp = lower(cell);
    if (!contains(split(miniapp_names, ','), clause.miniapp)) {
      throw SharedError(fmt::format("{} is not one of {}", in_quotes(cell), miniapp_names));
    }
  } else if (column == "where") {
    clause.where = plain(cell);
    clause.terms = parse_terms(clause.where);
  } else if (column == "metric") {
    clause.metric = lower(cell);
  } else if (column == "stat") {
    clause.stat = lower(cell);
    if (!contains(statistic_names, clause.stat)) {
      throw SharedError(in_quotes(cell) + " is not one of " +
                        join({statistic_names.begin(), statistic_names.end()}, ", "));
    }
  } else if (column == "op") {
    const auto* op = std::find(op_texts.begin(), op_texts.end(), plain(cell));
    clause.op = static_cast<Op>(op - op_texts.begin());
    if (clause.op >= Op::equal) throw SharedError(in_quotes(cell) + " is not one of <=, <, >=, >");
  } else if (column == "limit") {
    clause.limit = parse_real(with_decimal_point(cell, delimiter));
    if (clause.limit < 0) throw SharedError(in_quotes(cell) + " is negative");
  } else if (column == "unit") {
    if (cell != "1" && cell.find_first_not_of("0123456789.") == std::string::npos) {
      throw SharedError(in_quotes(cell) + " is a number; is there a comma inside the limit?");
    }
    clause.unit_text = cell;
    clause.unit = parse_unit(cell);
  } else if (column != "id") {
    const std::uint64_t least = parse_count(with_decimal_point(cell, delimiter));
    if (least == 0) throw SharedError("must be at least 1, or empty");
    (column == "launches" ? clause.launches : clause.subjects) = least;
  }
}

Clause parse_clause(const Header& header, Row row, const std::string& file_name) {
  const std::size_t given = row.cells.size(), expected = header.row.cells.size();
  row.cells.resize(expected);
  Clause clause;
  clause.id = row.cells[header.columns.at("id")];
  clause.place = fmt::format("{}, line {}", file_name, row.line);
  if (!clause.id.empty()) clause.place += fmt::format(" ({})", printable(clause.id.substr(0, 60)));
  if (!row.fault.empty()) throw SharedError(clause.place + ": " + row.fault);
  if (given > expected) {
    throw SharedError(fmt::format("{}: {} cells under a header of {}; quote a cell that holds '{}'",
                                  clause.place, given, expected, header.delimiter));
  }
  for (std::size_t i = 0; i < expected; ++i) {
    const std::string column = lower(header.row.cells[i]);
    if (!header.columns.contains(column)) continue;
    within(clause.place + ": " + column, [&] {
      if (!row.cells[i].empty()) {
        parse_cell(clause, column, row.cells[i], header.delimiter);
      } else if (column != "where" && contains(required_columns, column)) {
        throw SharedError("the cell is empty");
      }
    });
  }
  if (!std::isfinite(clause.limit * clause.unit.factor)) {
    throw SharedError(clause.place + ": limit: too large");
  }
  // Rounded so that 1.1 us is the same double as 1.1e-6 s.
  clause.limit =
      std::strtod(fmt::format("{:.15g}", clause.limit * clause.unit.factor).c_str(), nullptr);
  return clause;
}

}  // namespace

std::string op_text(Op op) { return std::string(op_texts.at(static_cast<std::size_t>(op))); }

bool compare(double left, Op op, double right) {
  if (op == Op::at_most) return left <= right;
  if (op == Op::below) return left < right;
  if (op == Op::at_least) return left >= right;
  return op == Op::above ? left > right : left == right;
}

Contract parse_contract(std::string_view bytes, const std::string& file_name) {
  const std::string text = decode_text(bytes, file_name);
  Contract contract;
  Header header = find_header(text, file_name);
  map_columns(header, file_name, contract.warnings);
  std::map<std::string, std::size_t> line_of_id;
  while (const std::optional<Row> row = header.rows.next()) {
    if (row->cells.size() == 1 && row->cells[0].starts_with('#')) continue;
    if (contract.clauses.size() == most_clauses) {
      throw SharedError(fmt::format("{} has more than {} clauses", file_name, most_clauses));
    }
    const Clause& clause = contract.clauses.emplace_back(parse_clause(header, *row, file_name));
    if (const auto [first, fresh] = line_of_id.emplace(lower(clause.id), row->line); !fresh) {
      throw SharedError(
          fmt::format("{}: line {} has this id already", clause.place, first->second));
    }
  }
  if (contract.clauses.empty()) throw SharedError(file_name + " has no clauses");
  return contract;
}

}  // namespace shakedown
