#pragma once

#include <cstddef>
#include <cstdint>

#include "core/element.h"
#include "ndops/tensor.h"

// What operators hand to a back end: a nest of loops over strided operands, and the little program
// to run on each element. Every operator and every fused chain lowers to this one form.
namespace ndops {

/// Blocks split two axes, and a complex number adds one.
inline constexpr int kMaxAxes = kMaxRank + 3;
inline constexpr int kMaxInputs = 16;
inline constexpr int kMaxSteps = 32;

/// A value with a sign action applied on use. Values count the inputs, then the steps.
/// A dtype that `has_no_sign` never gets a `Sign` that `takes_magnitude`.
struct Ref {
  uint8_t value = 0;
  Sign sign = Sign::keep;
};

/// `order.winner(a, b)`.
struct Step {
  Order order;
  Ref a, b;
};

struct Operand {
  std::byte* data;           ///< The byte that holds the first element.
  uint8_t nibble;            ///< 1 if the first element is the high half of that byte.
  bool on_host;              ///< False for GPU memory. A GPU plan's host operands have one element.
  int64_t stride[kMaxAxes];  ///< In elements.

  /// Moves the first element by `elements` of `width` bits.
  void advance(int64_t elements, int width) {
    const int64_t bit = elements * width + nibble * 4;
    data += bit >> 3;
    nibble = (bit >> 2) & 1;
  }
};

struct Plan {
  enum class Kind : uint8_t {
    map,      ///< out = result. Both dtypes have the same width, and neither is complex.
    reduce,   ///< out = the winner by `order` of `result` over the axes where out's stride is 0.
    convert,  ///< out = Cast(in[0]), or Abs(in[0]) from a complex dtype to a real one.
  };

  Kind kind;
  DType dtype;      ///< Of every input.
  DType out_dtype;  ///< `reduce`: as `dtype`, or its unsigned twin (`order` says so too).
                    ///< On the CPU it may be the part of a complex `dtype`, to reduce moduli.
  bool saturate = false;
  Order order;  ///< For `reduce`. It may `invert` only if it neither flips nor has a bias.

  /// The loops, outermost first. After `simplify` there is at least one, and none is empty.
  int rank = 0;
  int64_t extent[kMaxAxes];

  int num_inputs = 0;
  int num_steps = 0;
  Ref result;
  Operand out;
  Operand in[kMaxInputs];
  Step steps[kMaxSteps];

  Plan(Kind kind, DType dtype, DType out_dtype) : kind(kind), dtype(dtype), out_dtype(out_dtype) {}

  /// Returns the step's value. It copies word by word, as a wider load of what was just stored
  /// would stall.
  uint8_t add_step(const Order& by, Ref a, Ref b) {
    Step& step = steps[num_steps];
    step.order = {by.flip, by.invert, by.bias};
    step.a = a;
    step.b = b;
    return num_inputs + num_steps++;
  }

  /// The number of iterations.
  int64_t size() const {
    int64_t n = 1;
    for (int axis = 0; axis < rank; ++axis) n *= extent[axis];
    return n;
  }
  /// The elements of an operand, counting a broadcast one once.
  int64_t size(const Operand& x) const {
    int64_t n = 1;
    for (int axis = 0; axis < rank; ++axis) n *= x.stride[axis] != 0 ? extent[axis] : 1;
    return n;
  }
  /// Whether the program is a Cast or a modulus of the first input.
  bool converts() const {
    return kind == Kind::convert || (kind == Kind::reduce && is_complex(dtype));
  }
  /// Whether the result is the first input's bits, so that the dtype is only a width.
  bool is_copy() const { return kind == Kind::map && num_steps == 0 && result.sign == Sign::keep; }
};

/// Rewrites the loops into the fewest, in the order of memory, without changing the result.
///
/// It drops unit axes and reduced axes along which nothing changes, then turns and sorts the rest
/// so that the *leading* operand's strides are not negative and fall from the outside in, then
/// merges neighbours. A map is led by `out` and a reduction by its largest input; a reduction with
/// no axis left to reduce becomes a map. A copy gets the unsigned dtype of its width, uint8
/// if its float4 elements pair up into bytes. Any other complex map gets an axis of two parts.
void simplify(Plan& plan);

/// Makes the inputs of a float4 plan uint8, and `out` too unless the inner loop is reduced, if that
/// loop takes their elements in whole bytes.
bool pair_nibbles(Plan& plan);

}  // namespace ndops
