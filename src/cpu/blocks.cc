// Maps whose inner loop is long, and along which each input is dense or a scalar. Nothing is
// gathered: the steps run on one block of a row after another, and their results stay in L1.

#include "cpu/interpreter.h"
#include "cpu/route.h"
#include "cpu/tiles.h"
#include "cpu/traffic.h"

namespace ndops::cpu {
namespace {

/// One thread's share.
class RowRunner {
 public:
  RowRunner(const Plan& plan, int64_t block, int64_t ahead = 0, Level level = Level::core,
            bool stream = false)
      : plan_(plan),
        block_(block),
        stream_(stream),
        fetches_out_(level == Level::memory && !stream && plan.program.num_steps > 1),
        interpreter_(plan, scratch_, block) {
    for (int i = 0; i < plan.num_inputs; ++i) {
      const Operand& x = plan.in[i];
      const bool is_scalar = x.stride[plan.rank - 1] == 0;
      widths_[i] = lane_bytes(x.dtype);
      starts_[i] = nullptr;
      copies_[i] = is_scalar ? scratch_.take(kScalarCopies * widths_[i]) : nullptr;
      inputs_.at[i] = {copies_[i], is_scalar ? 0 : ahead, is_scalar ? Level::core : level,
                       is_scalar};
    }
  }

  /// Says where the next row starts in an input.
  void seek(int input, int64_t offset) {
    const std::byte* const start = plan_.in[input].data + offset * widths_[input];
    if (std::exchange(starts_[input], start) == start || copies_[input] == nullptr) return;
    repeat_scalar(start, widths_[input], copies_[input]);
  }

  void run(std::byte* to, int64_t length) {
    const int width = lane_bytes(plan_.out.dtype);
    // The first block is short by this much, so that the others start on cache lines of `out`.
    const int64_t shift =
        length <= block_ ? 0 : lanes_in(reinterpret_cast<uintptr_t>(to) % kLine, width);
    for (int64_t begin = 0, end = block_ - shift; begin < length; begin = end, end += block_) {
      for (int i = 0; i < plan_.num_inputs; ++i) {
        if (copies_[i] == nullptr) inputs_.at[i].data = starts_[i] + begin * widths_[i];
      }
      const int64_t count = std::min(end, length) - begin;
      for (int64_t at = 0; fetches_out_ && at < count * width; at += kLine) {
        prefetch(to + begin * width + at, kAheadOfStream);
      }
      interpreter_.run(inputs_.at, count, {to + begin * width, 0, stream_});
    }
  }

 private:
  const Plan& plan_;
  int64_t block_;
  bool stream_, fetches_out_;
  StackScratch scratch_;
  Interpreter interpreter_;
  Inputs<> inputs_;
  int widths_[kMaxInputs];
  const std::byte* starts_[kMaxInputs];
  std::byte* copies_[kMaxInputs];  ///< Null, unless the input is a scalar within a row.
};

[[gnu::noinline]] void run_rows(const Plan& plan, int widest) {
  const Traffic traffic(plan);
  const int inner = plan.rank - 1, outer = std::max(inner - 1, 0);
  const int threads =
      threads_for(std::max<int64_t>(traffic.total, plan.size() * widest * plan.program.num_steps));
  // A tile is part of a row, or some whole rows.
  const int64_t budget =
      std::min(lanes_in(kRowsTileBytes, widest), (plan.size() + threads - 1) / threads);
  TileShape shape(plan);
  shape.widen(plan, inner, budget, threads);
  if (outer < inner) shape.widen(plan, outer, budget / shape.elements, threads);
  const int64_t block =
      plan.program.num_steps == 1
          ? shape.size[inner]
          : lanes_in(traffic.level == Level::memory ? kStreamedBlockBytes : kBlockBytes, widest);
  const bool stream = traffic.stream && has_rows_to_stream(plan);
  const Tiling tiling(plan, shape);
  Work work(tiling.count, traffic.total, threads);
  work.run([&, inner, outer, block, stream](int part) {
    prefetch_job(plan, work, traffic, tiling);
    RowRunner runner(plan, block, traffic.ahead_each, traffic.level, stream);
    const int width = lane_bytes(plan.out.dtype);
    for_each_tile(plan, tiling, work, part, [&](const Tile& tile) {
      const int64_t rows = outer < inner ? tile.extent()[outer] : 1, first = tile.offset(plan.out);
      int64_t offsets[kMaxInputs];
      for (int i = 0; i < plan.num_inputs; ++i) offsets[i] = tile.offset(plan.in[i]);
      for (int64_t row = 0; row < rows; ++row) {
        for (int i = 0; i < plan.num_inputs; ++i)
          runner.seek(i, offsets[i] + row * plan.in[i].stride[outer]);
        runner.run(plan.out.data + (first + row * plan.out.stride[outer]) * width,
                   tile.extent()[inner]);
      }
    });
    if (stream) end_streaming();
  });
}

[[gnu::noinline, gnu::flatten]] void run_one_block(const Plan& plan) {
  RowRunner runner(plan, plan.extent[0]);
  for (int i = 0; i < plan.num_inputs; ++i) runner.seek(i, 0);
  runner.run(plan.out.data, plan.extent[0]);
}

}  // namespace

void run_blocks(const Plan& plan) {
  const int widest = plan.widest_lane();
  plan.rank == 1 && plan.extent[0] * widest <= kBlockBytes ? run_one_block(plan)
                                                           : run_rows(plan, widest);
}

}  // namespace ndops::cpu
