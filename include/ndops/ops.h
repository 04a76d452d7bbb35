#pragma once

#include <optional>

#include "ndops/tensor.h"

// The operators; docs/operators.md has their rules. Each allocates a row-major result on the
// inputs' device, or writes to `out`, which may have any layout and may overlap an input.
namespace ndops {

/// The axes to reduce. `kAllAxes` is every axis; `{}` is the empty list.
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

NDOPS_API Tensor neg(const View& x);
NDOPS_API void neg(const View& x, const View& out);

NDOPS_API Tensor abs(const View& x);
NDOPS_API void abs(const View& x, const View& out);

NDOPS_API Tensor maximum(const View& x1, const View& x2);
NDOPS_API void maximum(const View& x1, const View& x2, const View& out);

NDOPS_API Tensor minimum(const View& x1, const View& x2);
NDOPS_API void minimum(const View& x1, const View& x2, const View& out);

NDOPS_API Tensor add(const View& x1, const View& x2);
NDOPS_API void add(const View& x1, const View& x2, const View& out);

NDOPS_API Tensor reduce_max(const View& x, Axes axes = kAllAxes, bool keep_dims = false,
                            bool noop_with_empty_axes = true);
NDOPS_API void reduce_max(const View& x, Axes axes, bool keep_dims, bool noop_with_empty_axes,
                          const View& out);

NDOPS_API Tensor slice(const View& x, Ints offsets, Ints size);
NDOPS_API void slice(const View& x, Ints offsets, Ints size, const View& out);

NDOPS_API Tensor absmax(const View& x, Axes axes = kAllAxes, bool keep_dims = false);
NDOPS_API void absmax(const View& x, Axes axes, bool keep_dims, const View& out);
/// `absmax(x, Block{128, 128})`. These are templates so that a braced list always means axes.
template <std::same_as<Block> B>
NDOPS_API Tensor absmax(const View& x, B block);
template <std::same_as<Block> B>
NDOPS_API void absmax(const View& x, B block, const View& out);

NDOPS_API Tensor cast(const View& x, DType dtype, bool saturate = false);
NDOPS_API void cast(const View& x, const View& out, bool saturate = false);

/// Copies elements between any layouts and devices. Manifests do not restrict it.
NDOPS_API Tensor copy(const View& x, Device device);
NDOPS_API void copy(const View& x, const View& out);

}  // namespace ndops
