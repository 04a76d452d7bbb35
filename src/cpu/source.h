#pragma once

#include "cpu/tile_io.h"

namespace ndops::cpu {

/// How a plan's values become keys.
struct Source {
  Keying keying;
  Sign sign;      ///< What is left for the evaluator to apply.
  bool in_place;  ///< Whether the first fold can read the input itself.

  explicit Source(const Plan& plan) : sign(plan.result.sign) {
    keying.order = plan.order;
    const bool integer = plan.order.flip == 0 && plan.order.bias == 0;
    if (sign == Sign::abs && is_sign_magnitude(plan.dtype)) {
      keying = {.mask = sign_bit(plan.dtype) - 1};  // Magnitudes, NaN too, are their own keys.
      sign = Sign::keep;
    } else if (sign == Sign::abs && integer) {
      keying.kind = Keying::Kind::magnitude;
      sign = Sign::keep;
    } else if (!integer) {
      keying.kind = Keying::Kind::order;
    }
    in_place = sign == Sign::keep && plan.num_steps == 0 && !is_coded(plan, plan.dtype) &&
               plan.in[0].stride[plan.rank - 1] == 1;
  }
};

}  // namespace ndops::cpu
