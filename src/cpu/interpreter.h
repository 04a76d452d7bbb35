#pragma once

#include "core/float_mode.h"
#include "cpu/chain.h"

namespace ndops::cpu {

/// An array that costs nothing until its elements are set.
template <int kCount = kMaxInputs>
union Inputs {
  Inputs() {}  // NOLINT(modernize-use-equals-default): see Dims.
  Input at[kCount];
};

/// Runs a program on dense lanes, on one thread: its first steps as a `Chain` if they can be, and
/// the others one at a time.
class Interpreter {
 public:
  /// `scalars` has a bit for each input that will be one. If it `has_buffers`, they hold
  /// `elements`.
  Interpreter(const Plan& plan, Scratch& scratch, int64_t elements, uint32_t scalars = 0)
      : program_(plan.program) {
    if (program_.num_steps > 1 && elements >= kLeastChainElements)
      chain_ = Chain::compile(plan, scalars, scratch);
    if (chain_ != nullptr) first_ = chain_->num_steps();
    for (int i = first_; i < program_.num_steps; ++i) kernels_[i] = kernel_for(program_.steps[i]);
    const int64_t bytes = has_buffers() ? elements * plan.widest_lane() : 0;
    for (int i = 0; bytes > 0 && i < program_.num_buffers; ++i)
      results_.at[i] = {buffers_[i] = scratch.take(bytes)};
    if (!program_.on_lanes()) mode_.emplace();
  }

  bool has_buffers() const { return program_.num_buffers > 0 && first_ < program_.num_steps; }

  /// Writes nothing if there are no steps. Some input must not be a scalar.
  void run(const Input* inputs, int64_t elements, const Run& out) {
    // By reference: copying an `Input` whose fields were just written defeats store-to-load
    // forwarding, and the load then waits for every earlier streaming store.
    const auto find = [&](Ref ref) -> const Input& {
      return ref.is_input() ? inputs[ref.value] : results_.at[program_.steps[ref.step()].buffer];
    };
    if (chain_ != nullptr) {
      chain_->run(inputs, buffers_, elements, out);
      for (int i = 0; i < program_.num_buffers; ++i) results_.at[i].is_scalar = false;
    }
    for (int i = first_; i < program_.num_steps; ++i) {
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
  Chain* chain_ = nullptr;
  int first_ = 0;  ///< Of the steps that follow the chain.
  std::optional<DefaultFloatMode> mode_;
  std::byte* buffers_[kMaxBuffers];
  Inputs<kMaxBuffers> results_;  ///< The buffers, as later steps read them.
  StepKernel* kernels_[kMaxSteps];
};

}  // namespace ndops::cpu
