#include "common/base/text.hpp"

#include <fmt/ranges.h>
#include <fnmatch.h>

#include <cctype>

namespace shakedown {
namespace {

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) == 0x80; }

std::size_t character_start(std::string_view text, std::size_t at) {
  while (at > 0 && at < text.size() && continues_character(text[at])) --at;
  return at;
}

}  // namespace

std::string trim(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  const std::size_t first = text.find_first_not_of(space);
  if (first == std::string_view::npos) return {};
  return std::string(text.substr(first, text.find_last_not_of(space) - first + 1));
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return result;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  while (true) {
    const std::size_t end = text.find(separator);
    parts.push_back(trim(text.substr(0, end)));
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + 1);
  }
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  std::size_t done = 0;
  for (std::size_t at = 0; (at = text.find(from, done)) != std::string::npos;) {
    result.append(text, done, at - done).append(to);
    done = at + from.size();
  }
  return result.append(text, done);
}

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string::npos;
}

bool glob_matches(const std::string& pattern, const std::string& text) {
  return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

std::string printable(std::string_view text, std::string_view kept) {
  std::string result(text);
  for (char& c : result) {
    if (std::iscntrl(static_cast<unsigned char>(c)) != 0 && !contains(kept, c)) c = '?';
  }
  // The controls U+0080 to U+009F, of which U+009B starts an escape sequence.
  for (std::size_t i = 0; (i = result.find('\xc2', i)) != std::string::npos; ++i) {
    if ((result[i + 1] & 0xe0) == 0x80) result.replace(i, 2, "?");
  }
  return result;
}

std::string in_quotes(std::string_view text) {
  const std::size_t length = character_start(text, std::min<std::size_t>(text.size(), 60));
  return '\'' + printable(text.substr(0, length)) + (length < text.size() ? "...'" : "'");
}

std::size_t display_width(std::string_view text) {
  return text.size() - std::count_if(text.begin(), text.end(), continues_character);
}

std::string wrap(std::string_view text, std::size_t indent, std::size_t width) {
  std::string result;
  std::size_t column = 0;
  while (!text.empty()) {
    std::string_view word = text.substr(0, text.find(' ', text.find_first_not_of(' ')));
    text.remove_prefix(word.size());
    if (column > indent && column + display_width(word) > width) {
      word.remove_prefix(std::min(word.size(), word.find_first_not_of(' ')));
      result.append("\n").append(indent, ' ');
      column = indent;
    }
    result += printable(word);
    column += display_width(word);
  }
  return result + '\n';
}

std::string number_text(double number) { return fmt::format("{}", number); }

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : noun.ends_with("ch") ? "es" : "s");
}

std::string first_few(std::vector<std::string> items, std::size_t most) {
  if (const std::size_t all = items.size(); all > most) {
    items.resize(most);
    items.push_back(fmt::format("and {} more", all - most));
  }
  return join(items, ", ");
}

std::string shortened(std::string_view text, std::size_t most) {
  if (text.size() <= most) return std::string(text);
  const std::size_t each_end = (most - 3) / 2;
  return fmt::format("{}...{}", text.substr(0, character_start(text, each_end)),
                     text.substr(character_start(text, text.size() - each_end)));
}

}  // namespace shakedown
