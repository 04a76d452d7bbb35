#include "manifest/json.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/json_text.h"

namespace ndops::manifest {
namespace {

class Builder {
 public:
  Builder(std::string_view text, std::vector<Json>& values, std::string& strings, Report& report)
      : text_(text), input_(text), values_(values), strings_(strings), report_(report) {
    if (text.starts_with("\xEF\xBB\xBF")) located_ = token_end_ = 3;
    // Unescaping never lengthens a string, so the views into this buffer stay valid.
    strings_.reserve(text.size());
  }

  bool run() {
    // The parser would take a zero byte for the end of the text.
    if (const size_t zero = text_.find('\0'); zero != text_.npos) {
      report_.refuse("syntax", locate(zero), "a zero byte; a manifest is UTF-8 text, not UTF-16");
      return false;
    }
    return nlohmann::json::sax_parse(input_.begin(), input_.end(), this);
  }

  bool null() { return scalar(Json::Type::null); }
  bool boolean(bool) { return scalar(Json::Type::boolean); }
  bool number_integer(int64_t) { return scalar(Json::Type::integer); }
  bool number_unsigned(uint64_t) { return scalar(Json::Type::integer); }
  bool number_float(double, const std::string&) { return scalar(Json::Type::real); }
  bool binary(nlohmann::json::binary_t&) { return false; }
  bool string(const std::string& content) {
    add(Json::Type::string).text = keep(content);
    return finish_value();
  }
  bool key(const std::string& content) {
    open_.push_back(values_.size());
    add(Json::Type::string).text = keep(content);
    return true;
  }
  bool start_object(size_t) { return start(Json::Type::object); }
  bool start_array(size_t) { return start(Json::Type::array); }
  bool end_object() { return end_array(); }
  bool end_array() {
    token_end_ = input_.progress();
    --depth_;
    close();
    return finish_value();
  }

  bool parse_error(size_t characters_read, const std::string&, const std::exception&) {
    const auto [offset, cause] = input_.explain(characters_read);
    report_.refuse("syntax", locate(offset), "not JSON: {}", cause);
    return false;
  }

 private:
  size_t token_begin() const {
    const auto separates = [](char c) { return c == ',' || c == ':' || (c > 0 && c <= ' '); };
    return std::find_if_not(text_.begin() + token_end_, text_.end(), separates) - text_.begin();
  }

  /// Offsets come in rising order, so the text is scanned once.
  Position locate(size_t offset) {
    if (located_ < offset) at_.advance(text_.substr(located_, offset - located_));
    located_ = std::max(located_, offset);
    return {at_.line, at_.column};
  }

  Json& add(Json::Type type) {
    const size_t begin = token_begin();
    token_end_ = input_.progress();
    return values_.emplace_back(
        Json{text_.substr(begin, token_end_ - begin), locate(begin), 1, type});
  }

  std::string_view keep(const std::string& content) {
    strings_ += content;
    return std::string_view(strings_).substr(strings_.size() - content.size());
  }

  bool scalar(Json::Type type) {
    // A number ends only when the parser has read the character after it.
    std::string_view& text = add(type).text;
    text = text.substr(0, text.find_first_of(",]} \t\r\n"));
    return finish_value();
  }

  bool start(Json::Type type) {
    open_.push_back(values_.size());
    const Position at = add(type).at;
    if (++depth_ <= kMaxNesting) return true;
    report_.refuse("limit", at, "nested deeper than {} levels", kMaxNesting);
    return false;
  }

  void close() {
    values_[open_.back()].extent = static_cast<uint32_t>(values_.size() - open_.back());
    open_.pop_back();
  }

  bool finish_value() {
    if (!open_.empty() && values_[open_.back()].type == Json::Type::string) close();
    return true;
  }

  std::string_view text_;
  JsonText input_;
  std::vector<Json>& values_;
  std::string& strings_;
  Report& report_;
  std::vector<size_t> open_;  ///< The arrays, objects and keys that enclose the next value.
  int depth_ = 0;
  size_t token_end_ = 0;
  size_t located_ = 0;
  TextPosition at_;
};

}  // namespace

Document::Document(std::string_view text, Report& report) {
  if (!Builder(text, values_, strings_, report).run()) values_.clear();
}

}  // namespace ndops::manifest
