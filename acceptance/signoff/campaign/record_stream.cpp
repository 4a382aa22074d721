#include "acceptance/signoff/campaign/record_stream.hpp"

#include <fmt/core.h>

#include <cctype>
#include <cstring>
#include <deque>
#include <filesystem>
#include <fstream>
#include <future>
#include <set>

#include "common/base/text.hpp"

namespace shakedown::signoff {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t block_bytes = 256 << 10;
constexpr std::size_t longest_line_bytes = 64'000'000;

std::vector<std::string> files_under(const std::string& folder) {
  std::vector<std::string> files;
  // A linked folder that was passed over could hide a failure. Links may form a loop.
  std::set<fs::path> visited = {fs::canonical(folder)};
  fs::recursive_directory_iterator entry(folder, fs::directory_options::follow_directory_symlink);
  for (; entry != fs::end(entry); ++entry) {
    if (entry->is_directory()) {
      if (!visited.insert(fs::canonical(*entry)).second) entry.disable_recursion_pending();
    } else if (entry->path().extension() == ".jsonl") {
      if (!entry->is_regular_file()) throw SharedError(entry->path().string() + " is not a file");
      // The shell has just made it, for `signoff FOLDER > FOLDER/verdicts.jsonl`.
      std::error_code no_file;
      if (entry->file_size() == 0 && fs::equivalent(*entry, "/dev/stdout", no_file)) continue;
      files.push_back(entry->path());
    }
  }
  if (files.empty()) throw SharedError("there is no .jsonl file under " + folder);
  std::sort(files.begin(), files.end());
  return files;
}

// Histograms can be most of a file, and take half the time to parse; signoff has no use for them.
std::string without_number_lists(std::string_view line) {
  constexpr std::string_view opening = "\":[";
  const auto numeric = [](char c) { return (c >= '0' && c <= '9') || c == ',' || c == '.'; };
  std::string kept;
  for (std::size_t at = 0; (at = line.find(opening)) != std::string_view::npos;) {
    // A quote after a letter is not escaped and opens no string, so it ends a key.
    const bool key = at > 0 && std::isalpha(static_cast<unsigned char>(line[at - 1])) != 0;
    kept += line.substr(0, at + opening.size());
    line.remove_prefix(at + opening.size());
    const std::size_t end = std::find_if_not(line.begin(), line.end(), numeric) - line.begin();
    if (key && line.substr(end).starts_with(']')) line.remove_prefix(end);
  }
  return kept.append(line);
}

std::vector<Line> parse_lines(const std::string& block, std::size_t first_number,
                              const std::string& file_name) {
  std::vector<Line> lines;
  std::size_t number = first_number - 1;
  for (const std::string& text : split(block, '\n')) {
    ++number;
    if (text.empty()) continue;
    Line& line = lines.emplace_back(Line{number, std::hash<std::string>()(text)});
    try {
      line.record = parse_record(without_number_lists(text));
    } catch (const SharedError& error) {
      throw SharedError(file_name + ": " + error.what());
    } catch (const std::runtime_error& error) {
      line.fault = error.what();
    }
  }
  return lines;
}

// Calls `use` with whole lines, and the number of the first.
void for_each_block(const std::string& path, std::vector<char>& buffer,
                    const std::function<void(std::string, std::size_t)>& use) {
  std::ifstream file(path, std::ios::binary);
  std::string pending;
  std::size_t number = 1;
  while (file.read(buffer.data(), static_cast<std::streamsize>(buffer.size()))) {
    const std::string_view fresh(buffer.data(), buffer.size());
    const std::size_t end = fresh.rfind('\n');
    if (end == std::string_view::npos) {
      if (pending.append(fresh).size() <= longest_line_bytes) continue;
      throw SharedError(fmt::format("{}, line {}: too long to be a record", path, number));
    }
    use(pending.append(fresh.substr(0, end)), number);
    number += static_cast<std::size_t>(std::count(fresh.begin(), fresh.end(), '\n'));
    pending = fresh.substr(end + 1);
  }
  if (!file.eof()) throw SharedError(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
  use(pending.append(buffer.data(), static_cast<std::size_t>(file.gcount())), number);
}

}  // namespace

std::vector<std::string> find_result_files(const std::vector<std::string>& paths) {
  std::vector<std::string> files;
  std::set<std::string> seen;
  for (const std::string& path : paths) {
    try {
      for (const std::string& file :
           fs::is_directory(path) ? files_under(path) : std::vector{path}) {
        std::error_code unresolved;  // A pipe has no path; a missing file is reported when read.
        const std::string real = fs::canonical(file, unresolved);
        if (seen.insert(unresolved ? file : real).second) files.push_back(file);
      }
    } catch (const fs::filesystem_error& error) {
      throw SharedError(fmt::format("cannot read all of {}: {}", path, error.code().message()));
    }
  }
  // Of equal figures, and of several gaps, a verdict names the first.
  std::sort(files.begin(), files.end());
  return files;
}

void for_each_line(const std::vector<std::string>& files,
                   const std::function<void(std::size_t, const Line&)>& use) {
  const std::size_t most_ahead = std::clamp(2 * std::thread::hardware_concurrency(), 2U, 8U);
  std::deque<std::pair<std::size_t, std::future<std::vector<Line>>>> ahead;
  const auto use_oldest = [&] {
    for (const Line& line : ahead.front().second.get()) use(ahead.front().first, line);
    ahead.pop_front();
  };
  std::vector<char> buffer(block_bytes);
  for (std::size_t file = 0; file < files.size(); ++file) {
    for_each_block(files[file], buffer, [&](std::string block, std::size_t number) {
      if (ahead.size() == most_ahead) use_oldest();
      ahead.emplace_back(file, std::async(parse_lines, std::move(block), number, files[file]));
    });
  }
  while (!ahead.empty()) use_oldest();
}

}  // namespace shakedown::signoff
