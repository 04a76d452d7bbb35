#include "io/json.h"

#include <nlohmann/json.hpp>
#include <vector>

#include "core/fail.h"
#include "core/json_text.h"

namespace ndops::io {
namespace {

using Json = nlohmann::json;
using Kind = JsonEvent::Kind;

constexpr size_t kMaxNesting = 64;

/// nlohmann/json's SAX interface.
struct Walker {
  std::string_view document, subject;
  const std::function<void(const JsonEvent&)>& visit;
  JsonText input{document};
  std::vector<std::string> keys;

  bool emit(Kind kind, std::string_view text = {}, int64_t count = 0) const {
    visit({kind, keys, text, count});
    return true;
  }
  bool open(Kind kind) {
    if (keys.size() == kMaxNesting) {
      fail(Error::Kind::file, "{} nests deeper than {} levels", subject, kMaxNesting);
    }
    emit(kind);
    keys.emplace_back();
    return true;
  }
  bool close() {
    keys.pop_back();
    return emit(Kind::end);
  }

  bool null() const { return emit(Kind::other); }
  bool boolean(bool) const { return emit(Kind::other); }
  bool number_integer(int64_t) const { return emit(Kind::other); }
  bool number_float(double, const std::string&) const { return emit(Kind::other); }
  bool binary(Json::binary_t&) const { return emit(Kind::other); }
  bool number_unsigned(uint64_t value) const {
    return value > INT64_MAX ? emit(Kind::other) : emit(Kind::count, {}, value);
  }
  bool string(std::string& text) const { return emit(Kind::string, text); }
  bool key(std::string& text) {
    keys.back().swap(text);
    return true;
  }
  bool start_object(size_t) { return open(Kind::object); }
  bool start_array(size_t) { return open(Kind::array); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool parse_error(size_t characters_read, const std::string&, const Json::exception&) const {
    const auto [offset, cause] = input.explain(characters_read);
    TextPosition at;
    at.advance(document.substr(0, offset));
    fail(Error::Kind::file, "{} is broken JSON at line {}, column {}: {}", subject, at.line,
         at.column, cause);
  }
};

}  // namespace

void walk_json(std::string_view text, std::string_view subject,
               const std::function<void(const JsonEvent&)>& visit) {
  Walker walker{text, subject, visit};
  Json::sax_parse(walker.input.begin(), walker.input.end(), &walker);
}

std::string json_string(std::string_view text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace ndops::io
