#include "acceptance/signoff/campaign/roster.hpp"

#include <filesystem>

#include "acceptance/signoff/campaign/host_file.hpp"
#include "common/base/text.hpp"
#include "common/run/host.hpp"

namespace shakedown::signoff {
namespace {

using Strings = std::vector<std::string>;

constexpr std::size_t most_file_bytes = 50'000'000;

}  // namespace

Roster::Roster(const Strings& entries) {
  std::unordered_map<std::string, std::size_t> positions;
  for (const std::string& entry : entries) {
    const Strings sides = split(entry, '=');
    const auto [found, fresh] = positions.emplace(lower(sides.front()), names_.size());
    if (fresh) {
      names_.push_back(sides.front());
      own_names_.push_back(sides.front());
    }
    if (sides.size() > 1) own_names_[found->second] = sides.back();
  }
  for (Id host = 0; host < own_names_.size(); ++host) index_.add(own_names_[host], host);
}

Roster read_roster(const std::string& list_or_file, const std::string& flag) {
  try {
    std::error_code ignored;
    const bool file =
        contains(list_or_file, '/') || std::filesystem::is_regular_file(list_or_file, ignored);
    const std::string bytes = file ? read_file(list_or_file, most_file_bytes) : "";
    Roster roster(file ? parse_host_file(bytes, list_or_file) : expand_hostlist(list_or_file));
    if (file) roster.commented_out = hosts_commented_out(bytes, list_or_file, roster.names());
    if (roster.names().empty()) throw SharedError(in_quotes(list_or_file) + " names no host");
    return roster;
  } catch (const SharedError& error) {
    throw SharedError(flag + ": " + error.what());
  }
}

}  // namespace shakedown::signoff
