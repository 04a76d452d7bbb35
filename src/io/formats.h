#pragma once

#include <optional>
#include <string_view>

// Telling file formats apart, so that a file of another format is refused by name.
namespace ndops::io {

/// What a file that starts with these bytes is, and what to do about it, to follow "PATH is ".
std::optional<std::string_view> recognise(std::string_view start);

/// Refuses a name that promises a format other than the one written, which has this `extension`.
void check_output_name(std::string_view path, std::string_view extension, std::string_view advice);

}  // namespace ndops::io
