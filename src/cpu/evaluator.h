#pragma once

#include "cpu/convert.h"
#include "cpu/tile_io.h"

namespace ndops::cpu {

/// Runs a plan's program on dense lanes, and returns where the result lies: in `run`, or in an
/// input if there was nothing to do.
///
/// `values` holds the inputs and gets the steps' results. A step before the last writes to its own
/// buffer, `step_bytes` on from the one before. `sign` stands in for the result's.
inline Input run_program(const Plan& plan, Sign sign, Input* values, int64_t elements,
                         const Run& run, std::byte* buffers = nullptr, int64_t step_bytes = 0) {
  if (plan.converts()) {
    convert({plan.dtype, plan.out_dtype, plan.saturate, run.stream}, run.to, values[0].data,
            elements);
    return {run.to, 0};
  }
  for (int i = 0; i < plan.num_steps; ++i) {
    const Step& step = plan.steps[i];
    const bool last = i + 1 == plan.num_steps && sign == Sign::keep;
    const Run to = {last ? run.to : buffers + i * step_bytes, run.bytes, last && run.stream};
    pick_winners(to, values[step.a.value], values[step.b.value], plan.dtype, step);
    values[plan.num_inputs + i] = {to.to, 0};
  }
  if (sign == Sign::keep) return values[plan.result.value];
  apply_sign(run, values[plan.result.value], plan.dtype, sign);
  return {run.to, 0};
}

/// Reads a tile of each input and runs the program on them.
class Evaluator {
 public:
  Evaluator(const Plan& plan, Scratch& scratch, int64_t tile_elements, int64_t ahead)
      : plan_(plan), step_bytes_(Scratch::padded(tile_elements * lane_bytes(plan.dtype))) {
    std::byte* spare = bits(plan.dtype) == 4 ? scratch.take(Reader::kSpareBytes) : nullptr;
    for (int i = 0; i < plan.num_inputs; ++i) {
      readers_[i].open(plan, plan.in[i], scratch.take(step_bytes_), spare, ahead);
    }
    steps_ = scratch.take(plan.num_steps * step_bytes_);
  }

  Input evaluate(const Tile& tile, Sign sign, Run run) {
    if (plan_.is_copy()) return readers_[0].read(tile, run.stream ? nullptr : run.to);
    Input values[kMaxInputs + kMaxSteps];
    for (int i = 0; i < plan_.num_inputs; ++i) values[i] = readers_[i].read(tile);
    return run_program(plan_, sign, values, tile.elements(), run, steps_, step_bytes_);
  }

 private:
  const Plan& plan_;
  int64_t step_bytes_;
  std::byte* steps_;
  Reader readers_[kMaxInputs];
};

}  // namespace ndops::cpu
