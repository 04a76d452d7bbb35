#pragma once

#include <string_view>
#include <vector>

#include "ndops/catalogue.h"

// Values as they are typed on a command line. Each mistake is a `UsageError`; `what` names the
// argument in its message.
namespace ndops::cli {

/// "1,-2", also as "[1, -2]" or "(1,)". No text is the empty list.
std::vector<int64_t> parse_list(std::string_view what, std::string_view text,
                                const char* separators = ",");
/// "64x128" or "64,128". No text is a scalar's shape.
Dims parse_shape(std::string_view what, std::string_view text);
bool parse_flag(std::string_view what, std::string_view text);
DType parse_dtype(std::string_view what, std::string_view text);
/// "cpu", "cuda" or "cuda:N".
Device parse_device(std::string_view text);
const Operator& parse_operator(std::string_view text);

}  // namespace ndops::cli
