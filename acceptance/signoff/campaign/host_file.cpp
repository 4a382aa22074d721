#include "acceptance/signoff/campaign/host_file.hpp"

#include <fmt/format.h>

#include <array>
#include <map>
#include <set>

#include "common/base/text.hpp"
#include "common/contract/hosts.hpp"
#include "common/contract/sheet.hpp"

namespace shakedown::signoff {
namespace {

using Strings = std::vector<std::string>;

constexpr std::array column_names = {"nodelist", "hostnames", "hostname", "host",
                                     "hosts",    "node",      "name",     "nodename"};
constexpr std::array count_names = {"count", "node count", "number", "qty", "quantity"};
constexpr std::array free_columns = {"reason", "comment", "comments", "note", "notes", "remarks"};
constexpr std::array host_words = {"host", "hosts", "node", "nodes"};
constexpr std::array launcher_keys = {"ifhn", "user", "username", "binding", "slot", "slots"};
constexpr std::array slurm_words = {"up",        "down",     "infinite", "idle",  "alloc",
                                    "allocated", "mix",      "mixed",    "drain", "drained",
                                    "drng",      "draining", "resv",     "comp",  "maint"};

bool has_digit(const std::string& text) {
  return text.find_first_of("0123456789") != std::string::npos;
}

// Whether `text` starts with what a spreadsheet writes, in any language, for a failed formula or
// for a cell that is too narrow.
bool is_error_cell(std::string_view text) {
  constexpr std::array not_available = {"#N/A", "#NV", "#N/V", "#N/D", "#N/B", "#I/T", "#Н/Д"};
  const std::string cell(text.substr(0, text.find_first_of(",;|\t \"\r")));
  const bool is_in_row =
      cell.size() < text.size() && contains(std::string_view(",;\t"), text[cell.size()]);
  return contains(not_available, cell) ||
         (glob_matches("#???*[?!]", cell) && !glob_matches("*[a-z]*", cell)) ||
         (is_in_row && cell.starts_with("###"));
}

std::string_view without_comment(std::string_view line) {
  std::size_t mark = line.find('#');
  while (mark < line.size() && is_error_cell(line.substr(mark)))
    mark = line.find('#', line.find_first_not_of('#', mark));
  return line.substr(0, mark);
}

// A line's cells. Spaces separate them where nothing else does, so that sinfo's "n1,n3" stays
// whole.
Strings cells_of(const std::string& line, char separator) {
  if (separator != ' ') return RowReader(line, separator).next().value_or(Row()).cells;
  Strings cells = split(replace_all(line, "\t", " "), ' ');
  std::erase(cells, "");
  return cells;
}

struct Table {
  std::size_t header_line, column, width;
  char separator;
  Strings header;
};

// The first line that names a column of nodes. Words with only spaces between them may be a title
// such as "compute node list", so those count in sinfo's capitals, or if they start with the name.
std::optional<Table> find_table(const Strings& lines) {
  constexpr std::size_t most_titles = 10;
  for (std::size_t i = 0; i < std::min(lines.size(), most_titles); ++i) {
    const std::size_t mark = lines[i].find_first_of("|;,\t");
    const char separator = mark == std::string::npos ? ' ' : lines[i][mark];
    const Strings cells = cells_of(lower(lines[i]), separator);
    const bool capitals = lines[i].find_first_of("abcdefghijklmnopqrstuvwxyz") == std::string::npos;
    for (const char* name : column_names) {
      const std::size_t column = std::ranges::find(cells, name) - cells.begin();
      if (column < cells.size() && !has_digit(lines[i]) &&
          (separator != ' ' || capitals || column == 0))
        return Table{i, column, cells.size(), separator, cells};
    }
    // In sinfo's tables, this one is a count.
    const std::size_t column = std::ranges::find(cells, "nodes") - cells.begin();
    if (column < cells.size() && !has_digit(lines[i]) && (separator != ' ' || cells.size() == 1))
      return Table{i, column, cells.size(), separator, cells};
    // What is listed above a header would be lost.
    if (is_host_name(lines[i]) || (!cells.empty() && has_digit(cells_of(lines[i], ' ').front())))
      break;
  }
  return std::nullopt;
}

// sinfo cuts a long list at its column's width, and a sheet may go on in a second column.
void check_row(const Table& table, const Strings& cells, std::size_t listed) {
  const auto stem = [](const std::string& cell) {
    return cell.substr(0, cell.find_first_of("[0123456789"));
  };
  const bool may_hold_hosts = !contains(free_columns, table.header.back()) &&
                              std::any_of(cells.begin() + 1, cells.end(), has_digit);
  if (cells.size() > table.width &&
      (may_hold_hosts || cells[0].ends_with(',') || stem(cells[0]) == stem(cells[1]))) {
    throw SharedError(
        "it has more cells than the header; end each row, and write a list of hosts without "
        "spaces");
  }
  if (cells[table.column].ends_with(','))
    throw SharedError("its list of hosts is cut off at a comma; use sinfo -hN -o %N");
  for (std::size_t i = 0; i < std::min(cells.size(), table.width); ++i) {
    const std::string& name = table.header[i];
    const bool of_hosts = name == table.header[table.column] ||
                          (contains(name, ' ') && !is_digits(cells[i]) &&
                           contains(host_words, name.substr(name.rfind(' ') + 1)));
    if (i != table.column && of_hosts && !cells[i].empty())
      throw SharedError("two columns have hosts; put them all in one");
    const bool counts = name == "nodes" || (listed > 1 && contains(count_names, name));
    if (counts && is_digits(cells[i]) && cells[i] != std::to_string(listed))
      throw SharedError(
          fmt::format("it lists {} of {} nodes; use sinfo -hN -o %N", listed, cells[i]));
  }
}

// "n#" for "n07" and for "n[1-4]"
std::string shape_of(const std::string& name) {
  std::string shape;
  bool inside = false;
  for (const char c : lower(name)) {
    inside = inside || c == '[';
    if (!inside && !is_digits({&c, 1})) {
      shape += c;
    } else if (!shape.ends_with('#')) {
      shape += '#';
    }
    inside = inside && c != ']';
  }
  return shape;
}

// Knows what the listed hosts' names are like.
class Lookalikes {
 public:
  explicit Lookalikes(const Strings& entries) {
    for (const std::string& name : entries) {
      for (const std::string& side : split(lower(name), '=')) {
        listed_.insert({side, without_domain(side)});
        if (has_digit(side) && !is_digits(side)) shapes_.insert(shape_of(side));
      }
    }
  }

