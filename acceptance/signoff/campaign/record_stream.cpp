#include "acceptance/signoff/campaign/record_stream.hpp"

#include <fmt/format.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <future>
#include <set>
#include <thread>
#include <utility>

#include "acceptance/signoff/campaign/journal.hpp"
#include "common/base/text.hpp"

namespace shakedown::signoff {
namespace {

namespace fs = std::filesystem;

constexpr unsigned most_threads = 4;
constexpr std::size_t block_bytes = 256 << 10;
constexpr std::size_t longest_line_bytes = 64'000'000;

bool may_hold_results(const fs::path& file) {
  constexpr std::array archives = {".gz", ".tgz", ".bz2", ".xz", ".zst", ".zip", ".tar"};
  if (contains(archives, lower(file.extension().string()))) return true;
  constexpr std::uintmax_t longest_preamble = 1 << 20;  // of a job's log
  std::string start(std::min(fs::file_size(file), longest_preamble), '\0');
  std::ifstream(file).read(start.data(), std::ssize(start));
  std::erase_if(start, [](char c) { return c == ' ' || c == '\0'; });
  return start.find(R"({"record":"run")") != std::string::npos || start.starts_with("run,miniapp,");
}

std::vector<std::string> files_under(const std::string& folder, bool may_be_empty,
                                     std::vector<std::string>& passed_over) {
  std::vector<std::string> files;
  // A linked folder that was passed over could hide a failure. Links may form a loop.
  std::set<fs::path> visited = {fs::canonical(folder)};
  fs::recursive_directory_iterator entry(folder, fs::directory_options::follow_directory_symlink);
  for (; entry != fs::end(entry); ++entry) {
    if (entry->is_directory()) {
      if (!visited.insert(fs::canonical(*entry)).second) entry.disable_recursion_pending();
    } else if (entry->path().extension() == ".jsonl" || is_journal(entry->path())) {
      if (!entry->is_regular_file()) throw SharedError(entry->path().string() + " is not a file");
      // The shell has just made it, for `signoff FOLDER > FOLDER/verdicts.jsonl`.
      std::error_code no_file;
      if (entry->file_size() == 0 && fs::equivalent(*entry, "/dev/stdout", no_file)) continue;
      files.push_back(entry->path());
    } else if (!entry->exists() || (entry->is_regular_file() && may_hold_results(entry->path()))) {
      passed_over.push_back(entry->path());
    }
  }
  if (files.empty() && !may_be_empty) throw SharedError("there is no .jsonl file under " + folder);
  std::sort(files.begin(), files.end());
  return files;
}

// Whole lines of one file.
struct Block {
  std::size_t file, first_number;
  std::string text;
};

std::vector<Line> parse_lines(const std::vector<Block>& blocks,
                              const std::vector<std::string>& files) {
  std::vector<Line> lines;
  for (const auto& [file, first_number, block] : blocks) {
    std::size_t number = first_number;
    for (std::string_view rest = block; !rest.empty(); ++number) {
      std::string_view text = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(rest.size(), text.size() + 1));
      text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t\r")));
      if (text.empty()) continue;
      text = text.substr(0, text.find_last_not_of(" \t\r") + 1);
      Line& line = lines.emplace_back(Line{file, number, std::hash<std::string_view>()(text)});
      try {
        line.record = parse_record(text);
      } catch (const SharedError& error) {
        throw SharedError(files[file] + ": " + error.what());
      } catch (const std::runtime_error& error) {
        line.fault = error.what();
      }
    }
  }
  return lines;
}

class BlockReader {
 public:
  explicit BlockReader(const std::vector<std::string>& files) : files_(files) {}

  // About `block_bytes` in all; none at the end.
  std::vector<Block> next() {
    std::vector<Block> blocks;
    for (std::size_t bytes = 0; bytes < block_bytes && file_ < files_.size();)
      bytes += blocks.emplace_back(next_block()).text.size();
    return blocks;
  }

 private:
  Block next_block() {
    const std::string& path = files_[file_];
    if (!stream_.is_open()) stream_.open(path, std::ios::binary);
    Block block{file_, number_, std::exchange(pending_, {})};
    while (stream_.read(buffer_.data(), block_bytes)) {
      const std::string_view fresh(buffer_.data(), block_bytes);
      if (const std::size_t end = fresh.rfind('\n'); end != std::string_view::npos) {
        block.text += fresh.substr(0, end);
        number_ += static_cast<std::size_t>(std::ranges::count(fresh, '\n'));
        pending_ = fresh.substr(end + 1);
        return block;
      }
      if (block.text.append(fresh).size() > longest_line_bytes)
        throw SharedError(fmt::format("{}, line {}: too long to be a record", path, number_));
    }
    if (!stream_.eof())
      throw SharedError(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
    block.text.append(buffer_.data(), static_cast<std::size_t>(stream_.gcount()));
    stream_.close();
    stream_.clear();
    ++file_;
    number_ = 1;
    return block;
  }

  const std::vector<std::string>& files_;
  std::size_t file_ = 0, number_ = 1;
  std::ifstream stream_;
  std::vector<char> buffer_ = std::vector<char>(block_bytes);
  std::string pending_;
};

}  // namespace

FoundFiles find_result_files(const std::vector<std::string>& paths, bool may_be_empty) {
  std::vector<std::string> files, passed_over;
  std::set<std::string> seen;
  for (const std::string& path : paths) {
    try {
      for (const std::string& file : fs::is_directory(path)
                                         ? files_under(path, may_be_empty, passed_over)
                                         : std::vector{path}) {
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
  std::erase_if(passed_over, [&](const std::string& file) { return contains(paths, file); });
  return {files, passed_over};
}

// Each thread reads some lines, parses them, and uses them when their turn has come, so that they
// stay in its cache.
void for_each_line(const std::vector<std::string>& files,
                   const std::function<void(const Line&)>& use) {
  BlockReader reader(files);
  std::mutex reading;
  std::shared_future<void> latest = std::async(std::launch::deferred, [] {});
  const auto work = [&] {
    for (bool more = true; more;) {
      std::promise<void> done;
      std::unique_lock lock(reading);
      const std::shared_future<void> before = std::exchange(latest, done.get_future());
      try {
        const std::vector<Block> blocks = reader.next();
        lock.unlock();
        more = !blocks.empty();
        const std::vector<Line> lines = parse_lines(blocks, files);
        before.get();
        std::ranges::for_each(lines, std::cref(use));
        done.set_value();
      } catch (...) {
        before.wait();
        done.set_exception(std::current_exception());
        return;
      }
    }
  };
  {
    std::vector<std::jthread> helpers;
    while (helpers.size() + 1 < std::min(std::thread::hardware_concurrency(), most_threads))
      helpers.emplace_back(work);
    work();
  }
  latest.get();
}

}  // namespace shakedown::signoff
