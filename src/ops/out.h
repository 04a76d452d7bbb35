#pragma once

#include "core/layout.h"

// The checks on an `out`.
namespace ndops {

inline void check_out(std::string_view function, const View& out, DType dtype, const Dims& shape) {
  if (out.dtype != dtype) {
    fail(Error::Kind::dtype, "{}: out has dtype {}; expected {}", function, name(out.dtype),
         name(dtype));
  }
  if (out.shape != shape) {
    fail(Error::Kind::value, "{}: out has shape {}; expected {}", function, to_string(out.shape),
         to_string(shape));
  }
  if (out.read_only) fail(Error::Kind::value, "{}: out is read-only", function);
}

/// The bytes that a call may write, or none.
inline View::Reach checked_writes(std::string_view function, const View& out) {
  const View::Reach writes = checked_reach(out, function, "out");
  if (writes.begin != writes.end && (out.rank() != 1 || out.strides[0] == 0) &&
      overlaps_itself(out)) {
    fail(Error::Kind::value, "{}: out overlaps itself, with shape {} and strides {}", function,
         to_string(out.shape), to_string(out.strides));
  }
  return writes;
}

/// Whether the bytes that `x` spans, which are `reads`, meet those that `out` spans.
inline bool may_overlap(const View& x, View::Reach reads, const View& out, View::Reach writes) {
  const auto gap = reinterpret_cast<intptr_t>(x.data) - reinterpret_cast<intptr_t>(out.data);
  return reads.begin + gap < writes.end && writes.begin < reads.end + gap;
}

}  // namespace ndops
