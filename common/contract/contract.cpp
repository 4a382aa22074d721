#include "common/contract/contract.hpp"

#include <fmt/format.h>

#include <cmath>

#include "common/contract/hosts.hpp"
#include "common/contract/sheet.hpp"

namespace shakedown {
namespace {

constexpr std::array<std::string_view, 8> required_columns = {"id",   "miniapp", "where", "metric",
                                                              "stat", "op",      "limit", "unit"};
constexpr std::string_view label_names =
    "by-wall-clock, cache-sized, cache-unused, clock-bound, cut-short, few-clients, hint-ignored, "
    "host-memory, idle-nodes, idle-ranks, in-memory, max-iterations, maybe-cached, narrow-link, "
    "max-mb, no-huge-pages, no-locks, not-mounted, one-nic, one-rail, oversubscribed, same-device, "
    "sampled, shared-device, single-stripe, small-slabs, timers-disagree, took-turns, unbound";
constexpr std::array<std::string_view, 5> op_texts = {"<=", "<", ">=", ">", "="};

// Undoes a word processor's improvements.
std::string plain(std::string text) {
  for (const char* quote : {"“", "”"}) text = replace_all(text, quote, "\"");
  for (const char* quote : {"‘", "’"}) text = replace_all(text, quote, "'");
  for (const char* space : {"\n", "\t"}) text = replace_all(text, space, " ");
  return replace_all(replace_all(text, "≥", ">="), "≤", "<=");
}

bool has_op(const std::vector<std::string>& cells) {
  return std::ranges::find_first_of(cells, op_texts, {}, plain) != cells.end();
}

// By any separator, and in any order of columns.
bool holds_clause(std::string text) {
  for (const char* mark : {";", "\t", "\n"}) text = replace_all(text, mark, ",");
  const std::vector<std::string> cells = split(lower(text), ',');
  return has_op(cells) &&
         std::ranges::find_first_of(cells, split(miniapp_names, ',')) != cells.end();
}

// A title or a comment may hide a clause that nobody meant to leave out.
void pass_over(Row row, const std::string& file_name, Contract& contract) {
  for (const std::string& line : split(replace_all(row.text, "\"", ""), '\n')) {
    const std::string what = fmt::format("{}, line {} looks like a clause", file_name, row.line++);
    if (!holds_clause(line) && !rule_holds("v=#[A-Z¡]*[A-Z]!*,#N[V/]*", {{"v", line}})) continue;
    const bool meant = glob_matches("#[!0-9]*", line);
    if (!meant) contract.doubt = what + ", and is not read; check its place, quotes and separator";
    if (contract.warnings.size() >= most_clauses) continue;
    contract.warnings.push_back(meant ? what + ", and is commented out" : contract.doubt);
  }
}

struct Header {
  RowReader rows;  // those after it
  char delimiter;
  Row row;
  std::vector<std::string> columns = {};  // its cells, spelt as we do
  bool decimal_comma = false;             // whether any limit has one
};

Header find_header(std::string_view text, const std::string& file_name, Contract& contract) {
  for (const char delimiter : {',', ';', '\t'}) {
    RowReader rows(text, delimiter);
    contract = {};
    while (std::optional<Row> row = rows.next()) {
      const auto is_ours = [](const auto& cell) { return contains(required_columns, lower(cell)); };
      if (std::ranges::count_if(row->cells, is_ours) >= 3) return {rows, delimiter, *row};
      // A clause above the header must not be taken for a title, and dropped.
      if (has_op(row->cells)) break;
      pass_over(*row, file_name, contract);
      std::erase(row->cells, "");
      const std::string title = join(row->cells, ", ");
      if (title.starts_with("sep=")) continue;
      contract.titles.push_back(trim(title.substr(title.starts_with('#'))));
    }
  }
  throw SharedError(file_name +
                    " has no header above its first clause; it should be "
                    "id,miniapp,where,metric,stat,op,limit,unit");
}

// A released contract may have any other column for words of its own, so there a bad cell is a
// doubt and no error.
bool is_released(std::string_view column) {
  return contains(required_columns, column) || column == "launches" || column == "subjects";
}

void name_columns(Header& header) {
  for (const std::string& cell : header.row.cells) {
    const std::string name = replace_all(replace_all(lower(cell), " ", "_"), "-", "_");
    if (is_released(name) && contains(header.columns, name))
      throw SharedError(fmt::format("there are two '{}' columns", name));
    header.columns.push_back(name);
  }
  for (const std::string_view name : required_columns) {
    if (!contains(header.columns, name))
      throw SharedError(fmt::format("the header has no '{}' column", name));
  }
  const std::size_t limit = std::ranges::find(header.columns, "limit") - header.columns.begin();
  for (RowReader rows = header.rows; const std::optional<Row> row = rows.next();)
    header.decimal_comma |= limit < row->cells.size() && contains(row->cells[limit], ',');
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
  if (glob_matches("*[,.]*[,.]*", cell) || glob_matches("*[0-9][ '][0-9]*", cell))
    throw SharedError(in_quotes(cell) + " has grouped digits; write it without the separators");
  return replace_all(cell, ",", ".");
}

void check_one_of(const std::string& word, std::string_view names) {
  if (!contains(split(names, ','), word))
    throw SharedError(fmt::format("{} is not one of {}", in_quotes(word), names));
}

double parse_duration(const std::string& cell) {
  const std::size_t unit = std::min(cell.find_first_not_of("0123456789. "), cell.size());
  const Choices<double> seconds = {{"s", 1},     {"min", 60},     {"h", 3600},
                                   {"d", 86400}, {"hours", 3600}, {"days", 86400}};
  const double factor =
      within("the unit", [&] { return choose(seconds, lower(cell.substr(unit))); });
  return parse_real(cell.substr(0, unit)) * factor;
}

void parse_cell(Clause& clause, const std::string& column, const std::string& cell,
                char delimiter) {
  if (column == "miniapp") {
    clause.miniapp = lower(cell);
    check_one_of(clause.miniapp, miniapp_names);
  } else if (column == "where") {
    clause.where = plain(cell);
    clause.terms = parse_terms(clause.where);
  } else if (column == "metric") {
    clause.metric = lower(cell);
  } else if (column == "stat") {
    clause.stat = lower(cell);
    check_one_of(clause.stat, join({statistic_names.begin(), statistic_names.end()}, ", "));
    if (clause.stat == "worst") clause.across = Across::worst;
  } else if (column == "op") {
    clause.op = static_cast<Op>(std::ranges::find(op_texts, plain(cell)) - op_texts.begin());
    if (clause.op >= Op::equal) throw SharedError(in_quotes(cell) + " is not one of <=, <, >=, >");
  } else if (column == "limit") {
    clause.limit = parse_real(with_decimal_point(cell, delimiter));
    if (clause.limit < 0) throw SharedError(in_quotes(cell) + " is negative");
  } else if (column == "unit") {
    if (cell != "1" && cell.find_first_not_of("0123456789.") == std::string::npos)
      throw SharedError(in_quotes(cell) + " is a number; is there a comma inside the limit?");
    clause.unit_text = cell;
    clause.unit = parse_unit(cell);
  } else if (column == "across") {
    clause.across = choose(ways_across, lower(cell));
  } else if (column == "duration") {
    clause.duration_seconds = parse_duration(with_decimal_point(cell, delimiter));
  } else if (column == "forbid" || column == "allow") {
    std::vector<std::string>& labels = column == "forbid" ? clause.forbid : clause.allow;
    labels = hostlist_words(lower(cell));
    for (const std::string& label : labels) check_one_of(label, label_names);
  } else if (column != "id") {
    const std::uint64_t least = parse_count(with_decimal_point(cell, delimiter));
    if (least == 0) throw SharedError("must be at least 1, or empty");
    if (column == "samples" && least > most_samples) throw SharedError("is past the limit");
    (column == "launches"   ? clause.launches
     : column == "subjects" ? clause.subjects
     : column == "samples"  ? clause.samples
                            : clause.ranks_per_node) = least;
  }
}

// Whether a column of the customer's may be meant as ours: it is spelt within two letters of it; or
// it has a word for it, as "min. duration" and "ppn" do, and a cell that would suit it.
bool is_near_miss(const std::string& column, const std::string& cell, const std::string& ours) {
  std::string odd_letters;
  std::ranges::set_symmetric_difference(std::multiset(ours.begin(), ours.end()),
                                        std::multiset(column.begin(), column.end()),
                                        std::back_inserter(odd_letters));
  if (odd_letters.size() <= (ours[0] == column[0] ? 2 : 1)) return true;
  const std::string others = ours == "launches"         ? " runs repeat repetit trials"
                             : ours == "ranks_per_node" ? " ppn rpn per_node /node"
                             : ours == "duration"       ? " soak"
                                                        : "";
  const auto is_in = [&](const auto& word) { return column.find(word) != std::string::npos; };
  if (std::ranges::none_of(split(ours.substr(0, 6) + others, ' '), is_in)) return false;
  try {
    Clause trial;
    parse_cell(trial, ours, ours == "duration" && glob_matches("*[0-9]", cell) ? cell + "h" : cell,
               ',');
    return true;
  } catch (const SharedError&) {
    return false;
  }
}

// A cell of a newer column, or of the customer's own.
void parse_other_cell(Clause& clause, const Header& header, const Row& row, std::size_t i) {
  const std::string &column = header.columns[i], &cell = row.cells[i];
  const std::string before = i > 0 ? header.columns[i - 1] : "";
  if (contains(split(optional_columns, ','), column)) {
    if (std::ranges::count(header.columns, column) > 1) throw SharedError("there are two of these");
    return parse_cell(clause, column, cell, header.delimiter);
  }
  clause.notes.set(fmt::format("{}{}", header.row.cells[i],
                               clause.notes.has(header.row.cells[i]) ? std::to_string(i + 1) : ""),
                   cell);
  for (const std::string& ours : split(optional_columns, ',')) {
    if (!is_near_miss(column, cell, ours)) continue;
    throw SharedError(fmt::format("is this column '{}'? Spell it so, or name it otherwise", ours));
  }
  if (header.delimiter != ',') return;
  if (before == "where") clause.after_where = cell;
  const bool thousands = cell.size() == 3 && (before == "subjects" || before == "samples");
  if ((before == "limit" || thousands) && is_digits(row.cells[i - 1]) && is_digits(cell))
    throw SharedError("is there a comma inside the number before it? Drop it, or reword the note");
  if (before == "forbid" && contains(split(label_names, ','), lower(cell)))
    throw SharedError("it seems to go on with the list before it; quote that list");
}

Clause parse_clause(const Header& header, Row row, const std::string& file_name) {
  const std::size_t given = row.cells.size(), expected = header.row.cells.size();
  row.cells.resize(expected);
  Clause clause;
  clause.id = row.cells[std::ranges::find(header.columns, "id") - header.columns.begin()];
  clause.place = fmt::format("{}, line {}", file_name, row.line);
  if (!clause.id.empty()) clause.place += fmt::format(" ({})", printable(clause.id.substr(0, 60)));
  if (!row.fault.empty()) throw SharedError(clause.place + ": " + row.fault);
  if (given > expected) {
    throw SharedError(fmt::format("{}: {} cells under a header of {}; quote a cell that holds '{}'",
                                  clause.place, given, expected, header.delimiter));
  }
  for (std::size_t i = 0; i < expected; ++i) {
    const std::string &column = header.columns[i], &cell = row.cells[i];
    within(clause.place + ": " + column, [&] {
      if (cell.empty() && column != "where" && contains(required_columns, column))
        throw SharedError("the cell is empty");
      if (!cell.empty() && is_released(column)) parse_cell(clause, column, cell, header.delimiter);
    });
  }
  for (std::size_t i = 0; i < expected; ++i) {
    const std::string &column = header.columns[i], &cell = row.cells[i];
    try {
      if (holds_clause(cell))
        throw SharedError("its quotes swallow the clause on the next line; are they ditto marks?");
      if (!cell.empty() && !is_released(column)) parse_other_cell(clause, header, row, i);
      if (column == "limit" ? header.decimal_comma : column == "subjects" || column == "samples")
        with_decimal_point(cell, ';');  // Its point may group thousands.
      for (const Term& term : clause.terms)
        if (column == "where" && term.op != Op::equal) with_decimal_point(term.value, ';');
    } catch (const SharedError& error) {
      clause.doubt = fmt::format("line {}, column {}: {}", row.line, in_quotes(header.row.cells[i]),
                                 error.what());
    }
  }
  if (!std::isfinite(clause.limit * clause.unit.factor))
    throw SharedError(clause.place + ": limit: too large");
  // Rounded so that 1.1 us is the same double as 1.1e-6 s.
  clause.limit =
      std::strtod(fmt::format("{:.15g}", clause.limit * clause.unit.factor).c_str(), nullptr);
  return clause;
}

}  // namespace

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
    const auto* op = std::ranges::find(op_texts, take(text.find_first_not_of("<>=")));
    if (key.empty() || op == op_texts.end() || text.empty())
      throw SharedError(from_here + " is not key=value; quote a value that has spaces");
    const bool quoted = text[0] == '"' || text[0] == '\'';
    const std::size_t end = text.find(quoted ? text[0] : ' ', 1);
    if (quoted && end == std::string_view::npos)
      throw SharedError(from_here + " has no closing quote");
    terms.push_back({replace_all(key, "-", "_"), static_cast<Op>(op - op_texts.begin()),
                     quoted ? take(end + 1).substr(1, end - 1) : take(end)});
  }
  return terms;
}

