#pragma once

#include "cpu/kernels.h"
#include "plan/builder.h"

// Between a reduction's lanes and the keys that folds compare.
namespace ndops::cpu {

/// Whether a fold can apply `sign` as it turns a plan's lanes into keys.
inline bool can_key(const Plan& plan, Sign sign) {
  return sign == Sign::keep ||
         (sign != Sign::neg_abs && plan.program.reduction == Extremum::maximum);
}

/// Moves the result's sign action into a step, if a fold cannot apply it.
inline void leave_a_keyable_sign(Plan& plan) {
  if (can_key(plan, plan.program.result.sign)) return;
  Builder(plan.program).apply_result_sign();
}

/// For a sign action that `can_key`.
inline Keying keying_for(const Plan& plan, Sign sign) {
  using Kind = Keying::Kind;
  const Order order = plan.order();
  const bool flips = order.flip != 0;
  if (sign == Sign::neg) {
    // Negating inverts a flipped lane, and adds one as well in two's complement.
    return {.kind = Kind::inverted, .order = {order.flip, ~order.invert, order.bias - !flips}};
  }
  if (sign == Sign::abs) return {flips ? Kind::mask : Kind::magnitude, order.flip, order};
  if (plan.program.reduction == Extremum::minimum) return {.kind = Kind::inverted, .order = order};
  return {.kind = flips ? Kind::order : Kind::mask, .order = order};
}

/// Writes the elements that `keys` stand for, float4 as lanes. It may overwrite `keys`.
inline void keys_to_elements(const Plan& plan, const Run& out, std::byte* keys) {
  const DType dtype = plan.out.dtype;
  if (dtype != DType::hifloat8) return keys_to_lanes(out, keys, lane_bytes(dtype), plan.order());
  keys_to_lanes({keys, out.bytes}, keys, 1, plan.order());
  const Step unrank = {Opcode::unrank, dtype, dtype};
  const Input ranks = {keys};
  lane_kernel(unrank)(unrank, out, ranks, ranks, ranks);
}

}  // namespace ndops::cpu
