// Plans whose buffers fit L1. At this size, setting up tiles and threads would take longer than the
// kernels do.

#include <cstring>

#include "cpu/folds.h"
#include "cpu/interpreter.h"
#include "cpu/keying.h"
#include "cpu/route.h"

namespace ndops::cpu {
namespace {

/// The row-major strides of the plan's loops. Returns their size.
int64_t dense_strides(const Plan& plan, int64_t* dense) {
  int64_t elements = 1;
  for (int axis = plan.rank; axis-- > 0; elements *= plan.extent[axis]) dense[axis] = elements;
  return elements;
}

/// Gathers the inputs that are not dense, and runs the program. Returns where the results lie.
const std::byte* evaluate(const Plan& plan, const int64_t* dense, int64_t elements,
                          Scratch& scratch, std::byte* out) {
  Inputs<> inputs;
  for (int i = 0; i < plan.num_inputs; ++i) {
    const Operand& x = plan.in[i];
    Mover mover;
    mover.loops.assign(plan.rank, plan.extent, dense, x.stride);
    inputs.at[i] = {x.data};
    if (mover.loops.is_run()) continue;
    std::byte* const buffer = scratch.take(elements * lane_bytes(x.dtype));
    mover.prepare(lane_bytes(x.dtype));
    mover.run(buffer, {x.data});
    inputs.at[i] = {buffer};
  }
  if (plan.program.num_steps == 0) return inputs.at[0].data;
  Interpreter(plan, scratch, elements).run(inputs.at, elements, {out});
  return out;
}

}  // namespace

void run_small(const Plan& plan) {
  StackScratch scratch;
  int64_t dense[kMaxAxes];
  const int64_t elements = dense_strides(plan, dense);
  const std::byte* const lanes = evaluate(plan, dense, elements, scratch, plan.out.data);
  if (lanes != plan.out.data) {
    std::memcpy(plan.out.data, lanes, elements * lane_bytes(plan.out.dtype));
  }
}

void reduce_small(Plan& plan) {
  leave_a_keyable_sign(plan);
  FoldScratch scratch;
  int64_t dense[kMaxAxes];
  const int width = lane_bytes(plan.out.dtype);
  const int64_t elements = dense_strides(plan, dense), bytes = elements * width;
  const int64_t outputs = plan.size(plan.out) * width;
  std::byte* const results = plan.program.num_steps > 0 ? scratch.take(bytes) : nullptr;
  const std::byte* const lanes = evaluate(plan, dense, elements, scratch, results);
  // Each fold at least halves what it reads.
  std::byte* const keys = scratch.take(outputs + kKeyOverrun);
  std::byte* const stages[] = {scratch.take(bytes / 2 + kKeyOverrun),
                               scratch.take(bytes / 2 + kKeyOverrun)};
  Loops loops;
  reduction_loops(plan, plan.extent, dense, loops);
  fold_box(loops, width, {lanes}, keying_for(plan, plan.program.result.sign), keys, stages);
  keys_to_elements(plan, {plan.out.data, outputs}, keys);
}

void search_small(const Plan& plan) {
  StackScratch scratch;
  int64_t dense[kMaxAxes];
  const int64_t elements = dense_strides(plan, dense),
                bytes = elements * lane_bytes(plan.program.dtype);
  std::byte* const results = plan.program.num_steps > 0 ? scratch.take(bytes) : nullptr;
  const std::byte* const lanes = evaluate(plan, dense, elements, scratch, results);
  const int axis = first_reduced_loop(plan);
  const int64_t depth = plan.extent[axis], columns = dense[axis];
  const int64_t outputs = plan.size(plan.out), room = search_workspace_bytes(elements);
  std::byte *const keys = scratch.take(outputs * 8), *const indices = scratch.take(outputs * 8);
  search({{keys, lanes, lanes + bytes, outputs / columns, depth * columns, depth, columns, columns},
          reinterpret_cast<int64_t*>(indices),
          {scratch.take(room), static_cast<size_t>(room)}},
         *plan.program.reduction, plan.program.dtype);
  std::memcpy(plan.out.data, indices, outputs * 8);
}

}  // namespace ndops::cpu
