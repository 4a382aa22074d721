#include "acceptance/signoff/campaign/repairs.hpp"

#include <fmt/format.h>

#include <cstring>
#include <ctime>
#include <filesystem>

#include "common/contract/hosts.hpp"
#include "common/contract/sheet.hpp"
#include "common/run/host.hpp"

namespace shakedown::signoff {
namespace {

constexpr std::size_t most_repairs_bytes = 10'000'000, longest_line = 100'000;
constexpr std::string_view separators = " \t,;|\"'";

std::size_t find_date(const std::string& line) {
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (glob_matches("2[0-9][0-9][0-9]-[01][0-9]-[0-3][0-9]", line.substr(at, 10))) return at;
  }
  return std::string::npos;
}

// Whether the words after a time's zone would change it, as in "UTC-5", "Z EST" and "Z PM".
bool amends_time(const std::string& rest, bool in_utc) {
  const std::string word = split(trim(rest), ' ').front();
  constexpr std::array plain_words = {"HOST", "TEST", "POST", "DUST", "LOST", "FAST", "LAST",
                                      "NOT",  "HOT",  "SET",  "CUT",  "OUT",  "PUT",  "FIT"};
  const bool is_zone =
      (glob_matches("[A-Z][A-Z]T", word) || glob_matches("[A-Z][A-Z][SD]T", word)) &&
      !contains(plain_words, word);
  return glob_matches("[+-][0-9]*", word) || lower(word) == "am" || lower(word) == "pm" ||
         (in_utc && is_zone && word != "GMT");
}

// The time that `text` starts with, and its length.
std::pair<double, std::size_t> parse_time(const std::string& typed) {
  std::string text = typed;
  for (char& c : text) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  if (text.size() > 10 && text[10] == 'T') text[10] = ' ';
  if (glob_matches("*:??:??[.,][0-9]", text.substr(0, 21)))  // Runs are timed in whole seconds.
    text.erase(19, text.find_first_not_of("0123456789", 20) - 19);
  for (const char* format : {"%F %T %z", "%F %T UTC", "%F %R %z", "%F %R UTC"}) {
    std::tm parts{};
    const char* end = strptime(text.c_str(), format, &parts);
    if (end == nullptr || std::isalnum(static_cast<unsigned char>(*end)) != 0) continue;
    const long offset = parts.tm_gmtoff;
    const std::size_t length = typed.size() - std::strlen(end);
    if (amends_time(typed.substr(length), offset == 0)) break;
    return {static_cast<double>(timegm(&parts) - offset), length};
  }
  throw SharedError("a time needs its hour and zone, once, as in 2026-03-01T14:30Z or 14:30+01:00");
}

std::string stripped(const std::string& text) {
  const std::size_t first = text.find_first_not_of(separators);
  if (first == std::string::npos) return {};
  return text.substr(first, text.find_last_not_of(separators) - first + 1);
}

bool has_time(std::string text) {
  for (std::size_t date = 0; (date = find_date(text)) != std::string::npos;
       text.erase(0, date + 1)) {
    if (glob_matches("[Tt ][0-2][0-9]:[0-5][0-9]*", text.substr(date + 10, 6))) return true;
  }
  return false;
}

Repair parse_line(const std::string& line) {
  const std::size_t date = find_date(line);
  if (date == std::string::npos || stripped(line.substr(0, date)).empty())
    throw SharedError("write the nodes and then the time, as in: n[07,12] 2026-03-01T14:30Z");
  const auto [seconds, length] = parse_time(line.substr(date));
  if (seconds > static_cast<double>(std::time(nullptr)) + 3600)
    throw SharedError("that time is still to come, so every new result would be set aside too");
  if (has_time(line.substr(date + length)))
    throw SharedError("it has a second time; give each repair a line, and its note no time");
  return {expand_hostlist(stripped(line.substr(0, date))), seconds,
          stripped(line.substr(date + length))};
}

}  // namespace

RepairFile read_repairs(const std::string& path) {
  std::vector<Repair> repairs;
  std::vector<std::size_t> commented_out;
  std::size_t number = 0, nodes = 0;
  for (const std::string& text :
       split(decode_text(read_file(path, most_repairs_bytes), path), '\n')) {
    ++number;
    const std::string line = stripped(text);
    const bool is_heading = repairs.empty() && !glob_matches("*[0-9]*", line) &&
                            line.find_first_of(separators) < line.size();
    if (line.starts_with('#') && has_time(line.substr(0, longest_line)))
      commented_out.push_back(number);
    if (line.empty() || line.starts_with('#') || is_heading) continue;
    within(fmt::format("--repairs: {}, line {}", path, number), [&] {
      if (line.size() > longest_line) throw SharedError("it is too long; use a hostlist");
      check_host_count(nodes += repairs.emplace_back(parse_line(line)).nodes.size());
    });
  }
  return {repairs, commented_out};
}

std::string find_unread_repairs(const std::vector<std::string>& paths,
                                const std::vector<std::string>& files, const std::string& given) {
  namespace fs = std::filesystem;
  std::set<fs::path> folders(paths.begin(), paths.end());
  for (const std::string& file : files) {
    const fs::path folder = fs::absolute(file).lexically_normal().parent_path();
    folders.insert(folder);
    if (folder.filename().string().starts_with("step-")) folders.insert(folder.parent_path());
  }
  for (const fs::path& folder : folders) {
    const fs::path file = folder / "repairs.txt";
    std::error_code absent;
    if (!fs::is_regular_file(file, absent) || fs::is_empty(file, absent)) continue;
    // A file that was given may be a pipe, which cannot be read again.
    if (!fs::is_regular_file(given, absent) ||
        read_file(file, most_repairs_bytes) != read_file(given, most_repairs_bytes))
      return file;
  }
  return {};
}

}  // namespace shakedown::signoff
