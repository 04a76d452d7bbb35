#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace ndops::io {

/// A value in a JSON document. An object or array is followed by its contents, then by `end`.
struct JsonEvent {
  enum class Kind : uint8_t { object, array, end, string, count, other };
  Kind kind;
  /// The keys that lead to the value; an empty one for each array on the way.
  std::span<const std::string> keys;
  std::string_view string = {};
  int64_t count = 0;  ///< An integer from 0 to 2^63 - 1. Any other number is `other`.
};

/// Visits a document without building it, so that memory does not grow with its size. Broken or
/// deeply nested JSON is an error that starts with `subject`.
void walk_json(std::string_view text, std::string_view subject,
               const std::function<void(const JsonEvent&)>& visit);

/// A JSON string with its quotes. Invalid UTF-8 becomes U+FFFD.
std::string json_string(std::string_view text);

}  // namespace ndops::io
