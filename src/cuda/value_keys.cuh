#pragma once

#include <limits>

#include "core/category.h"

namespace ndops::cuda {

/// Keys that are equal where values are, for lanes in the low end of a word. They are `Order`'s,
/// with one key for both zeros and the highest for every NaN.
template <class Key>
class ValueKeys {
  using Word = std::make_unsigned_t<Key>;

 public:
  __device__ ValueKeys(Extremum which, DType dtype)
      : up_(8 * sizeof(Key) - lane_bits(dtype)),
        order_(order_of(which, dtype).shifted(up_)),
        nans_(Category::nan, dtype),
        mask_(magnitude_mask(dtype)) {}

  __device__ bool is_nan(Word lane) const { return nans_.contain(lane); }
  __device__ Key operator()(Word lane) const {
    const Key key = order_.key(static_cast<Key>((lane & mask_) == 0 ? 0 : lane << up_));
    return is_nan(lane) ? std::numeric_limits<Key>::max() : key;
  }

 private:
  int up_;
  Order order_;
  Magnitudes nans_;
  Word mask_;
};

}  // namespace ndops::cuda
