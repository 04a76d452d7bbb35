#pragma once

#include "core/number.h"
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
  operand.dtype = view.dtype;
  operand.nibble = 0;
  operand.on_host = !view.device.is_cuda();
  if (view.offset != 0) operand.advance(view.offset);
}

/// Binds `view`, broadcast to the plan's loops.
inline Operand& bind(const Plan& plan, Operand& operand, const View& view) {
  point(operand, view);
  int64_t* const own = operand.stride + (plan.rank - view.rank());
  for (int64_t* missing = operand.stride; missing < own; ++missing) *missing = 0;
  for (int axis = 0; axis < view.rank(); ++axis)
    own[axis] = view.shape[axis] == 1 ? 0 : view.strides[axis];
  return operand;
}

inline Operand& add_input(Plan& plan, const View& view) {
  return bind(plan, plan.in[plan.num_inputs++], view);
}

/// Adds an input that has `element` at every index.
inline void add_input(Plan& plan, ElementBits& element, DType dtype) {
  Operand& x = plan.in[plan.num_inputs++];
  x.data = reinterpret_cast<std::byte*>(&element);
  x.dtype = dtype;
  x.nibble = 0;
  x.on_host = true;
  std::fill_n(x.stride, plan.rank, 0);
}

/// Runs a plan that is not empty, and uses it up.
inline void execute(Plan& plan, Device device) {
  simplify(plan);
  if (device.is_cuda()) {
    cuda::run(plan, device.index);
  } else {
    cpu::run(plan);
  }
}

/// The same for two reductions of one input over the same loops. The CPU reads it only once.
inline void execute(Plan& first, Plan& second, Device device) {
  simplify(first);
  simplify(second);
  if (!device.is_cuda()) return cpu::run(first, second);
  cuda::run(first, device.index);
  cuda::run(second, device.index);
}

/// Runs a map whose loops are `out`'s shape and whose inputs are bound.
inline void execute_into(Plan& plan, const View& out) {
  bind(plan, plan.out, out);
  execute(plan, out.device);
}

/// Copies `x`, broadcast to `out`.
[[gnu::noinline]] inline void assign(const View& x, const View& out) {
  Plan plan;
  set_loops(plan, out.shape);
  add_input(plan, x);
  execute_into(plan, out);
}

inline bool is_empty(const Dims& shape) { return std::ranges::find(shape, 0) != shape.end(); }

}  // namespace ndops
