// Plans that fit a few buffers on the stack. At this size, setting up tiles, threads and scratch
// memory would take longer than the kernels do.

#include <cstring>

#include "cpu/evaluator.h"
#include "cpu/folds.h"
#include "cpu/keying.h"
#include "cpu/run.h"

namespace ndops::cpu {
namespace {

constexpr int64_t kStackBytes = 32 << 10;

/// An input as dense lanes: where it lies, or else gathered into `to`.
const std::byte* gather(const Plan& plan, const Operand& x, const int64_t* dense, std::byte* to) {
  const int width = lane_bytes(plan.dtype);
  Mover mover;
  mover.loops.assign(plan.rank, plan.extent, dense, x.stride);
  if (mover.loops.is_run()) return x.data;
  mover.prepare(width);
  mover.run(to, {x.data, 0});
  return to;
}

}  // namespace

bool run_small(const Plan& plan) {
  int64_t dense[kMaxAxes], elements = 1, outputs = 1;
  for (int axis = plan.rank; axis-- > 0; elements *= plan.extent[axis]) {
    dense[axis] = elements;
    if (plan.out.stride[axis] == 0) continue;
    if (plan.out.stride[axis] != outputs) return false;
    outputs *= plan.extent[axis];
  }
  const bool reduces = plan.kind == Plan::Kind::reduce;
  const int width = lane_bytes(plan.dtype);
  const int64_t slot = Scratch::padded(elements * width);
  const int slots = plan.num_inputs + plan.num_steps + (reduces ? 4 : 0);
  if (slot > kStackBytes || slots * slot > kStackBytes || is_coded(plan, plan.dtype) ||
      is_coded(plan, plan.out_dtype)) {
    return false;
  }

  const Run out = {plan.out.data, outputs * lane_bytes(plan.out_dtype)};
  alignas(64) std::byte stack[kStackBytes];
  std::byte* next = stack;
  Input values[kMaxInputs + kMaxSteps];
  for (int i = 0; i < plan.num_inputs; ++i, next += slot) {
    values[i] = {gather(plan, plan.in[i], dense, next), 0};
  }
  if (!reduces) {
    const Input lanes = run_program(plan, plan.result.sign, values, elements, out, next, slot);
    if (lanes.data != out.to) std::memcpy(out.to, lanes.data, out.bytes);
    return true;
  }
  const auto [early, late] = split_sign(plan);
  const int key_width = lane_bytes(plan.out_dtype);
  std::byte *const keys = next + slot, *const stages[] = {next + 2 * slot, next + 3 * slot};
  const Input lanes = run_program(plan, early, values, elements, {next, elements * key_width},
                                  next + 4 * slot, slot);
  Loops loops;
  reduction_loops(plan, plan.extent, dense, loops);
  fold_box(loops, key_width, lanes, keying_for(plan, late), keys, stages);
  keys_to_lanes(out, keys, plan.out_dtype, plan.order);
  return true;
}

}  // namespace ndops::cpu
