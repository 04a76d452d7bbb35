#pragma once

#include "core/element.h"

// Which lanes are zero, infinite or NaN, for host and device.
namespace ndops {

enum class Category : uint8_t { zero, infinite, nan, infinite_or_nan };

/// The bits of a lane that hold its magnitude. A hifloat8 rank is one only after Abs, but its zero
/// and its NaN are the same before.
constexpr uint64_t magnitude_mask(DType t) {
  return sign_bit(t) - 1 + (is_sign_magnitude(t) ? 0 : sign_bit(t));
}

/// Magnitudes above this one are NaN.
constexpr uint64_t largest_magnitude(DType t) {
  if (t == DType::hifloat8) return sign_bit(t) - 1;
  return magnitude_mask(t) - (t == DType::float8_e8m0 ? 1 : negative_nans(t));
}

/// The `count` magnitudes from `first` on, which make up a category in some dtype.
struct Magnitudes {
  uint64_t mask, first, count;

  constexpr Magnitudes(Category category, DType t) : mask(magnitude_mask(t)), first(0), count(0) {
    if (category == Category::zero) {
      count = t != DType::float8_e8m0;
      return;
    }
    const bool with_inf = category != Category::nan && has_infinity(t);
    first = largest_magnitude(t) + 1 - with_inf;
    const uint64_t nans = t == DType::float8_e8m0 ? 1 : negative_nans(t);
    count = with_inf + (category == Category::infinite ? 0 : nans);
  }

  constexpr bool contain(uint64_t lane) const { return (lane & mask) - first < count; }
};

}  // namespace ndops
