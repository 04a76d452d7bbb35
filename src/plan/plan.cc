#include "plan/plan.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "plan/builder.h"

namespace ndops {
namespace {

template <class AnyPlan, class Visit>
void each_operand(AnyPlan& plan, const Visit& visit) {
  visit(plan.out);
  for (int i = 0; i < plan.num_inputs; ++i) visit(plan.in[i]);
  if (plan.program.finds_position) visit(plan.position);
}

void move_axis(Plan& plan, int to, int from) {
  if (to == from) return;
  plan.extent[to] = plan.extent[from];
  each_operand(plan, [&](Operand& x) { x.stride[to] = x.stride[from]; });
}

void append_dense_axis(Plan& plan, int64_t extent) {
  each_operand(plan, [&](Operand& x) { x.stride[plan.rank] = 1; });
  plan.extent[plan.rank++] = extent;
}

void split_complex(Plan& plan) {
  each_operand(plan, [&](Operand& x) {
    for (int axis = 0; axis < plan.rank; ++axis) {
      x.stride[axis] = plan.extent[axis] == 1 ? 0 : 2 * x.stride[axis];
    }
    x.dtype = real_part(x.dtype);
  });
  append_dense_axis(plan, 2);
  Step& sign = plan.program.steps[0];  // Unused in a copy.
  sign.from = sign.to = plan.program.dtype = plan.out.dtype;
}

void drop_idle_axes(Plan& plan) {
  int rank = 0;
  bool reduces = false;
  for (int axis = 0; axis < plan.rank; ++axis) {
    if (plan.extent[axis] == 1) continue;
    if (plan.out.stride[axis] == 0) {
      bool moves = false;
      for (const Operand& x : plan.inputs()) moves |= x.stride[axis] != 0;
      if (!moves) continue;
      reduces = true;
    }
    move_axis(plan, rank++, axis);
  }
  plan.rank = rank;
  if (rank == 0) append_dense_axis(plan, 1);
  if (!plan.reduces() || reduces) return;
  if (!plan.program.finds_position) return Builder(plan.program).store_instead();
  append_dense_axis(plan, 1);
  plan.out.stride[plan.rank - 1] = 0;
}

const Operand& largest_input(const Plan& plan) {
  return *std::ranges::max_element(plan.in, plan.in + plan.num_inputs, {},
                                   [&](const Operand& x) { return plan.size(x); });
}

void sort_axes(Plan& plan, const Operand& lead) {
  // A stride of 0 wraps to the largest key, so an axis that the lead broadcasts goes outermost.
  const auto key = [&](int axis) { return static_cast<uint64_t>(std::abs(lead.stride[axis])) - 1; };
  for (int axis = 0; axis < plan.rank; ++axis) {
    if (lead.stride[axis] < 0 && !(plan.program.finds_position && plan.out.stride[axis] == 0)) {
      each_operand(plan, [&](Operand& x) {
        x.advance((plan.extent[axis] - 1) * x.stride[axis]);
        x.stride[axis] = -x.stride[axis];
      });
    }
    for (int at = axis; at > 0 && key(at - 1) < key(at); --at) {
      std::swap(plan.extent[at - 1], plan.extent[at]);
      each_operand(plan, [&](Operand& x) { std::swap(x.stride[at - 1], x.stride[at]); });
    }
  }
}

void merge_axes(Plan& plan) {
  int last = 0;
  for (int axis = 1; axis < plan.rank; ++axis) {
    bool joins = true;
    each_operand(
        plan, [&](Operand& x) { joins &= x.stride[last] == x.stride[axis] * plan.extent[axis]; });
    if (joins) {
      plan.extent[axis] *= plan.extent[last];
    } else {
      ++last;
    }
    move_axis(plan, last, axis);
  }
  plan.rank = last + 1;
}

}  // namespace

bool can_pair_nibbles(const Plan& plan) {
  const int inner = plan.rank - 1;
  bool pairs = plan.extent[inner] % 2 == 0;
  each_operand(plan, [&](const Operand& x) {
    if (&x == &plan.out && x.stride[inner] == 0) return;
    pairs &= x.nibble == 0 && x.stride[inner] == 1;
    for (int axis = 0; axis < inner; ++axis) pairs &= x.stride[axis] % 2 == 0;
  });
  return pairs;
}

void pair_nibbles(Plan& plan) {
  const int inner = plan.rank - 1;
  plan.extent[inner] /= 2;
  each_operand(plan, [&](Operand& x) {
    if (x.stride[inner] == 0) return;
    for (int axis = 0; axis < inner; ++axis) x.stride[axis] /= 2;
    x.dtype = DType::uint8;
  });
}

void simplify(Plan& plan) {
  if (is_complex(plan.out.dtype) && plan.program.on_lanes() &&
      (bits(plan.out.dtype) > 64 || !plan.is_copy())) {
    split_complex(plan);
  }
  drop_idle_axes(plan);
  if (plan.rank > 1 || plan.out.stride[0] != 1) {
    sort_axes(plan, plan.reduces() ? largest_input(plan) : plan.out);
    merge_axes(plan);
  }
  if (!plan.is_copy()) return;
  if (!plan.out.is_packed()) {
    plan.in[0].dtype = plan.out.dtype = unsigned_of_width(plan.out.dtype);
  } else if (can_pair_nibbles(plan)) {
    pair_nibbles(plan);
    drop_idle_axes(plan);
  }
}

}  // namespace ndops
