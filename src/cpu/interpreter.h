#pragma once

#include "core/float_mode.h"
#include "cpu/kernels.h"
#include "cpu/scratch.h"

namespace ndops::cpu {

/// Runs a program on dense lanes, one step at a time, on one thread.
class Interpreter {
 public:
  /// For up to `elements` at a time.
  Interpreter(const Plan& plan, Scratch& scratch, int64_t elements) : program_(plan.program) {
    for (int i = 0; i < program_.num_steps; ++i) kernels_[i] = kernel_for(program_.steps[i]);
    const int64_t bytes = program_.num_buffers > 0 ? elements * plan.widest_lane() : 0;
    for (int i = 0; i < program_.num_buffers; ++i) buffers_[i] = scratch.take(bytes);
    if (!program_.on_lanes()) mode_.emplace();
  }

  /// Returns where the result lies: in `out`, or in the first input if there are no steps.
  Input run(const Input* inputs, int64_t elements, const Run& out) const {
    const auto find = [&](Ref ref) {
      return ref.is_input() ? inputs[ref.value]
                            : Input{buffers_[program_.steps[ref.step()].buffer]};
    };
    for (int i = 0; i < program_.num_steps; ++i) {
      const Step& step = program_.steps[i];
      const bool last = i + 1 == program_.num_steps;
      const Run to = {last ? out.to : buffers_[step.buffer], elements * lane_bytes(step.to),
                      last && out.stream};
      kernels_[i](step, to, find(step.a), find(step.b));
    }
    return program_.num_steps > 0 ? Input{out.to} : inputs[0];
  }

 private:
  const Program& program_;
  std::optional<DefaultFloatMode> mode_;
  std::byte* buffers_[kMaxBuffers];
  StepKernel* kernels_[kMaxSteps];
};

/// Room for an `Input` for each of a plan's, which costs nothing until it is set.
union Inputs {
  Inputs() {}  // NOLINT(modernize-use-equals-default): see Dims.
  Input at[kMaxInputs];
};

}  // namespace ndops::cpu
