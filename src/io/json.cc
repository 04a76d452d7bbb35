#include "io/json.h"

#include <nlohmann/json.hpp>
#include <vector>

#include "core/fail.h"

namespace ndops::io {
namespace {

using Json = nlohmann::json;
using Kind = JsonEvent::Kind;

constexpr size_t kMaxNesting = 64;

/// nlohmann/json's SAX interface.
struct Walker {
  std::string_view subject;
  const std::function<void(const JsonEvent&)>& visit;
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
    keys.back() = text;
    return true;
  }
  bool start_object(size_t) { return open(Kind::object); }
  bool start_array(size_t) { return open(Kind::array); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool parse_error(size_t, const std::string&, const Json::exception& error) const {
    const std::string_view message = error.what();  // "[json.exception.ID] cause"
    fail(Error::Kind::file, "{} is broken JSON: {}", subject,
         message.substr(message.find(' ') + 1, 240));
  }
};

}  // namespace

void walk_json(std::string_view text, std::string_view subject,
               const std::function<void(const JsonEvent&)>& visit) {
  Walker walker{subject, visit};
  Json::sax_parse(text.data(), text.data() + text.size(), &walker);
}

std::string json_string(std::string_view text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace ndops::io
