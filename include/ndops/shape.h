#pragma once

#include <optional>

#include "ndops/dims.h"

// Shape inference. An extent of -1 is unknown, and the shape {-2} has an unknown rank. Neg, Abs
// and Cast keep their input's shape.
namespace ndops {

inline constexpr int64_t kUnknownExtent = -1;
inline constexpr int64_t kUnknownRank = -2;

/// A list whose length is known before its values are; a length of -1 is unknown too.
struct UnknownList {
  int64_t length = -1;
};

NDOPS_API Dims maximum_shape(Ints x1, Ints x2);

NDOPS_API Dims reduce_max_shape(Ints x, std::optional<Ints> axes = {}, bool keep_dims = false,
                                bool noop_with_empty_axes = true);
NDOPS_API Dims reduce_max_shape(Ints x, UnknownList axes, bool keep_dims = false,
                                bool noop_with_empty_axes = true);

/// Without `offsets`, their values are unknown. Bounds are checked wherever they are known.
NDOPS_API Dims slice_shape(Ints x, std::optional<Ints> offsets, Ints size);
NDOPS_API Dims slice_shape(Ints x, UnknownList offsets, UnknownList size);

}  // namespace ndops
