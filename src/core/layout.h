#pragma once

#include <string_view>

#include "core/fail.h"
#include "ndops/tensor.h"

// Questions about where a view's elements lie.
namespace ndops {

/// The most elements in a tensor, and the farthest that one may lie from `data`. It leaves room to
/// count any offset in bits.
inline constexpr int64_t kMaxCount = int64_t{1} << 55;

[[noreturn]] void refuse_layout(const View& view, std::string_view function, std::string_view name);

/// `view.reach()`, after checking that the view is well formed. The names go into the error.
inline View::Reach checked_reach(const View& view, std::string_view function,
                                 std::string_view name) {
  if (view.strides.size() != view.rank()) refuse_layout(view, function, name);
  if (view.size() == 0) return {0, 0};
  __int128_t low = view.offset, high = view.offset;
  for (int axis = 0; axis < view.rank(); ++axis) {
    const __int128_t span = __int128_t{view.shape[axis] - 1} * view.strides[axis];
    if (span < 0) {
      low += span;
    } else {
      high += span;
    }
  }
  if (low < -kMaxCount || high > kMaxCount || view.data == nullptr) {
    refuse_layout(view, function, name);
  }
  const int width = bits(view.dtype);
  return {(static_cast<int64_t>(low) * width) >> 3,
          (static_cast<int64_t>(high + 1) * width + 7) >> 3};
}

/// Whether two elements of a well-formed view share their memory.
bool overlaps_itself(const View& view);

/// Whether two views have the same elements at the same indices.
bool same_elements(const View& a, const View& b);

}  // namespace ndops
