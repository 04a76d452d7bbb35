#pragma once

#include <functional>
#include <string>
#include <string_view>

// Which files of a model's folder make up its checkpoint.
namespace ndops::io {

/// The path of the folder's shard index, or of its one safetensors file. It is an error if the
/// choice could leave weights unread.
std::string find_checkpoint(const std::string& folder);

/// Calls `visit(tensor, shard's path)` for each tensor that an index lists.
void read_shard_index(const std::string& path,
                      const std::function<void(std::string_view, const std::string&)>& visit);

}  // namespace ndops::io
