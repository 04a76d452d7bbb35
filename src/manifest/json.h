#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "manifest/report.h"

// JSON that remembers where each value stood, and keeps repeated keys.
namespace ndops::manifest {

/// A value in a `Document`, directly followed by all that it holds. An object holds its keys,
/// and each key holds its value.
struct Json {
  enum class Type : uint8_t { null, boolean, integer, real, string, array, object };

  std::string_view text;  ///< A string's content, or another scalar as it was written.
  Position at;
  uint32_t extent;  ///< This value and all inside it.
  Type type;

  struct Iterator {
    const Json* value;
    const Json& operator*() const { return *value; }
    void operator++() { value += value->extent; }
    bool operator==(const Iterator&) const = default;
  };
  Iterator begin() const { return {this + 1}; }
  Iterator end() const { return {this + extent}; }

  bool empty() const { return extent == 1; }
  /// An array's first item, or a key's value.
  const Json& front() const { return *begin(); }
  size_t size() const {
    size_t count = 0;
    for (Iterator it = begin(); it != end(); ++it) ++count;
    return count;
  }
};

/// Borrows `text`.
class Document {
 public:
  Document(std::string_view text, Report& report);
  Document(const Document&) = delete;
  Document& operator=(const Document&) = delete;

  /// Null if the text was refused.
  const Json* root() const { return values_.empty() ? nullptr : values_.data(); }

 private:
  std::vector<Json> values_;
  std::string strings_;
};

}  // namespace ndops::manifest
