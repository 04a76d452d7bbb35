#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "ndops/dims.h"

namespace ndops::io {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

struct NpyHeader {
  std::string descr;  ///< Byte order, kind and width, as in "<f4".
  bool fortran_order = false;
  Dims shape;
  int64_t size = 0;  ///< The bytes before the elements.
};

/// `file` is the whole file, and `path` names it in messages.
NpyHeader parse_npy_header(std::string_view file, std::string_view path);

/// A row-major header, padded so that the elements are aligned to 64 bytes.
std::string format_npy_header(std::string_view descr, Ints shape);

}  // namespace ndops::io
