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
  if (plan.kind == Plan::Kind::convert) {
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
  Evaluator(const Plan& plan, Scratch& scratch, int64_t tile_elements)
      : plan_(plan), step_bytes_(Scratch::padded(tile_elements * lane_bytes(plan.dtype))) {
    std::byte* spare = bits(plan.dtype) == 4 ? scratch.take(Reader::kSpareBytes) : nullptr;
    for (int i = 0; i < plan.num_inputs; ++i) {
      readers_[i].open(plan, plan.in[i], scratch.take(step_bytes_), spare);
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

/// How a plan's values become keys.
struct Source {
  Keying keying;
  Sign sign;      ///< What is left for the evaluator to apply.
  bool in_place;  ///< Whether the first fold can read the input itself.

  explicit Source(const Plan& plan) : sign(plan.result.sign) {
    keying.order = plan.order;
    const bool integer = plan.order.flip == 0 && plan.order.bias == 0;
    if (sign == Sign::abs && is_sign_magnitude(plan.dtype)) {
      keying = {.mask = sign_bit(plan.dtype) - 1};  // Magnitudes, NaN too, are their own keys.
      sign = Sign::keep;
    } else if (sign == Sign::abs && integer) {
      keying.kind = Keying::Kind::magnitude;
      sign = Sign::keep;
    } else if (!integer) {
      keying.kind = Keying::Kind::order;
    }
    in_place = sign == Sign::keep && plan.num_steps == 0 && !is_coded(plan, plan.dtype) &&
               plan.in[0].stride[plan.rank - 1] == 1;
  }
};

/// Asks at once for what a thread is about to read of its caller's stack. Found one after another,
/// each line would cost a trip to the caller's core, and together more than a small job takes.
template <class... Others>
void warm(const Plan& plan, const Others&... others) {
  const void* lines[] = {&plan,       plan.extent, &plan.num_inputs, &plan.out,
                         &plan.in[0], &plan.in[1], plan.steps,       &others...};
  for (const void* line : lines) __builtin_prefetch(line);
}

/// The memory that a plan moves, counting a broadcast input once.
struct Traffic {
  int64_t read = 0, written = 0;

  explicit Traffic(const Plan& plan) {
    const auto bytes = [&](const Operand& x, DType dtype) {
      int64_t count = bits(dtype);
      for (int axis = 0; axis < plan.rank; ++axis) {
        if (x.stride[axis] != 0) count *= plan.extent[axis];
      }
      return count / 8;
    };
    for (int i = 0; i < plan.num_inputs; ++i) read += bytes(plan.in[i], plan.dtype);
    written = bytes(plan.out, plan.out_dtype);
    // Writing in place finds each line in the cache already.
    stream = total() > kCacheBytes && written > kCacheBytes / 16 &&
             std::none_of(plan.in, plan.in + plan.num_inputs,
                          [&](const Operand& x) { return x.data == plan.out.data; });
  }

  int64_t total() const { return read + written; }
  /// Smaller tiles overlap reads with writes better; larger ones cost less to set up.
  int64_t tile_bytes() const { return total() > kCacheBytes ? 4 << 10 : 8 << 10; }

  bool stream;  ///< Whether stores should bypass the cache.

 private:
  /// The share of a last-level cache that one caller can count on.
  static constexpr int64_t kCacheBytes = 48 << 20;
};

}  // namespace ndops::cpu
