#pragma once

#include "cpu/rows.h"
#include "cpu/tile_io.h"
#include "cpu/traffic.h"

namespace ndops::cpu {

/// Reads a tile of each input and runs the program on them. A reduction's long plain rows are read
/// where they lie.
class Evaluator {
 public:
  Evaluator(const Plan& plan, Scratch& scratch, const TileShape& shape, const Traffic& traffic)
      : plan_(plan),
        by_rows_(plan.reduces() && has_long_plain_rows(plan, shape.size[plan.rank - 1])),
        scalars_(by_rows_ ? RowRunner::scalars(plan) : find_scalars(plan)),
        block_(by_rows_ ? RowRunner::block_for(plan, traffic.level) : shape.elements),
        interpreter_(plan, scratch, block_, scalars_) {
    if (by_rows_) {
      rows_ = new (scratch.take(sizeof(RowRunner)))
          RowRunner(plan, interpreter_, scratch, block_, traffic.ahead_each, traffic.level);
      return;
    }
    readers_ = reinterpret_cast<Reader*>(scratch.take(plan.num_inputs * sizeof(Reader)));
    const bool unpacks = std::ranges::any_of(plan.inputs(), &Operand::is_packed);
    std::byte* spare = unpacks ? scratch.take(Reader::spare_bytes(shape.elements)) : nullptr;
    for (int i = 0; i < plan.num_inputs; ++i) {
      new (readers_ + i) Reader(plan, plan.in[i], scratch, shape.elements, spare,
                                traffic.ahead_each, traffic.level);
    }
  }
  Evaluator(const Evaluator&) = delete;

  /// Returns where the results lie, which need not be `out`.
  Input evaluate(const Tile& tile, const Run& out) {
    if (by_rows_) {
      rows_->run(tile, out.to, tile.dense(), false);
      return {out.to};
    }
    if (plan_.is_copy()) return readers_[0].read(tile, out.stream ? nullptr : out.to);
    if (plan_.program.num_steps == 0) return readers_[0].read(tile);
    Inputs<> inputs;  // Built in place, as a copy would defeat store-to-load forwarding.
    for (int i = 0; i < plan_.num_inputs; ++i) {
      new (inputs.at + i) Input(readers_[i].read(tile));
      inputs.at[i].is_scalar = (scalars_ >> i & 1) != 0;
    }
    interpreter_.run(inputs.at, tile.elements(), out);
    return {out.to};
  }

 private:
  static_assert(std::is_trivially_destructible_v<Reader> &&
                std::is_trivially_destructible_v<RowRunner>);

  /// A bit for each input of one element, unless all are.
  static uint32_t find_scalars(const Plan& plan) {
    uint32_t scalars = 0;
    for (int i = 0; i < plan.num_inputs; ++i) scalars |= uint32_t{plan.size(plan.in[i]) == 1} << i;
    return std::popcount(scalars) < plan.num_inputs ? scalars : 0;
  }

  const Plan& plan_;
  bool by_rows_;
  uint32_t scalars_;
  int64_t block_;
  Interpreter interpreter_;
  RowRunner* rows_ = nullptr;  ///< This and the readers are too large for the stack.
  Reader* readers_ = nullptr;
};

}  // namespace ndops::cpu
