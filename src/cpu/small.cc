// Plans that fit a few buffers on the stack. At this size, setting up tiles, threads and scratch
// memory would take longer than the kernels do.

#include <cstring>

#include "cpu/evaluator.h"
#include "cpu/run.h"
#include "cpu/source.h"

namespace ndops::cpu {
namespace {

constexpr int64_t kStackBytes = 32 << 10;
/// So few rows are copied sooner than a `Mover` can choose a better kernel.
constexpr int64_t kFewRows = 32;

/// An input as dense lanes: where it lies, or else gathered into `to`.
const std::byte* gather(const Plan& plan, const Operand& x, const int64_t* dense, std::byte* to) {
  const int width = lane_bytes(plan.dtype);
  Mover mover;
  mover.loops.assign(plan.rank, plan.extent, dense, x.stride);
  if (mover.loops.is_run()) return x.data;
  const Loops::Axis row = mover.loops[0], rows = mover.loops[1];
  if (mover.loops.rank == 2 && row.from == 1 && rows.extent <= kFewRows) {
    copy_runs({to, x.data, {rows.extent, 1}, {rows.to * width}, {rows.from * width}},
              row.extent * width, false);
  } else {
    mover.prepare(width);
    mover.run(to, {x.data, 0});
  }
  return to;
}

}  // namespace

bool run_small(const Plan& plan) {
  // `out` must be dense, and at most one loop reduced.
  int64_t dense[kMaxAxes], elements = 1, outputs = 1, depth = 1, columns = 1;
  for (int axis = plan.rank; axis-- > 0; elements *= plan.extent[axis]) {
    dense[axis] = elements;
    if (plan.out.stride[axis] == outputs) {
      outputs *= plan.extent[axis];
    } else if (plan.out.stride[axis] == 0 && depth == 1) {
      depth = plan.extent[axis];
      columns = elements;
    } else {
      return false;
    }
  }
  const int width = lane_bytes(plan.dtype);
  const int64_t slot = Scratch::padded(elements * width);
  const int slots = plan.num_inputs + plan.num_steps + (depth > 1 ? 2 : 0);
  if (slot > kStackBytes || slots * slot > kStackBytes || is_coded(plan, plan.dtype) ||
      is_coded(plan, plan.out_dtype)) {
    return false;
  }

  const Run out = {plan.out.data, outputs * lane_bytes(plan.out_dtype)};
  const auto finish = [&](const std::byte* lanes) {
    if (lanes != out.to) std::memcpy(out.to, lanes, out.bytes);
    return true;
  };
  if (plan.is_copy()) return finish(gather(plan, plan.in[0], dense, out.to));
  alignas(64) std::byte stack[kStackBytes];
  std::byte* next = stack;
  Input values[kMaxInputs + kMaxSteps];
  for (int i = 0; i < plan.num_inputs; ++i, next += slot) {
    values[i] = {gather(plan, plan.in[i], dense, next), 0};
  }
  if (depth == 1) {
    return finish(run_program(plan, plan.result.sign, values, elements, out, next, slot).data);
  }
  const Source source(plan);
  const Run lanes = {next + slot, elements * width};
  const std::byte* from =
      run_program(plan, source.sign, values, elements, lanes, next + 2 * slot, slot).data;
  fold(
      {next, from, from + lanes.bytes, outputs / columns, depth * columns, depth, columns, columns},
      source.keying, width);
  keys_to_lanes(out, next, plan.dtype, source.keying.order);
  return true;
}

}  // namespace ndops::cpu
