#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "core/element.h"
#include "plan/plan.h"

// A plan as kernels see it. A kernel works on *indices*, which count the plan's iterations in an
// order of the kernel's choice; a `Job` says where each operand keeps the element of each index.
// It is a launch parameter, and its size adds to the cost of every call.
namespace ndops::cuda {

/// The bound on a job's indices and offsets, which are 32-bit. Larger plans run in pieces.
inline constexpr int64_t kMaxIndex = int64_t{1} << 30;

/// Division of numbers below 2^31 by a multiplication (Granlund and Montgomery, 1994).
struct Divisor {
  uint32_t value, magic, shift;

  Divisor() = default;
  explicit Divisor(uint32_t value) : value(value), shift(std::bit_width(value - 1)) {
    magic = (((uint64_t{1} << shift) - value) << 32) / value + 1;
  }
  NDOPS_HOST_DEVICE uint32_t quotient(uint32_t n) const {
    return (static_cast<uint32_t>(uint64_t{n} * magic >> 32) + n) >> shift;
  }
};

struct alignas(16) Axis {
  Divisor extent;
  int32_t stride;
};

/// One operand. Offsets count elements from `data`; for float4 they count nibbles.
struct Access {
  enum class Kind : uint8_t {
    constant,  ///< Every element is `value`.
    flat,      ///< The offset is the index.
    strided,   ///< The offset comes from `rank` of the job's axes, innermost first.
  };

  union {
    std::byte* data;
    uint64_t value;
  };
  int32_t last_window;  ///< The last offset at which 16 bytes can be read as whole aligned words.
  uint8_t nibble;
  Kind kind;
  uint8_t first_axis, rank;
};

/// An `Order` repeated in every lane of a word. Its keys compare as *unsigned* integers, which
/// makes zero the identity of a reduction.
struct PackedOrder {
  uint64_t flip, invert, bias;

  friend bool operator==(const PackedOrder&, const PackedOrder&) = default;
};

/// What a kernel may take for granted about a job. Each guarantee saves it registers.
struct Form {
  bool unary;  ///< The program has no steps.
  bool dense;  ///< No input is strided, and the program is unary or a chain.
};

struct Job {
  static constexpr int kAxes = 40;
  static constexpr int kOrders = 4;  ///< Two extrema, of integers with and without a sign.

  /// An extremum. Here values count the inputs, and then the steps, with no gap.
  struct Step {
    Ref a, b;
    uint8_t order;
  };

  uint32_t size;  ///< The number of indices.
  Form form;
  bool sign_magnitude;
  bool ranked;  ///< The elements are hifloat8 codes, and their lanes are ranks.
  bool chain;   ///< Each `b` is an input, and each `a` but the first is the previous step.
  bool merge;   ///< `out` holds the winners of an earlier piece of this reduction.
  uint8_t num_inputs, num_steps;
  Ref result;
  Access out;  ///< A reduction indexes it by the kept axes alone.
  Access in[kMaxInputs];
  PackedOrder orders[kOrders];  ///< A reduction's own is the first.
  Axis axes[kAxes];
  Step steps[kMaxSteps];
};

/// Whether the packed kernels can run a plan: all its steps are on lanes of one real width.
inline bool is_packable(const Plan& plan) { return plan.program.on_lanes(); }

/// Describes the operands of `plan`, with its axes nested as in `order`, outermost first, and its
/// program if that `is_packable`. A complex element counts as its two parts. Returns false if the
/// operands have more than `Job::kAxes` between them.
bool describe(const Plan& plan, std::span<const int> order, Job& job);

}  // namespace ndops::cuda
