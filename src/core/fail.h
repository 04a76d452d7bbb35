#pragma once

#include <fmt/core.h>

#include "ndops/error.h"

namespace ndops {

/// The text of a checked format string. fmt 9 has only the conversion, which fmt 12 deprecates.
template <class FormatString>
fmt::string_view text_of(const FormatString& text) {
#if FMT_VERSION >= 100000
  return text.get();
#else
  return text;
#endif
}

[[noreturn, gnu::cold]] void vfail(Error::Kind kind, fmt::string_view text, fmt::format_args args);

/// Throws an `Error`. Formatting stays out of line, so that checks cost a hot path one branch.
template <class... Values>
[[noreturn, gnu::cold, gnu::noinline]] void fail(Error::Kind kind,
                                                 fmt::format_string<const Values&...> text,
                                                 const Values&... values) {
  vfail(kind, text_of(text), fmt::make_format_args(values...));
}

}  // namespace ndops
