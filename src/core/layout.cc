#include "core/layout.h"

#include <algorithm>
#include <cstdlib>
#include <vector>

namespace ndops {
namespace {

struct Axis {
  int64_t stride, extent;
};

/// Lists every offset and looks for a repeat. Only strides that interleave need this.
bool repeats_an_offset(std::span<const Axis> axes) {
  std::vector<int64_t> offsets = {0};
  for (const Axis& axis : axes) {
    const size_t inner = offsets.size();
    const int64_t span = offsets.back();
    // A repeat, if there is one, shows within the steps that the inner axes can reach across.
    const int64_t steps =
        &axis == &axes.back() ? std::min(axis.extent, span / axis.stride + 1) : axis.extent;
    if (static_cast<int64_t>(inner) * steps > span + (steps - 1) * axis.stride + 1) return true;
    for (int64_t step = 1; step < steps; ++step) {
      for (size_t i = 0; i < inner; ++i) offsets.push_back(offsets[i] + step * axis.stride);
    }
    std::sort(offsets.begin(), offsets.end());
    if (std::adjacent_find(offsets.begin(), offsets.end()) != offsets.end()) return true;
  }
  return false;
}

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
    if (axes[axis].stride == 0) return true;
    if (axes[axis].stride <= span) tangled = axis + 1;
    span += (axes[axis].extent - 1) * axes[axis].stride;
  }
  return tangled > 0 && repeats_an_offset({axes, axes + tangled});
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
