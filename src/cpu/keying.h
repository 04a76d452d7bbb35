#pragma once

#include <utility>

#include "cpu/kernels.h"

namespace ndops::cpu {

/// Whether a fold can apply `sign` as it turns a plan's lanes into keys.
inline bool can_key(const Plan& plan, Sign sign) {
  return sign == Sign::keep || (sign != Sign::neg_abs && is_upright(plan.order, plan.dtype));
}

/// The result's sign action, as that left to the program and that which a fold applies.
inline std::pair<Sign, Sign> split_sign(const Plan& plan) {
  const Sign sign = plan.result.sign;
  return can_key(plan, sign) ? std::pair(Sign::keep, sign) : std::pair(sign, Sign::keep);
}

/// For a sign action that `can_key`.
inline Keying keying_for(const Plan& plan, Sign sign) {
  using Kind = Keying::Kind;
  const Order& order = plan.order;
  const bool flips = order.flip != 0;
  if (sign == Sign::neg) {
    // Negating inverts a flipped lane, and adds one as well in two's complement.
    return {.kind = Kind::inverted, .order = {order.flip, ~order.invert, order.bias - !flips}};
  }
  if (sign == Sign::abs) return {flips ? Kind::mask : Kind::magnitude, order.flip, order};
  if (!is_upright(order, plan.dtype)) return {.kind = Kind::inverted, .order = order};
  return {.kind = flips ? Kind::order : Kind::mask, .order = order};
}

}  // namespace ndops::cpu
