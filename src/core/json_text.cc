#include "core/json_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "core/text.h"

namespace ndops {
namespace {

bool is_punctuation(char c) { return std::string_view("{}[],:").find(c) != std::string_view::npos; }

/// The string, punctuation mark or bare word that `text` starts with.
std::string_view first_token(std::string_view text) {
  size_t end = 1;
  if (text[0] == '"') {
    while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
    ++end;
  } else if (!is_punctuation(text[0])) {
    const auto ends_word = [](char c) {
      return JsonText::is_space(c) || is_punctuation(c) || c == '"';
    };
    end = std::ranges::find_if(text, ends_word) - text.begin();
  }
  return text.substr(0, end);
}

/// Follows the tokens that the parser accepted, to know what could have come next.
class Grammar {
 public:
  /// A token's first character says what kind it is.
  void accept(char token) {
    const bool was_key = wants_key();
    if (token == '{' || token == '[') closers_ += token == '{' ? '}' : ']';
    if (token == '}' || token == ']') closers_.pop_back();
    previous_ = token;
    after_key_ = was_key && token == '"';
  }

  bool after_comma() const { return previous_ == ','; }
  bool wants_key() const { return previous_ == '{' || (after_comma() && closers_.back() == '}'); }
  bool wants_value() const {
    return previous_ == ':' || previous_ == '[' || (after_comma() && !wants_key());
  }

  std::string expected() const {
    if (wants_key()) return "a key in double quotes";
    if (wants_value()) return "a value";
    if (after_key_) return "':'";
    return closers_.empty() ? "end of input" : fmt::format("'{}' or ','", closers_.back());
  }

 private:
  std::string closers_;  ///< Of the open objects and arrays.
  char previous_ = ':';  ///< A document starts as a member's value does.
  bool after_key_ = false;
};

/// `start` runs from a string's quote to the byte at which it went wrong.
const char* string_fault(std::string_view start) {
  const auto is_ascii = [](char c) { return (c & 0x80) == 0; };
  if (!std::ranges::all_of(start.substr(start.size() - 2), is_ascii)) {
    return "a string is not valid UTF-8";
  }
  return start.back() < ' ' ? "a string holds a control character, or lacks its closing quote"
                            : "a string has a bad escape after a backslash";
}

std::string token_fault(std::string_view token, const Grammar& grammar) {
  if (token[0] == '/' || token[0] == '#') return "JSON has no comments";
  if ((token[0] == ']' || token[0] == '}') && grammar.after_comma()) {
    return fmt::format("JSON allows no comma before '{}'", token);
  }
  const std::string shown = printable(token.substr(0, 40));
  double number;
  if (std::from_chars(token.data(), token.data() + token.size(), number).ec ==
      std::errc::result_out_of_range) {
    return fmt::format("the number {} overflows float64", shown);
  }
  return fmt::format("unexpected {0}{1}{0}; expected {2}", is_punctuation(token[0]) ? "'" : "",
                     shown, grammar.expected());
}

}  // namespace

JsonText::SyntaxError JsonText::explain(size_t characters_read) const {
  // The parser counts the end of input as a character, and puts back the one after a number.
  const size_t stop = characters_read > delivered_    ? text_.size()
                      : characters_read == delivered_ ? last_
                                                      : before_last_;
  Grammar grammar;
  size_t at = text_.starts_with("\xEF\xBB\xBF") ? 3 : 0;
  while (true) {
    while (at < text_.size() && is_space(text_[at])) ++at;
    if (at == text_.size()) return {at, "unexpected end of input; expected " + grammar.expected()};
    const std::string_view token = first_token(text_.substr(at));
    const size_t end = at + token.size();
    // A bad word such as `tru` shows only at the character after it.
    const bool is_cut_word = end == stop && token[0] != '"' && !is_punctuation(token[0]) &&
                             !(token.back() >= '0' && token.back() <= '9') && token != "true" &&
                             token != "false" && token != "null";
    const bool is_open_string = token[0] == '"' && end == text_.size() && in_string_;
    if (end <= stop && !is_cut_word && !is_open_string) {
      grammar.accept(token[0]);
      at = end;
    } else if (token[0] != '"' || !(grammar.wants_key() || grammar.wants_value())) {
      return {at, token_fault(token, grammar)};
    } else if (stop == text_.size()) {
      return {at, "unexpected end of input in a string"};
    } else {
      return {stop, string_fault(text_.substr(at, stop - at + 1))};
    }
  }
}

}  // namespace ndops
