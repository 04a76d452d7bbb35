#include "core/fail.h"

#include <fmt/format.h>

namespace ndops {

void vfail(Error::Kind kind, fmt::string_view text, fmt::format_args args) {
  throw Error(kind, fmt::vformat(text, args));
}

}  // namespace ndops