bool Term::holds(const Value& found) const {
  if (key == "device" && found.text().starts_with(value + " (")) return true;  // AMD's board name
  if (value.ends_with('/') && glob_matches(value, found.text() + '/')) return true;  // a folder
  if (key == "device_id" && op == Op::equal) return glob_matches(lower(value), lower(found.text()));
  if (op == Op::equal) return value == found.text() || glob_matches(value, found.text());
  return found.is_number() && compare(found.number(), op, parse_real(value));
}

std::string op_text(Op op) { return std::string(op_texts.at(static_cast<std::size_t>(op))); }

Contract parse_contract(std::string_view bytes, const std::string& file_name) {
  const std::string text = decode_text(bytes, file_name);
  Contract contract;
  Header header = find_header(text, file_name, contract);
  within(fmt::format("{}, line {}", file_name, header.row.line), [&] { name_columns(header); });
  std::map<std::string, std::size_t> line_of_id;
  while (const std::optional<Row> row = header.rows.next()) {
    if (row->cells.size() == 1 && row->cells[0].starts_with('#')) {
      pass_over(*row, file_name, contract);
      continue;
    }
    if (contract.clauses.size() == most_clauses)
      throw SharedError(fmt::format("{} has more than {} clauses", file_name, most_clauses));
    const Clause& clause = contract.clauses.emplace_back(parse_clause(header, *row, file_name));
    if (!clause.doubt.empty()) contract.warnings.push_back(clause.doubt_warning());
    const auto [seen, fresh] = line_of_id.emplace(lower(clause.id), row->line);
    if (!fresh)
      throw SharedError(fmt::format("{}: line {} has this id already", clause.place, seen->second));
  }
  if (contract.clauses.empty()) throw SharedError(file_name + " has no clauses");
  return contract;
}

}  // namespace shakedown
