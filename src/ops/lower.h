#pragma once

#include "cpu/run.h"
#include "cuda/backend.h"
#include "plan/plan.h"

// From views to a running plan.
namespace ndops {

inline void set_loops(Plan& plan, const Dims& shape) {
  plan.rank = shape.size();
  for (int axis = 0; axis < plan.rank; ++axis) plan.extent[axis] = shape[axis];
}

/// Points `operand` at the first element of `view`, leaving its strides unset.
inline void point(Operand& operand, const View& view) {
  operand.data = static_cast<std::byte*>(view.data);
  operand.nibble = 0;
  operand.on_host = !view.device.is_cuda();
  operand.advance(view.offset, bits(view.dtype));
}

/// Binds `view`, broadcast to the plan's loops.
inline Operand& bind(const Plan& plan, Operand& operand, const View& view) {
  point(operand, view);
  const int missing = plan.rank - view.rank();
  for (int axis = 0; axis < plan.rank; ++axis) {
    const int own = axis - missing;
    operand.stride[axis] = own < 0 || view.shape[own] == 1 ? 0 : view.strides[own];
  }
  return operand;
}

inline Operand& add_input(Plan& plan, const View& view) {
  return bind(plan, plan.in[plan.num_inputs++], view);
}

/// Moves a bound operand to the first element of a Slice of its last axes.
inline void skip(const Plan& plan, Operand& x, Ints offsets) {
  const int64_t* stride = x.stride + plan.rank - offsets.size();
  for (int64_t offset : offsets) x.advance(offset * *stride++, bits(plan.dtype));
}

inline void execute(Plan& plan, Device device) {
  simplify(plan);
  if (device.is_cuda()) {
    cuda::run(plan, device.index);
  } else {
    cpu::run(plan);
  }
}

/// Runs a map or conversion whose loops are `out`'s shape and whose inputs are bound.
inline void execute_into(Plan& plan, const View& out) {
  bind(plan, plan.out, out);
  execute(plan, out.device);
}

/// Runs a plan of one input, broadcast to `out`.
inline void execute_unary(Plan& plan, const View& x, const View& out) {
  set_loops(plan, out.shape);
  add_input(plan, x);
  execute_into(plan, out);
}

/// Copies `x`, broadcast to `out`, with a sign action.
inline void assign(const View& x, const View& out, Sign sign = Sign::keep) {
  Plan plan(Plan::Kind::map, x.dtype, out.dtype);
  plan.result.sign = sign;
  execute_unary(plan, x, out);
}

inline void convert(const View& x, const View& out, bool saturate = false) {
  Plan plan(Plan::Kind::convert, x.dtype, out.dtype);
  plan.saturate = saturate;
  execute_unary(plan, x, out);
}

}  // namespace ndops
