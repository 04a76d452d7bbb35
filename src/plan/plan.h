#pragma once

#include <cstddef>
#include <cstdint>

#include "ndops/tensor.h"
#include "plan/program.h"

// What operators hand to a back end: a nest of loops over strided operands, and the program to run
// on each element. Every operator and every pass of a fused function lowers to this one form.
namespace ndops {

/// Blocks split two axes, and a complex number adds one.
inline constexpr int kMaxAxes = kMaxRank + 3;

struct Operand {
  std::byte* data;  ///< The byte that holds the first element.
  DType dtype;
  uint8_t nibble;            ///< 1 if the first element is the high half of that byte.
  bool on_host;              ///< False for GPU memory. A GPU plan's host operands have one element.
  int64_t stride[kMaxAxes];  ///< In elements.

  /// Moves the first element.
  void advance(int64_t elements) {
    const int64_t bit = elements * bits(dtype) + nibble * 4;
    data += bit >> 3;
    nibble = (bit >> 2) & 1;
  }
  /// Whether elements share their bytes, so that they must be unpacked into lanes.
  bool is_packed() const { return bits(dtype) == 4; }
};

struct Plan {
  /// The loops, outermost first. After `simplify` there is at least one, and none is empty.
  int rank = 0;
  int num_inputs = 0;
  int64_t extent[kMaxAxes];
  Operand out;
  Operand in[kMaxInputs];
  /// Set only if the program `finds_position`. Its strides count the elements that meet in one
  /// result, and it has no memory.
  Operand position;
  Program program;

  Plan() {}  // NOLINT(modernize-use-equals-default): see Dims.

  std::span<Operand> inputs() { return {in, static_cast<size_t>(num_inputs)}; }
  std::span<const Operand> inputs() const { return {in, static_cast<size_t>(num_inputs)}; }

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
  /// The bytes in a lane of the widest input or step.
  int widest_lane() const {
    int width = lane_bits(program.num_steps > 0 ? program.dtype : in[0].dtype);
    for (const Step& step : program.all_steps()) width = std::max(width, bits(step.from));
    return width / 8;
  }

  bool reduces() const { return program.reduction.has_value(); }
  /// The order whose highest key a reduction keeps.
  Order order() const { return order_of(*program.reduction, program.dtype); }
  /// Whether the result is the first input's bits, so that the dtype is only a width.
  bool is_copy() const { return !reduces() && program.num_steps == 0; }
};

/// Rewrites the loops into the fewest, in the order of memory, without changing the result.
///
/// It drops unit axes and reduced axes along which nothing changes, then reverses and sorts the
/// rest so that the *leading* operand's strides are not negative and fall from the outside in, then
/// merges neighbours. All of that suits a reduction only because it is an `Extremum`. Positions
/// rise along every loop, so one that counts them is never reversed.
///
/// A map is led by `out` and a reduction by its largest input; a reduction with no axis left to
/// reduce becomes a map, unless it finds positions: that keeps a reduced loop of one step. A copy
/// gets the unsigned dtype of its width, uint8 if its float4 elements pair up into bytes. A complex
/// Neg, or a copy of complex128, gets an axis of two real parts.
void simplify(Plan& plan);

/// Whether the inner loop takes the elements of a plan, all float4, in whole bytes.
bool can_pair_nibbles(const Plan& plan);
/// Makes the inputs of such a plan uint8, and `out` too unless the inner loop is reduced.
void pair_nibbles(Plan& plan);

}  // namespace ndops
