#pragma once

#include "core/float_mode.h"
#include "cpu/kernels.h"
#include "cpu/scratch.h"

namespace ndops::cpu {

/// An array that costs nothing until its elements are set.
template <int kCount = kMaxInputs>
union Inputs {
  Inputs() {}  // NOLINT(modernize-use-equals-default): see Dims.
  Input at[kCount];
};

/// Runs a program on dense lanes, one step at a time, on one thread.
class Interpreter {
 public:
  /// For up to `elements` at a time.
  Interpreter(const Plan& plan, Scratch& scratch, int64_t elements) : program_(plan.program) {
    for (int i = 0; i < program_.num_steps; ++i) kernels_[i] = kernel_for(program_.steps[i]);
    const int64_t bytes = program_.num_buffers > 0 ? elements * plan.widest_lane() : 0;
    for (int i = 0; i < program_.num_buffers; ++i)
      results_.at[i] = {buffers_[i] = scratch.take(bytes)};
    if (!program_.on_lanes()) mode_.emplace();
  }

  /// Writes nothing if there are no steps. Some input must not be a scalar.
  void run(const Input* inputs, int64_t elements, const Run& out) {
    // By reference: copying an `Input` whose fields were just written defeats store-to-load
    // forwarding, and the load then waits for every earlier streaming store.
    const auto find = [&](Ref ref) -> const Input& {
      return ref.is_input() ? inputs[ref.value] : results_.at[program_.steps[ref.step()].buffer];
    };
    for (int i = 0; i < program_.num_steps; ++i) {
      const Step& step = program_.steps[i];
      const Input &a = find(step.a), &b = find(step.b), &c = find(step.c);
      if (i + 1 == program_.num_steps) {
        return kernels_[i](step, {out.to, elements * lane_bytes(step.to), out.stream}, a, b, c);
      }
      const bool is_scalar = results_.at[step.buffer].is_scalar =
          a.is_scalar & b.is_scalar & c.is_scalar;
      const int64_t count = is_scalar ? std::min(elements, kScalarCopies) : elements;
      kernels_[i](step, {buffers_[step.buffer], count * lane_bytes(step.to)}, a, b, c);
    }
  }

 private:
  const Program& program_;
  std::optional<DefaultFloatMode> mode_;
  std::byte* buffers_[kMaxBuffers];
  Inputs<kMaxBuffers> results_;  ///< The buffers, as later steps read them.
  StepKernel* kernels_[kMaxSteps];
};

}  // namespace ndops::cpu
