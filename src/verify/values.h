#pragma once

#include <cstdint>
#include <limits>

#include "ndops/dtype.h"

// What the codes of each real dtype mean, written for clarity alone. Nothing in this folder shares
// code with the kernels, the planner or the shape rules.
namespace ndops::verify {

/// An element's bits, or those of one part of a complex element.
using Code = uint64_t;
/// Holds every value of every real dtype exactly.
using Value = long double;
static_assert(std::numeric_limits<Value>::digits >= 64);
inline constexpr Value kInf = std::numeric_limits<Value>::infinity();
inline constexpr Value kNan = std::numeric_limits<Value>::quiet_NaN();

/// Every bit of a real dtype's code.
constexpr Code code_mask(DType dtype) { return ~Code{0} >> (64 - bits(dtype)); }

Value value_of(DType dtype, Code code);

/// The code that Cast gives a float of this value.
Code code_of(DType dtype, Value value, bool saturate = false);

/// The codes of a real dtype's least and greatest values, which are infinite where it has such.
Code lowest_code(DType dtype);
Code highest_code(DType dtype);

/// The code of a whole number modulo 2^bits.
Code wrapped(DType dtype, Value value);

/// The order of Maximum: by value, with -0 below +0 and NaN on top.
bool is_below(Value a, Value b);

}  // namespace ndops::verify
