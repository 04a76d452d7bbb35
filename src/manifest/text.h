#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/text.h"

// Wording that the reader, the matcher and the linter share.
namespace ndops::manifest {

using Names = std::span<const std::string_view>;

/// A user's text as it may stand in a message: escaped, and cut short if it is very long.
std::string shown(std::string_view text);
std::string quote(std::string_view text);

/// "a, b or c", with `last` as " or ".
std::string join(std::span<const std::string> items, std::string_view last = ", ");

/// The name that `text` most likely misspells, if it is close to any.
std::optional<std::string_view> closest(std::string_view text, Names names);

/// `; did you mean "x"?`, or else `; expected a, b or c`.
std::string advice(std::string_view text, Names names);
std::string did_you_mean(std::string_view name);

}  // namespace ndops::manifest
