#pragma once

#include <cstddef>

#include "ndops/dtype.h"

namespace ndops::cpu {

/// Converts `n` dense elements of any alignment: Cast, or Abs from a complex dtype to a real one.
///
/// A float4 element is a lane here: one byte, with the code in its high nibble. Every other dtype,
/// hifloat8 included, is as stored. `to` is `from` itself or does not overlap it. With `stream`,
/// whole cache lines of `to` may bypass the cache; the caller fences.
struct Conversion {
  DType from, to;
  bool saturate;
  bool stream;
};
void convert(const Conversion& how, std::byte* to, const std::byte* from, size_t n);

}  // namespace ndops::cpu
