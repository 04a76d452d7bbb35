#include "core/layout.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <optional>
#include <utility>

namespace ndops {
namespace {

struct Axis {
  int64_t stride, extent;
};

/// The `x` from 0 to `modulus - 1` for which `value * x` leaves 1. The two have no common factor.
int64_t modular_inverse(int64_t value, int64_t modulus) {
  int64_t x = 1, next_x = 0;
  for (int64_t rest = modulus; rest != 0;) {
    x = std::exchange(next_x, x - value / rest * next_x);
    value = std::exchange(rest, value % rest);
  }
  return (x % modulus + modulus) % modulus;
}

/// Looks for two elements with one offset: that is, for a number of steps along each axis, forwards
/// or backwards and not all zero, that add up to no distance. It tries every number on the shorter
/// axes, and solves for the two longest.
class CollisionSearch {
 public:
  /// There are at least two axes, and their strides are positive.
  explicit CollisionSearch(std::span<Axis> axes) : axes_(axes) {
    std::ranges::sort(axes, std::greater(), &Axis::extent);
    // The largest strides are tried first, as they leave the fewest ways to return.
    std::ranges::sort(axes.subspan(2), {}, &Axis::stride);
    for (size_t i = 0; i < axes.size(); ++i) {
      span_[i + 1] = span_[i] + (axes[i].extent - 1) * axes[i].stride;
    }
    divisor_ = std::gcd(axes[0].stride, axes[1].stride);
    a_ = axes[0].stride / divisor_;
    b_ = axes[1].stride / divisor_;
    inverse_ = modular_inverse(a_, b_);
  }

  /// Nothing if the search is too long.
  std::optional<bool> run() {
    if (search(axes_.size(), 0, false)) return true;
    return tries_ <= kMaxTries ? std::optional(false) : std::nullopt;
  }

 private:
  static constexpr int64_t kMaxTries = 1 << 22;

  /// Whether the first `count` axes can cover `distance`; with a step, unless one has been taken.
  bool search(size_t count, int64_t distance, bool moved) {
    if (count == 2) return moved ? solve(distance) : b_ < axes_[0].extent && a_ < axes_[1].extent;
    const auto [stride, extent] = axes_[count - 1];
    const int64_t slack = span_[count - 1];
    // A collision has a mirror image, so the first steps may as well be forwards.
    const int64_t first = moved ? std::max(1 - extent, (distance - slack) / stride) : 0;
    const int64_t last = std::min(extent - 1, (distance + slack) / stride);
    for (int64_t steps = first; steps <= last && ++tries_ <= kMaxTries; ++steps) {
      if (search(count - 1, distance - steps * stride, moved || steps != 0)) return true;
    }
    return false;
  }

  /// Whether `i * a + j * b` is `distance / divisor` for some `i` and `j` within the two extents.
  bool solve(int64_t distance) const {
    if (distance % divisor_ != 0) return false;
    const int64_t target = std::abs(distance) / divisor_, slack = (axes_[1].extent - 1) * b_;
    const int64_t short_by = target - slack;
    const int64_t low =
        std::max(1 - axes_[0].extent, (short_by + (short_by > 0 ? a_ - 1 : 0)) / a_);
    const int64_t high = std::min(axes_[0].extent - 1, (target + slack) / a_);
    const auto residue = static_cast<int64_t>(__int128_t{target} * inverse_ % b_);
    return low + ((residue - low) % b_ + b_) % b_ <= high;
  }

  std::span<Axis> axes_;
  int64_t span_[kMaxRank + 1] = {};  ///< The distance that the axes before each can cover.
  int64_t divisor_, a_, b_, inverse_, tries_ = 0;
};

}  // namespace

void refuse_layout(const View& view, std::string_view function, std::string_view name) {
  const char* fault = view.strides.size() != view.rank() ? "expected one stride per axis"
                      : view.data == nullptr             ? "its data pointer is null"
                                                         : "it reaches past 2^55 elements";
  fail(Error::Kind::value, "{}: {} has shape {}, strides {} and offset {}; {}", function, name,
       to_string(view.shape), to_string(view.strides), view.offset, fault);
}

bool overlaps_itself(const View& view) {
  Axis axes[kMaxRank];
  int rank = 0;
  for (int axis = view.rank(); axis-- > 0;) {
    if (view.shape[axis] == 1) continue;
    const Axis next = {std::abs(view.strides[axis]), view.shape[axis]};
    int at = rank++;
    for (; at > 0 && axes[at - 1].stride > next.stride; --at) axes[at] = axes[at - 1];
    axes[at] = next;
  }
  // An axis that steps over all the smaller ones cannot cause an overlap.
  int tangled = 0;
  int64_t span = 0;
  for (int axis = 0; axis < rank; ++axis) {
    if (axes[axis].stride <= span) tangled = axis + 1;
    span += (axes[axis].extent - 1) * axes[axis].stride;
  }
  if (tangled == 0 || axes[0].stride == 0) return tangled > 0;
  if (const auto found = CollisionSearch({axes, axes + tangled}).run()) return *found;
  fail(Error::Kind::value,
       "shape {} with strides {} interleaves too many axes to check that no two elements overlap",
       to_string(view.shape), to_string(view.strides));
}

bool same_elements(const View& a, const View& b) {
  const auto first_bit = [](const View& view) {
    return reinterpret_cast<uintptr_t>(view.data) * 8 + view.offset * bits(view.dtype);
  };
  if (first_bit(a) != first_bit(b) || bits(a.dtype) != bits(b.dtype) || a.shape != b.shape) {
    return false;
  }
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (a.shape[axis] != 1 && a.strides[axis] != b.strides[axis]) return false;
  }
  return true;
}

}  // namespace ndops
