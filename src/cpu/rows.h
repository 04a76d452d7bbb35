#pragma once

#include "cpu/interpreter.h"
#include "cpu/tiles.h"

namespace ndops::cpu {

/// Runs the steps of a plan with plain rows on its inputs where they lie, one block of a row
/// after another.
class RowRunner {
 public:
  /// A bit for each input that does not change along the inner loop.
  static uint32_t scalars(const Plan& plan) {
    uint32_t found = 0;
    for (int i = 0; i < plan.num_inputs; ++i)
      found |= uint32_t{plan.in[i].stride[plan.rank - 1] == 0} << i;
    return found;
  }
  /// The elements in a block.
  static int64_t block_for(const Plan& plan, Level level) {
    const bool is_one_cast =
        plan.program.num_steps == 2 && plan.program.steps[1].op == Opcode::encode;
    const int64_t bytes = is_one_cast              ? kCastBlockBytes
                          : level == Level::memory ? kStreamedBlockBytes
                                                   : kBlockBytes;
    return lanes_in(bytes, plan.widest_lane());
  }

  /// `interpreter` was made for `block` elements, and those scalars.
  RowRunner(const Plan& plan, Interpreter& interpreter, Scratch& scratch, int64_t block,
            int64_t ahead = 0, Level level = Level::core)
      : plan_(plan),
        interpreter_(interpreter),
        block_(interpreter.has_buffers() ? block : INT64_MAX / 2) {
    for (int i = 0; i < plan.num_inputs; ++i) {
      const Operand& x = plan.in[i];
      const bool is_scalar = x.stride[plan.rank - 1] == 0;
      const int width = lane_bytes(x.dtype);
      std::byte* const copies = is_scalar ? scratch.take(kScalarCopies * width) : nullptr;
      sources_[i] = {x.data, nullptr, copies, width};
      inputs_.at[i] = {copies, is_scalar ? 0 : ahead, is_scalar ? Level::core : level, is_scalar};
    }
  }

  /// Writes a tile's results at `strides` from `to`.
  void run(const Tile& tile, std::byte* to, const int64_t* strides, bool stream) {
    const int inner = plan_.rank - 1, width = lane_bytes(plan_.program.dtype);
    const auto move = [&](int axis, int64_t steps) {
      to += steps * strides[axis] * width;
      for (int i = 0; i < plan_.num_inputs; ++i)
        sources_[i].row += steps * plan_.in[i].stride[axis] * sources_[i].width;
    };
    for (int i = 0; i < plan_.num_inputs; ++i) {
      sources_[i].row = plan_.in[i].data + tile.offset(plan_.in[i]) * sources_[i].width;
    }
    int64_t index[kMaxAxes];
    std::fill_n(index, inner, 0);
    for (int axis = inner;; move(axis, 1)) {
      run_row(to, tile.extent()[inner], stream);
      for (axis = inner - 1; axis >= 0 && ++index[axis] == tile.extent()[axis]; --axis) {
        move(axis, 1 - std::exchange(index[axis], 0));
      }
      if (axis < 0) return;
    }
  }

  /// Runs the current row, which is the plan's first until a tile moves it.
  void run_row(std::byte* to, int64_t length, bool stream) {
    for (Source& x : std::span(sources_, plan_.num_inputs)) {
      if (x.copies != nullptr && std::exchange(x.copied, x.row) != x.row)
        repeat_scalar(x.row, x.width, x.copies);
    }
    const int width = lane_bytes(plan_.program.dtype);
    // The first block is short by this much, so that the others start on cache lines.
    const int64_t shift =
        length <= block_ ? 0 : lanes_in(reinterpret_cast<uintptr_t>(to) % kLine, width);
    for (int64_t begin = 0, end = block_ - shift; begin < length; begin = end, end += block_) {
      for (int i = 0; i < plan_.num_inputs; ++i) {
        const Source& x = sources_[i];
        if (x.copies == nullptr) inputs_.at[i].data = x.row + begin * x.width;
      }
      const int64_t count = std::min(end, length) - begin;
      for (int64_t at = 0; prefetches_results && at < count * width; at += kLine) {
        prefetch(to + begin * width + at, kAheadOfStream);
      }
      interpreter_.run(inputs_.at, count, {to + begin * width, 0, stream});
    }
  }

  /// For short rows whose results go to memory through the cache.
  bool prefetches_results = false;

 private:
  struct Source {
    const std::byte* row;
    const std::byte* copied;  ///< The element that `copies` repeats.
    std::byte* copies;        ///< Null, unless the input is a scalar within a row.
    int width;
  };

  const Plan& plan_;
  Interpreter& interpreter_;
  int64_t block_;
  Source sources_[kMaxInputs];
  Inputs<> inputs_;
};

}  // namespace ndops::cpu
