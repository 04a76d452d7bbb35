#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Text from and for people.
namespace ndops {

/// For a terminal: control characters, newlines among them, and invalid UTF-8 become escapes.
std::string printable(std::string_view text);

bool equal_ignoring_case(std::string_view a, std::string_view b);

/// There is always one more part than separators.
std::vector<std::string_view> split(std::string_view text, char separator);

/// The number that all of `text` spells, if `T` holds it.
template <class T>
std::optional<T> to_number(std::string_view text) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

/// "true" or "false" in any case, "1" or "0".
std::optional<bool> to_bool(std::string_view text);

}  // namespace ndops
