#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>

// What both JSON readers put around nlohmann/json's parser: its input, and our own words for its
// syntax errors, as the library's change between releases.
namespace ndops {

class JsonText {
 public:
  explicit JsonText(std::string_view text) : text_(text) {}

  /// Gives the parser one space for each run of white space between tokens. The parser keeps what
  /// it reads for its error message, where each newline would take eight bytes.
  struct Iterator {
    using iterator_category = std::input_iterator_tag;
    using value_type = char;
    using difference_type = std::ptrdiff_t;
    using pointer = const char*;
    using reference = char;

    JsonText* owner;

    char operator*() const { return owner->at_space() ? ' ' : owner->text_[owner->next_]; }
    Iterator& operator++() {
      owner->advance();
      return *this;
    }
    /// A single-pass iterator is only ever compared with the end.
    bool operator==(const Iterator&) const { return owner->next_ == owner->text_.size(); }
  };
  Iterator begin() { return {this}; }
  Iterator end() { return {this}; }

  /// The offset of the first byte that the parser has not read.
  size_t progress() const { return next_; }

  struct SyntaxError {
    size_t offset;
    std::string cause;
  };
  /// Explains why the parser gave up, after the number of characters that it reports.
  SyntaxError explain(size_t characters_read) const;

  static constexpr bool is_space(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

 private:
  bool at_space() const { return !in_string_ && is_space(text_[next_]); }

  void advance() {
    ++delivered_;
    before_last_ = last_;
    last_ = next_;
    if (at_space()) {
      while (next_ < text_.size() && is_space(text_[next_])) ++next_;
      return;
    }
    const char c = text_[next_++];
    in_string_ ^= c == '"' && !escaped_;
    escaped_ = in_string_ && c == '\\' && !escaped_;
  }

  std::string_view text_;
  size_t next_ = 0, last_ = 0, before_last_ = 0, delivered_ = 0;
  bool in_string_ = false, escaped_ = false;
};

struct TextPosition {
  uint32_t line = 1, column = 1;

  /// Moves past UTF-8 text. Columns count characters.
  void advance(std::string_view text) {
    for (const char c : text) {
      line += c == '\n';
      column = c == '\n' ? 1 : column + ((c & 0xC0) != 0x80);
    }
  }
};

}  // namespace ndops
