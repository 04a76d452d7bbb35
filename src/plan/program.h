#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>

#include "core/category.h"

// The typed steps that a plan runs on each element.
namespace ndops {

inline constexpr int kMaxInputs = 16;
inline constexpr int kMaxSteps = 128;
/// The most results of steps that may wait for their readers at one time.
inline constexpr int kMaxBuffers = 16;

enum class Opcode : uint8_t {
  sign,     ///< The operand's `Sign`, and nothing more.
  maximum,  ///< On lanes, as is the next.
  minimum,
  rank,            ///< From a hifloat8 code to its lane.
  unrank,          ///< And back.
  decode,          ///< The first half of a cast, into a hub; a complex dtype goes part by part.
  encode,          ///< The second half, out of a hub.
  zero_imaginary,  ///< From a real number to a complex one.
  modulus,         ///< And back, by Abs.
  // Arithmetic, rounded once. It takes floats of 16 bits or more, and the first four take integers.
  add,
  subtract,
  multiply,
  signum,
  divide,
  sqrt,
  round,
  floor,
  ceil,
  trunc,
  bitwise_and,
  bitwise_or,
  bitwise_not,
  // Predicates, from lanes to bool. Each part of a complex number gives a byte.
  equal,
  less,
  less_equal,
  is_zero,  ///< This and the next three are in the order of `Category`.
  is_inf,
  is_nan,
  is_inf_or_nan,
  select,  ///< The first operand where the third, a bool, is true; else the second.
};
inline constexpr int kNumOpcodes = static_cast<int>(Opcode::select) + 1;

constexpr bool is_conversion(Opcode op) { return op >= Opcode::decode && op <= Opcode::modulus; }
constexpr bool is_arithmetic(Opcode op) { return op >= Opcode::add && op <= Opcode::bitwise_not; }
/// Whether the exact result of an arithmetic opcode can need more digits than its operands have.
constexpr bool rounds(Opcode op) {
  return op >= Opcode::add && op <= Opcode::sqrt && op != Opcode::signum;
}
constexpr bool is_comparison(Opcode op) { return op >= Opcode::equal && op <= Opcode::less_equal; }
constexpr Category category_of(Opcode test) { return Category(int(test) - int(Opcode::is_zero)); }

/// What fast paths may assume about an opcode. The tests check each claim against the kernels.
struct Traits {
  int operands = 1;
  bool commutative, idempotent;
  bool on_lanes;  ///< A sign action or an extremum, or the ranking that those need.
};

constexpr Traits traits_of(Opcode op) {
  switch (op) {
    case Opcode::sign:
    case Opcode::rank:
    case Opcode::unrank:
      return {.on_lanes = true};
    case Opcode::maximum:
    case Opcode::minimum:
      return {.operands = 2, .commutative = true, .idempotent = true, .on_lanes = true};
    case Opcode::bitwise_and:
    case Opcode::bitwise_or:
      return {.operands = 2, .commutative = true, .idempotent = true};
    case Opcode::add:
    case Opcode::multiply:
    case Opcode::equal:
      return {.operands = 2, .commutative = true};
    case Opcode::subtract:
    case Opcode::divide:
    case Opcode::less:
    case Opcode::less_equal:
      return {.operands = 2};
    case Opcode::select:
      return {.operands = 3};
    default:
      return {};
  }
}

/// The only way from a step to the kernels that swap operands or repeat elements.
constexpr std::optional<Extremum> as_extremum(Opcode op) {
  if (op == Opcode::maximum) return Extremum::maximum;
  return op == Opcode::minimum ? std::optional(Extremum::minimum) : std::nullopt;
}

static_assert([] {
  for (int i = 0; i < kNumOpcodes; ++i) {
    const Traits traits = traits_of(Opcode(i));
    if (as_extremum(Opcode(i)) && !(traits.commutative && traits.idempotent && traits.on_lanes)) {
      return false;
    }
  }
  return true;
}());

/// An input or a step's result, with a sign action to apply on use. Only `sign`, the extrema and
/// reductions to an extremum take one.
struct Ref {
  uint8_t value;  ///< The number of an input, or `kMaxInputs` plus that of a step.
  Sign sign;

  constexpr bool is_input() const { return value < kMaxInputs; }
  constexpr int step() const { return value - kMaxInputs; }
  friend bool operator==(Ref, Ref) = default;
};

struct Step {
  Opcode op;
  DType from, to;  ///< Of the operands, and of the result.
  DType target;    ///< For either half of a cast: where the whole cast goes.
  bool saturate;
  bool negated;    ///< For a predicate: it gives the opposite.
  uint8_t buffer;  ///< Where the result waits, unless it is the last; never where an operand does.
  Ref a, b, c;     ///< The first stands in for any that the opcode lacks.

  friend bool operator==(const Step&, const Step&) = default;
};

/// Steps in order. If there are any, the last gives `result`.
struct Program {
  int num_steps = 0;
  int num_buffers = 0;
  /// If set, `out` gets this extremum of `result` over the loops where its stride is 0. The result
  /// is then lanes, so ranks for hifloat8, and the reduction applies its sign.
  std::optional<Extremum> reduction;
  /// With `reduction`: `out` gets the lowest `Plan::position` at which the extremum lies. Zeros of
  /// either sign are then equal, as are all NaNs.
  bool finds_position = false;
  DType dtype = {};  ///< Of `result`.
  Ref result = {};
  Step steps[kMaxSteps];

  Program() {}  // NOLINT(modernize-use-equals-default): see Dims.
  Program(const Program& other) { *this = other; }
  /// Copies only the steps in use.
  Program& operator=(const Program& other) {
    if (this == &other) return *this;
    std::copy_n(other.steps, other.num_steps, steps);
    num_steps = other.num_steps;
    num_buffers = other.num_buffers;
    reduction = other.reduction;
    finds_position = other.finds_position;
    dtype = other.dtype;
    result = other.result;
    return *this;
  }

  std::span<const Step> all_steps() const { return {steps, static_cast<size_t>(num_steps)}; }
  bool on_lanes() const {
    bool all = true;
    for (const Step& step : all_steps()) all &= traits_of(step.op).on_lanes;
    return all;
  }
};

}  // namespace ndops