  // The first host of `word` that is not listed, and is like them unless the word is known to name
  // hosts; empty if there is none.
  std::string first_in(const std::string& word, bool names_hosts = false) const {
    if (!names_hosts && !shapes_.contains(shape_of(word))) return {};
    for (const std::string& name : expand_hostlist(word)) {
      if (!listed_.contains(lower(name))) return name;
    }
    return {};
  }

 private:
  std::set<std::string> listed_, shapes_;
};

// A list may run into the next column, and a title such as "Hosts for acceptance" pass for a
// header.
void refuse_stray_hosts(const Strings& entries, const std::map<std::string, std::string>& places) {
  const Lookalikes lookalikes(entries);
  for (const auto& [word, place] : places) {
    within(place, [&, &word = word] {
      const std::string name = lookalikes.first_in(word);
      if (name.empty()) return;
      throw SharedError(
          in_quotes(name) +
          " looks like a host, and is not in the column of hosts; give it a row, or drop it");
    });
  }
}

// What a setting such as DownNodes= names, a hostlist with brackets, or a name that is commented
// out.
Strings plainly_hosts(const std::string& line) {
  const Strings words = cells_of(replace_all(line, "#", " "), ' ');
  Strings hosts;
  for (const std::string& word : words) {
    const std::string key = lower(word.substr(0, word.find('=') + 1));
    const bool is_named = key.ends_with("nodes=") || key == "nodename=" || key == "name=";
    const bool is_first = &word == words.data() && key.empty() && trim(line).starts_with('#');
    // Capitals before other words or cells are more likely a ticket's.
    const bool is_out = is_first && ((words.size() == 1 && is_host_name(word)) ||
                                     trim(line).starts_with('#' + lower(word)));
    for (const std::string& name : hostlist_words(word.substr(key.size()))) {
      if (!glob_matches("[a-zA-Z]*[0-9]*", name)) continue;
      if (is_named || is_out || (key.empty() && glob_matches("*[[][0-9]*]", name)))
        hosts.push_back(name);
    }
  }
  return hosts;
}

// A count of slots stands beside each name of its line, with only spaces between. Any other number
// may be a host that has lost its letters.
void refuse_stray_numbers(const std::string& line, const Strings& words) {
  const auto numbers = std::ranges::count_if(words, is_digits);
  if (numbers == 0 || numbers == std::ssize(words)) return;
  const auto is_padded = [](const std::string& word) { return is_digits(word) && word[0] == '0'; };
  const auto names = std::ranges::count_if(
      words, [](const std::string& word) { return !is_digits(word) && !contains(word, '='); });
  if (numbers == names && cells_of(line, ' ') == words && std::ranges::none_of(words, is_padded))
    return;
  throw SharedError(in_quotes(*std::ranges::find_if(words, is_digits)) +
                    " may be a host, or a number of slots; write whole names, and slots as n1:4");
}

// Not a line of an MPI host file, nor a NodeName= that is misspelt or has something before it.
bool is_setting(const Strings& words) {
  const std::string first = lower(words[0]), key = first.substr(0, first.find('='));
  if (key == first) return words.size() > 1 && words[1].starts_with('=');
  return key == "nodename" || key == "nodehostname" ||
         !(glob_matches("*ode*nam*", key) || glob_matches("n?*nam*", key) || key == "hostname");
}

class Reader {
 public:
  // "n0 slots=4", "n0:4", "n0 4 n1 4", "n[0-3],login", "n0=ip-10-0-0-1"
  void read_list(const std::string& line) {
    const Strings words = hostlist_words(line);
    const bool only_numbers = std::ranges::all_of(words, is_digits);
    for (const std::string& word : words) {
      const std::size_t mark = word.find_first_of("=:");
      const std::string name = word.substr(0, mark),
                        rest = word.substr(std::min(name.size() + 1, word.size()));
      if (words.size() > 1 && contains(slurm_words, lower(word))) {
        throw SharedError(
            in_quotes(word) +
            " is one of sinfo's states, and no host; keep sinfo's header, or use sinfo -hN -o %N");
      }
      if (lower(name).ends_with("slots") && !is_digits(rest) && mark != std::string::npos)
        throw SharedError(in_quotes(word) + " is no number of slots; is a line end missing?");
      if (mark == std::string::npos) {
        if (only_numbers || !is_digits(word)) add(word);
      } else if (word[mark] == ':') {
        add(is_digits(rest) ? name : word);
      } else if (is_digits(rest) || (&word != &words[0] && contains(launcher_keys, lower(name)))) {
        continue;
      } else if (contains(words[0], '=') || listed_.contains(lower(name))) {
        alias(name, rest);
      } else {
        throw SharedError(in_quotes(word) +
                          " may be NODE=HOSTNAME, or no host; give it a line, or drop it");
      }
    }
    refuse_stray_numbers(line, words);
  }

