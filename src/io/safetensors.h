#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "ndops/io.h"

namespace ndops::io {

/// The bytes before the elements. `start` is the file's first 64 bytes, or all that it has.
int64_t safetensors_header_size(std::string_view start, int64_t file_size, std::string_view path);

/// The tensors, in the order of their bytes. They are checked to fill the rest of the file.
std::vector<StoredTensor> parse_safetensors_header(std::string_view header, int64_t file_size,
                                                   std::string_view path);

/// Calls `visit(tensor, shard)` for each pair of names in a shard index.
void parse_shard_index(std::string_view text, std::string_view path,
                       const std::function<void(std::string_view, std::string_view)>& visit);

/// Refuses more than `kMaxCheckpointTensors`.
void check_tensor_count(size_t count, std::string_view path);

}  // namespace ndops::io
