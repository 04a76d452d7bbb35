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
[[gnu::always_inline]] inline View::Reach checked_reach(const View& view, std::string_view function,
                                                        std::string_view name) {
  bool bad = view.strides.size() != view.rank();
  int64_t size = 1, low = view.offset, high = view.offset;
  for (int axis = 0; axis < view.rank() && !bad; ++axis) {
    int64_t span;
    bad = view.shape[axis] < 1 || __builtin_mul_overflow(size, view.shape[axis], &size) ||
          __builtin_mul_overflow(view.shape[axis] - 1, view.strides[axis], &span) ||
          (span < 0 ? __builtin_add_overflow(low, span, &low)
                    : __builtin_add_overflow(high, span, &high));
  }
  if (bad || size > kMaxCount || low < -kMaxCount || high > kMaxCount || view.data == nullptr)
      [[unlikely]] {
    if (view.size() == 0 && view.strides.size() == view.rank()) return {0, 0};
    refuse_layout(view, function, name);
  }
  const int width = bits(view.dtype);
  return {(low * width) >> 3, ((high + 1) * width + 7) >> 3};
}

/// Whether two elements of a well-formed view that is not empty share their memory.
bool overlaps_itself(const View& view);

/// Whether two views have the same elements at the same indices.
bool same_elements(const View& a, const View& b);

}  // namespace ndops