  // As slurm.conf has them, and as scontrol shows them: all other words describe the nodes.
  void read_settings(const std::string& line) {
    const Strings words = cells_of(line, ' ');
    if (words.size() == 1 && contains(line, '=') && listed_.contains(lower(split(line, '=')[0])))
      return read_list(line);
    for (const std::string& word : words) {
      const std::string key = lower(word.substr(0, word.find('=') + 1)),
                        value = word.substr(key.size());
      const bool is_cut = key == "nodename=" && (value.empty() || value.ends_with(','));
      // The words of a node's Reason= or OS= may be anything, but they do not follow its name.
      const bool goes_on =
          key.empty() && &word != words.data() && lower(*(&word - 1)).starts_with("nodename=");
      if (is_cut || goes_on ||
          (&word == words.data() &&
           (key == "nodes=" || key == "node=" || key == "nodenames=" || lower(word) == "nodename")))
        throw SharedError("write NodeName= and its list, without spaces");
      if (glob_matches("*nodename=*", lower(value)))
        throw SharedError(in_quotes(word) + " runs into another node; is a line end missing?");
      if (key == "nodename=") nodes_ = lower(value) == "default" ? Strings() : add(value);
      if (key != "nodehostname=") continue;
      const Strings names = expand_hostlist(value);
      if (names.size() != nodes_.size())
        throw SharedError("NodeHostname needs a name for each of NodeName");
      for (std::size_t i = 0; i < names.size(); ++i) alias(nodes_[i], names[i]);
    }
    if (!line.empty() && !is_setting(words))
      throw SharedError(in_quotes(line) + " is among lines of NodeName=, and is not one");
  }

  Strings add(const std::string& hostlist) {
    Strings names = expand_hostlist(hostlist);
    check_host_count(entries.size() + names.size());
    for (const std::string& name : names) listed_.try_emplace(lower(name));
    entries.insert(entries.end(), names.begin(), names.end());
    return names;
  }

