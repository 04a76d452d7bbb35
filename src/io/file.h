#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "ndops/tensor.h"

namespace ndops::io {

/// "cannot ACTION PATH: " and the system's words for `code`.
[[noreturn]] void fail_system(std::string_view action, std::string_view path, int code);

/// Owns a file descriptor; a negative one is none.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { reset(); }

  /// False if closing the previous one failed.
  bool reset(int number = -1);
  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

/// Bytes of a file, which stay mapped as long as `owner` lives.
struct Mapping {
  char* data = nullptr;
  int64_t size = 0;
  std::shared_ptr<void> owner;
  bool read_only = true;
  bool is_copy = false;  ///< The file could not be mapped, so writes do not reach it.

  std::string_view bytes() const { return {data, static_cast<size_t>(size)}; }
  /// Row-major elements that start `offset` bytes in.
  Tensor tensor(int64_t offset, DType dtype, Ints shape) const;
};
Mapping map_file(const Descriptor& file, std::string_view path, int64_t offset, int64_t size,
                 bool read_only);

/// A regular file, open for reading.
class InputFile {
 public:
  explicit InputFile(std::string path);

  int64_t size() const { return size_; }
  Mapping map(int64_t offset, int64_t size) const {
    return map_file(file_, path_, offset, size, true);
  }
  Mapping map() const { return map(0, size_); }

 private:
  std::string path_;
  Descriptor file_;
  int64_t size_;
};

/// The bytes that dense elements take.
inline int64_t byte_count(DType dtype, Ints shape) { return (count(shape) * bits(dtype) + 7) / 8; }

/// `count(shape)`, with `subject` in front of any error.
int64_t checked_count(std::string_view subject, Ints shape);

/// Refuses a file whose `found` bytes of elements are not the `needed` of `dtype` and `shape`.
void check_size(std::string_view path, int64_t found, int64_t needed, DType dtype, Ints shape);

}  // namespace ndops::io
