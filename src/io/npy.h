#pragma once

#include <optional>
#include <string_view>

#include "io/file.h"

namespace ndops::io {

/// `read_npy` of a whole file that is already in memory.
Tensor decode_npy(const Mapping& file, std::string_view path, std::optional<DType> dtype);

}  // namespace ndops::io