  Strings entries;

 private:
  void alias(const std::string& node, const std::string& own_name) {
    if (!is_host_name(node) || !is_host_name(own_name))
      throw SharedError(in_quotes(node + '=' + own_name) + " is not NODE=HOSTNAME");
    std::string& known = listed_[lower(node)];
    if (!known.empty() && known != lower(own_name)) {
      throw SharedError(fmt::format(
          "{} is {} already; NODE=HOSTNAME gives a node one name, so list hosts by themselves",
          in_quotes(node), in_quotes(known)));
    }
    known = lower(own_name);
    entries.push_back(node + '=' + own_name);
  }

  std::map<std::string, std::string> listed_;  // and what each calls itself, if that was said
  Strings nodes_;                              // of the last NodeName=
};

}  // namespace

Strings parse_host_file(std::string_view bytes, const std::string& file_name) {
  const std::string text = decode_text(bytes, file_name);
  const Strings whole_lines = split(text, '\n');
  Strings lines = whole_lines;
  for (std::string& line : lines) {
    const bool heads_numbers = glob_matches("#[,;]*", line) && find_table({line});  // "#,Host"
    line = trim(heads_numbers ? line : without_comment(line));
  }
  const bool settings = std::ranges::any_of(
      lines, [](const std::string& line) { return lower(line).starts_with("nodename="); });
  const std::optional<Table> table = settings ? std::nullopt : find_table(lines);
  const bool numbered = std::ranges::any_of(lines, has_digit);
  Reader reader;
  std::map<std::string, std::string> other_cells;  // of a table, and where each first is
  for (std::size_t i = table ? table->header_line + 1 : 0; i < lines.size(); ++i) {
    const std::string place = fmt::format("{}, line {}", file_name, i + 1);
    within(place, [&] {
      if (settings) return reader.read_settings(lines[i]);
      if (table) {
        // "#4711" in a first column is the number of a ticket or a rack.
        if (table->column > 0 && table->separator != ' ' && glob_matches("#[0-9]*", whole_lines[i]))
          lines[i] = without_comment(whole_lines[i].substr(1));
        const Strings cells = cells_of(lines[i], table->separator);
        if (cells.empty() || lines[i] == lines[table->header_line]) return;
        if (table->width == 1) return reader.read_list(lines[i]);
        const bool aligned = cells.size() == table->width ||
                             (cells.size() < table->width && table->separator != ' ') ||
                             (table->column == 0 && table->separator == ' ');
        if (!aligned || table->column >= cells.size() || cells[table->column].empty())
          throw SharedError(
              "its cells do not fit the header; give only the names, as sinfo -hN -o %N does");
        check_row(*table, cells, reader.add(cells[table->column]).size());
        for (std::size_t at = 0; at < cells.size(); ++at) {
          if (at != table->column && has_digit(cells[at])) other_cells.emplace(cells[at], place);
        }
        return;
      }
      const Strings words = cells_of(lines[i], ' ');
      if (reader.entries.empty() && numbered && words.size() > 1 && !has_digit(words[0]) &&
          !has_digit(words[1]) && !contains(slurm_words, lower(words[1])))
        throw SharedError(
            in_quotes(lines[i]) +
            " may be a title, or hosts; start a title with #, or give such hosts a line each");
      reader.read_list(lines[i]);
    });
  }
  if (!other_cells.empty()) refuse_stray_hosts(reader.entries, other_cells);
  return std::move(reader.entries);
}

Strings hosts_passed_over(std::string_view bytes, const std::string& file_name,
                          const Strings& entries) {
  const Lookalikes lookalikes(entries);
  constexpr std::size_t most_found = 4;
  Strings found;
  for (std::string line : split(decode_text(bytes, file_name), '\n')) {
    const Strings certain = plainly_hosts(line);
    std::ranges::replace_if(
        line, [](char c) { return contains(std::string_view("#|=:/()"), c); }, ' ');
    for (const std::string& word : hostlist_words(line)) {
      if (found.size() == most_found) return found;
      try {
        if (!lookalikes.first_in(word, contains(certain, word)).empty()) add_once(found, word);
      } catch (const SharedError&) {
        found.push_back(word);  // It has their shape, though it is no hostlist.
      }
    }
  }
  return found;
}

}  // namespace shakedown::signoff
