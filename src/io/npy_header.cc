#include "io/npy_header.h"

#include <charconv>
#include <cstring>

#include "core/fail.h"
#include "io/formats.h"

namespace ndops::io {
namespace {

/// Reads the header's Python literal: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }
class Literal {
 public:
  Literal(std::string_view text, std::string_view path) : rest_(text), path_(path) {}

  NpyHeader read() {
    NpyHeader header;
    bool has_descr = false, has_order = false, has_shape = false;
    expect("{");
    read_items("}", [&] {
      const std::string_view key = read_string();
      expect(":");
      if (key == "descr") {
        if (take("[")) fail(Error::Kind::file, "{} holds records; save one field of them", path_);
        header.descr = read_string();
        has_descr = true;
      } else if (key == "fortran_order") {
        header.fortran_order = take("True");
        if (!header.fortran_order && !take("False")) refuse("True or False");
        has_order = true;
      } else if (key == "shape") {
        header.shape = read_shape();
        has_shape = true;
      } else {
        fail(Error::Kind::file, "{} has a broken header: unknown key {:?}", path_,
             key.substr(0, 40));
      }
    });
    if (!has_descr || !has_order || !has_shape) {
      fail(Error::Kind::file, "{} has a broken header: '{}' is missing", path_,
           !has_descr ? "descr" : (!has_order ? "fortran_order" : "shape"));
    }
    skip_space();
    if (!rest_.empty()) refuse("the end");
    return header;
  }

 private:
  [[noreturn]] void refuse(std::string_view expected) const {
    fail(Error::Kind::file, "{} has a broken header: expected {} at {:?}", path_, expected,
         rest_.substr(0, 24));
  }

  void skip_space() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool take(std::string_view token) {
    skip_space();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) refuse(fmt::format("'{}'", token));
  }

  template <class ReadItem>
  void read_items(std::string_view closer, ReadItem read_item) {
    while (!take(closer)) {
      read_item();
      if (!take(",")) return expect(closer);
    }
  }

  std::string_view read_string() {
    const char quote = take("'") ? '\'' : take("\"") ? '"' : '\0';
    const size_t end = rest_.find(quote);
    if (quote == '\0' || end == std::string_view::npos) refuse("a string");
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  Dims read_shape() {
    Dims shape;
    expect("(");
    read_items(")", [&] {
      int64_t extent = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
      if (error != std::errc() || extent < 0) refuse("an extent from 0 to 2^63 - 1");
      if (shape.size() == kMaxRank) {
        fail(Error::Kind::file, "{} has more than {} axes, which is the limit", path_, kMaxRank);
      }
      shape.push_back(extent);
      rest_.remove_prefix(end - rest_.data());
      take("L");  // Python 2 wrote long integers so.
    });
    return shape;
  }

  std::string_view rest_;
  std::string_view path_;
};

}  // namespace

NpyHeader parse_npy_header(std::string_view file, std::string_view path) {
  const auto need = [&](size_t bytes) {
    if (file.size() >= bytes) return;
    fail(Error::Kind::file, "{} is cut short: it ends in its header, after {} bytes", path,
         file.size());
  };
  if (file.empty()) fail(Error::Kind::file, "{} is empty", path);
  if (!kNpyMagic.starts_with(file.substr(0, kNpyMagic.size()))) {
    if (const auto other = recognise(file)) fail(Error::Kind::file, "{} is {}", path, *other);
    fail(Error::Kind::file, "{} is not a .npy file: it starts with {:?}", path, file.substr(0, 24));
  }
  need(8);
  const int major = static_cast<uint8_t>(file[6]), minor = static_cast<uint8_t>(file[7]);
  if (major < 1 || major > 3 || minor != 0) {
    fail(Error::Kind::file, "{} has .npy version {}.{}; expected 1.0 to 3.0", path, major, minor);
  }
  const size_t start = major == 1 ? 10 : 12;
  need(start);
  uint32_t length = 0;
  std::memcpy(&length, &file[8], start - 8);
  need(start + length);
  NpyHeader header = Literal(file.substr(start, length), path).read();
  header.size = start + length;
  return header;
}

std::string format_npy_header(std::string_view descr, Ints shape) {
  std::string literal = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': {}, }}",
                                    descr, to_string(shape));
  const size_t length = (10 + literal.size() + 64) / 64 * 64 - 10;
  literal.resize(length - 1, ' ');
  return std::string(kNpyMagic) + '\1' + '\0' + char(length) + char(length >> 8) + literal + '\n';
}

}  // namespace ndops::io
