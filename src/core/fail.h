#pragma once

#include <fmt/core.h>

#include "ndops/error.h"

namespace ndops {

[[noreturn, gnu::cold]] void vfail(Error::Kind kind, fmt::string_view text, fmt::format_args args);

/// Throws an `Error`. Formatting stays out of line, so that checks cost a hot path one branch.
template <class... Values>
[[noreturn, gnu::cold, gnu::noinline]] void fail(Error::Kind kind,
                                                 fmt::format_string<const Values&...> text,
                                                 const Values&... values) {
#if FMT_VERSION >= 100000
  vfail(kind, text.get(), fmt::make_format_args(values...));
#else
  vfail(kind, text, fmt::make_format_args(values...));
#endif
}

}  // namespace ndops
