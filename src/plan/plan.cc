#include "plan/plan.h"

#include <algorithm>
#include <utility>

namespace ndops {
namespace {

template <class Visit>
void each_operand(Plan& plan, const Visit& visit) {
  visit(plan.out);
  for (int i = 0; i < plan.num_inputs; ++i) visit(plan.in[i]);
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
  });
  append_dense_axis(plan, 2);
  plan.dtype = plan.out_dtype = real_part(plan.dtype);
}

void drop_idle_axes(Plan& plan) {
  int rank = 0;
  bool reduces = false;
  for (int axis = 0; axis < plan.rank; ++axis) {
    if (plan.extent[axis] == 1) continue;
    if (plan.out.stride[axis] == 0) {
      bool moves = false;
      each_operand(plan, [&](Operand& x) { moves |= x.stride[axis] != 0; });
      if (!moves) continue;
      reduces = true;
    }
    move_axis(plan, rank++, axis);
  }
  plan.rank = rank;
  if (rank == 0) append_dense_axis(plan, 1);
  if (plan.kind == Plan::Kind::reduce && !reduces)
    plan.kind = plan.converts() ? Plan::Kind::convert : Plan::Kind::map;
}

const Operand& largest_input(const Plan& plan) {
  return *std::ranges::max_element(plan.in, plan.in + plan.num_inputs, {},
                                   [&](const Operand& x) { return plan.size(x); });
}

void follow(Plan& plan, const Operand& lead) {
  // An axis along which the lead stands still goes outermost.
  const auto pace = [&](int axis) { return static_cast<uint64_t>(lead.stride[axis]) - 1; };
  for (int axis = 0; axis < plan.rank; ++axis) {
    if (lead.stride[axis] < 0) {
      each_operand(plan, [&](Operand& x) {
        x.advance((plan.extent[axis] - 1) * x.stride[axis],
                  bits(&x == &plan.out ? plan.out_dtype : plan.dtype));
        x.stride[axis] = -x.stride[axis];
      });
    }
    for (int at = axis; at > 0 && pace(at - 1) < pace(at); --at) {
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

bool pair_nibbles(Plan& plan) {
  const int inner = plan.rank - 1;
  const auto each_packed = [&](const auto& visit) {
    each_operand(plan, [&](Operand& x) {
      if (&x != &plan.out || x.stride[inner] != 0) visit(x);
    });
  };
  bool paired = plan.extent[inner] % 2 == 0;
  each_packed([&](const Operand& x) {
    paired &= x.nibble == 0 && x.stride[inner] == 1;
    for (int axis = 0; axis < inner; ++axis) paired &= x.stride[axis] % 2 == 0;
  });
  if (!paired) return false;
  plan.extent[inner] /= 2;
  each_packed([&](Operand& x) {
    for (int axis = 0; axis < inner; ++axis) x.stride[axis] /= 2;
  });
  plan.dtype = DType::uint8;
  if (plan.out.stride[inner] != 0) plan.out_dtype = DType::uint8;
  return true;
}

void simplify(Plan& plan) {
  if (plan.kind == Plan::Kind::map && is_complex(plan.dtype) &&
      (bits(plan.dtype) > 64 || !plan.is_copy())) {
    split_complex(plan);
  }
  drop_idle_axes(plan);
  if (plan.rank > 1 || plan.out.stride[0] != 1) {
    follow(plan, plan.kind == Plan::Kind::reduce ? largest_input(plan) : plan.out);
    merge_axes(plan);
  }
  if (!plan.is_copy()) return;
  if (bits(plan.dtype) >= 8) {
    plan.dtype = plan.out_dtype = unsigned_of_width(plan.dtype);
  } else if (pair_nibbles(plan)) {
    drop_idle_axes(plan);
  }
}

}  // namespace ndops
