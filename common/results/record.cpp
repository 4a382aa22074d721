#include "common/results/record.hpp"

#include <fmt/core.h>

#include <array>

#include "common/base/text.hpp"

namespace shakedown {
namespace {

template <class Enum>
std::string name_of(Enum value, std::initializer_list<const char*> names) {
  return names.begin()[static_cast<int>(value)];
}

Result& settle(Result& result, Status status, std::string reason,
               std::map<std::string, Statistics> figures) {
  result.status = status;
  result.reason = std::move(reason);
  result.metrics = std::move(figures);
  return result;
}

}  // namespace

std::string status_name(Status status) { return name_of(status, {"verified", "wrong", "skipped"}); }

std::string ruling_name(Ruling ruling) {
  return name_of(ruling, {"PASS", "FAIL", "NOT TESTED", "DEFERRED"});
}

std::string outcome_name(Outcome outcome) {
  return name_of(outcome, {"WRONG", "INCOMPLETE", "FAIL", "PASS", "VERIFIED"});
}

int exit_status(Outcome outcome) {
  return std::array{2, 1, 5, 0, 0}.at(static_cast<std::size_t>(outcome));
}

Result& Result::verify(std::map<std::string, Statistics> figures) {
  return status == Status::wrong ? *this : settle(*this, Status::verified, "", std::move(figures));
}

Result& Result::wrong(std::string why) { return settle(*this, Status::wrong, std::move(why), {}); }

Result& Result::skip(std::string why) {
  return status == Status::wrong ? *this : settle(*this, Status::skipped, std::move(why), {});
}

std::optional<double> Result::figure(const std::string& metric, std::string_view stat) const {
  const auto found = metrics.find(metric);
  if (status != Status::verified || found == metrics.end()) return std::nullopt;
  return found->second.get(stat);
}

std::string describe_subject(const Fields& subject) {
  std::vector<std::string> words;
  for (const auto& [key, value] : subject) {
    if (key == "peer") words.emplace_back("->");
    if (key != "rank" && key != "peer_rank") words.push_back(value.text());
  }
  if (subject.has("rank") && subject.has("peer_rank")) {
    words.push_back(fmt::format("(ranks {}, {})", subject.text("rank"), subject.text("peer_rank")));
  } else if (subject.has("rank")) {
    words.push_back(fmt::format("(rank {})", subject.text("rank")));
  }
  return join(words, " ");
}

}  // namespace shakedown
