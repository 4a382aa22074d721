#pragma once

#include <cstdint>

#include "common/base/text.hpp"

namespace shakedown {

// A word or a number. Whole numbers are exact up to 2^53, and print without a point.
class Value {
 public:
  Value(std::string text) : text_(std::move(text)) {}
  Value(const char* text) : text_(text) {}
  template <class Number>
  requires std::is_arithmetic_v<Number> Value(Number number)
      : number_(static_cast<double>(number)), is_number_(true) {}

  bool is_number() const { return is_number_; }
  double number() const {
    return is_number_ ? number_ : throw std::domain_error(in_quotes(text_) + " is not a number");
  }
  std::string text() const { return is_number_ ? number_text(number_) : text_; }

  bool operator==(const Value&) const = default;

 private:
  std::string text_;
  double number_ = 0;
  bool is_number_ = false;
};

// Named values in the order they were set: a case, a subject, the software stack.
class Fields {
 public:
  using Entry = std::pair<std::string, Value>;
  Fields() = default;
  Fields(std::initializer_list<Entry> entries) : entries_(entries) {}

  Fields& set(std::string_view key, Value value) {
    auto known = std::ranges::find(entries_, key, &Entry::first);
    if (known == entries_.end()) known = entries_.emplace(known, key, 0);
    known->second = std::move(value);
    return *this;
  }

  const Value* find(std::string_view key) const {
    const auto known = std::ranges::find(entries_, key, &Entry::first);
    return known == entries_.end() ? nullptr : &known->second;
  }

  bool has(std::string_view key) const { return find(key) != nullptr; }

  // These three throw if the key is absent.
  std::string text(std::string_view key) const { return at(key).text(); }
  double number(std::string_view key) const { return at(key).number(); }
  std::uint64_t count(std::string_view key) const {
    return static_cast<std::uint64_t>(number(key));
  }

  // Those of `keys` that are present, in the order of `keys`.
  Fields only(const std::vector<std::string>& keys) const {
    Fields kept;
    for (const std::string& key : keys) {
      if (const Value* value = find(key)) kept.set(key, *value);
    }
    return kept;
  }

  // "test=pingpong size=8"
  std::string str() const {
    std::string text;
    for (const auto& [key, value] : entries_) {
      if (!text.empty()) text += ' ';
      text.append(key).append("=").append(value.text());
    }
    return text;
  }

  void reserve(std::size_t entries) { entries_.reserve(entries); }
  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }
  bool empty() const { return entries_.empty(); }
  bool operator==(const Fields&) const = default;

 private:
  const Value& at(std::string_view key) const {
    if (const Value* value = find(key)) return *value;
    throw std::out_of_range("no " + in_quotes(key) + " among " + str());
  }

  std::vector<Entry> entries_;
};

using Case = Fields;

// The entries that `a` and `b` share.
inline Fields in_common(const Fields& a, const Fields& b) {
  Fields shared;
  for (const Fields::Entry& entry : a) {
    if (contains(b, entry)) shared.set(entry.first, entry.second);
  }
  return shared;
}

// The entries of both; `b` prevails.
inline Fields merged(Fields a, const Fields& b) {
  for (const auto& [key, value] : b) a.set(key, value);
  return a;
}

}  // namespace shakedown
