#include "common/base/fields.hpp"

#include <fmt/core.h>

#include <stdexcept>

namespace shakedown {

std::string Value::text() const {
  return is_number() ? fmt::format("{}", number()) : std::get<std::string>(value_);
}

Fields& Fields::set(std::string_view key, Value value) {
  for (Entry& entry : entries_) {
    if (entry.first == key) {
      entry.second = std::move(value);
      return *this;
    }
  }
  entries_.emplace_back(key, std::move(value));
  return *this;
}

const Value* Fields::find(std::string_view key) const {
  for (const Entry& entry : entries_) {
    if (entry.first == key) return &entry.second;
  }
  return nullptr;
}

const Value& Fields::at(std::string_view key) const {
  if (const Value* value = find(key)) return *value;
  throw std::out_of_range(fmt::format("no '{}' among {}", key, str()));
}

Fields Fields::only(const std::vector<std::string>& keys) const {
  Fields kept;
  for (const std::string& key : keys) {
    if (const Value* value = find(key)) kept.set(key, *value);
  }
  return kept;
}

std::string Fields::str() const {
  std::string text;
  for (const auto& [key, value] : entries_) {
    if (!text.empty()) text += ' ';
    text.append(key).append("=").append(value.text());
  }
  return text;
}

Fields in_common(const Fields& a, const Fields& b) {
  Fields shared;
  for (const auto& [key, value] : a) {
    if (const Value* other = b.find(key); other != nullptr && *other == value)
      shared.set(key, value);
  }
  return shared;
}

}  // namespace shakedown
