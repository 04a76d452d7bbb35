#pragma once

#include <optional>
#include <utility>

#include "ndops/tensor.h"

// The operators; docs/operators.md has their rules. Each allocates a row-major result on the
// inputs' device, or writes to `out`, which may have any layout and may overlap an input.
namespace ndops {

/// A list of axes that may be omitted, as `kAllAxes`. `{}` is the empty list.
class Axes : public std::optional<Ints> {
 public:
  constexpr Axes() : optional(Ints()) {}
  constexpr Axes(std::nullopt_t) {}
  constexpr Axes(std::initializer_list<int64_t> list) : optional(Ints(list)) {}
  template <std::convertible_to<Ints> List>
  constexpr Axes(const List& list) : optional(Ints(list)) {}
};
inline constexpr Axes kAllAxes = std::nullopt;

/// Rows and columns of a block, over the last two axes.
struct Block {
  int64_t rows, columns;
};

/// One of `clip`'s bounds: a borrowed view, or `std::nullopt` for none.
struct Bound {
  constexpr Bound(std::nullopt_t) {}
  constexpr Bound(const View& view) : view(&view) {}
  const View* view = nullptr;
};

// Arithmetic.

NDOPS_API Tensor neg(const View& x);
NDOPS_API void neg(const View& x, const View& out);
NDOPS_API Tensor abs(const View& x);
NDOPS_API void abs(const View& x, const View& out);
NDOPS_API Tensor add(const View& x1, const View& x2);
NDOPS_API void add(const View& x1, const View& x2, const View& out);
NDOPS_API Tensor subtract(const View& x1, const View& x2);
NDOPS_API void subtract(const View& x1, const View& x2, const View& out);
NDOPS_API Tensor multiply(const View& x1, const View& x2);
NDOPS_API void multiply(const View& x1, const View& x2, const View& out);
NDOPS_API Tensor divide(const View& x1, const View& x2);
NDOPS_API void divide(const View& x1, const View& x2, const View& out);
NDOPS_API Tensor sqrt(const View& x);
NDOPS_API void sqrt(const View& x, const View& out);
NDOPS_API Tensor sign(const View& x);
NDOPS_API void sign(const View& x, const View& out);
NDOPS_API Tensor round(const View& x);
NDOPS_API void round(const View& x, const View& out);
NDOPS_API Tensor floor(const View& x);
NDOPS_API void floor(const View& x, const View& out);
NDOPS_API Tensor ceil(const View& x);
NDOPS_API void ceil(const View& x, const View& out);
NDOPS_API Tensor trunc(const View& x);
NDOPS_API void trunc(const View& x, const View& out);

// Comparisons and logic.

NDOPS_API Tensor equal(const View& x1, const View& x2);
NDOPS_API void equal(const View& x1, const View& x2, const View& out);
NDOPS_API Tensor not_equal(const View& x1, const View& x2);
NDOPS_API void not_equal(const View& x1, const View& x2, const View& out);
NDOPS_API Tensor less(const View& x1, const View& x2);
NDOPS_API void less(const View& x1, const View& x2, const View& out);
NDOPS_API Tensor less_equal(const View& x1, const View& x2);
NDOPS_API void less_equal(const View& x1, const View& x2, const View& out);
NDOPS_API Tensor greater(const View& x1, const View& x2);
NDOPS_API void greater(const View& x1, const View& x2, const View& out);
NDOPS_API Tensor greater_equal(const View& x1, const View& x2);
NDOPS_API void greater_equal(const View& x1, const View& x2, const View& out);
NDOPS_API Tensor isnan(const View& x);
NDOPS_API void isnan(const View& x, const View& out);
NDOPS_API Tensor isinf(const View& x);
NDOPS_API void isinf(const View& x, const View& out);
NDOPS_API Tensor isfinite(const View& x);
NDOPS_API void isfinite(const View& x, const View& out);
NDOPS_API Tensor logical_and(const View& x1, const View& x2);
NDOPS_API void logical_and(const View& x1, const View& x2, const View& out);
NDOPS_API Tensor logical_or(const View& x1, const View& x2);
NDOPS_API void logical_or(const View& x1, const View& x2, const View& out);
NDOPS_API Tensor logical_not(const View& x);
NDOPS_API void logical_not(const View& x, const View& out);
NDOPS_API Tensor bitwise_and(const View& x1, const View& x2);
NDOPS_API void bitwise_and(const View& x1, const View& x2, const View& out);
NDOPS_API Tensor bitwise_or(const View& x1, const View& x2);
NDOPS_API void bitwise_or(const View& x1, const View& x2, const View& out);
NDOPS_API Tensor bitwise_invert(const View& x);
NDOPS_API void bitwise_invert(const View& x, const View& out);
NDOPS_API Tensor where(const View& condition, const View& x1, const View& x2);
NDOPS_API void where(const View& condition, const View& x1, const View& x2, const View& out);

// Order.

NDOPS_API Tensor maximum(const View& x1, const View& x2);
NDOPS_API void maximum(const View& x1, const View& x2, const View& out);
NDOPS_API Tensor minimum(const View& x1, const View& x2);
NDOPS_API void minimum(const View& x1, const View& x2, const View& out);
NDOPS_API Tensor clip(const View& x, Bound min, Bound max = std::nullopt);
NDOPS_API void clip(const View& x, Bound min, Bound max, const View& out);

// Reductions.

NDOPS_API Tensor reduce_max(const View& x, Axes axes = kAllAxes, bool keep_dims = false,
                            bool noop_with_empty_axes = true);
NDOPS_API void reduce_max(const View& x, Axes axes, bool keep_dims, bool noop_with_empty_axes,
                          const View& out);
NDOPS_API Tensor reduce_min(const View& x, Axes axes = kAllAxes, bool keep_dims = false,
                            bool noop_with_empty_axes = true);
NDOPS_API void reduce_min(const View& x, Axes axes, bool keep_dims, bool noop_with_empty_axes,
                          const View& out);
/// `auto [low, high] = minmax(x);`
NDOPS_API std::pair<Tensor, Tensor> minmax(const View& x, Axes axes = kAllAxes,
                                           bool keep_dims = false);
NDOPS_API void minmax(const View& x, Axes axes, bool keep_dims, const View& low, const View& high);

/// With no axis, elements count in row-major order.
NDOPS_API Tensor argmax(const View& x, std::optional<int64_t> axis = {}, bool keep_dims = false);
NDOPS_API void argmax(const View& x, std::optional<int64_t> axis, bool keep_dims, const View& out);
NDOPS_API Tensor argmin(const View& x, std::optional<int64_t> axis = {}, bool keep_dims = false);
NDOPS_API void argmin(const View& x, std::optional<int64_t> axis, bool keep_dims, const View& out);

NDOPS_API Tensor absmax(const View& x, Axes axes = kAllAxes, bool keep_dims = false);
NDOPS_API void absmax(const View& x, Axes axes, bool keep_dims, const View& out);
/// `absmax(x, Block{128, 128})`. These are templates so that a braced list always means axes.
template <std::same_as<Block> B>
NDOPS_API Tensor absmax(const View& x, B block);
template <std::same_as<Block> B>
NDOPS_API void absmax(const View& x, B block, const View& out);

// Copies.

NDOPS_API Tensor slice(const View& x, Ints offsets, Ints size);
NDOPS_API void slice(const View& x, Ints offsets, Ints size, const View& out);

/// Python's `begin[i]:end[i]:strides[i]` on each of `axes`, which by default are the first ones.
NDOPS_API Tensor strided_slice(const View& x, Ints begin, Ints end, Axes axes = kAllAxes,
                               Axes strides = std::nullopt);
NDOPS_API void strided_slice(const View& x, Ints begin, Ints end, Axes axes, Axes strides,
                             const View& out);

/// Axis `i` of the result is `axes[i]` of `x`. By default their order is reversed.
NDOPS_API Tensor transpose(const View& x, Axes axes = kAllAxes);
NDOPS_API void transpose(const View& x, Axes axes, const View& out);

NDOPS_API Tensor cast(const View& x, DType dtype, bool saturate = false);
NDOPS_API void cast(const View& x, const View& out, bool saturate = false);

/// Copies elements between any layouts and devices. Manifests do not restrict it.
NDOPS_API Tensor copy(const View& x, Device device);
NDOPS_API void copy(const View& x, const View& out);

}  // namespace ndops
