#pragma once

#include "cpu/interpreter.h"
#include "cpu/tile_io.h"
#include "cpu/traffic.h"

namespace ndops::cpu {

/// Reads a tile of each input and runs the program on them.
class Evaluator {
 public:
  Evaluator(const Plan& plan, Scratch& scratch, int64_t tile_elements, const Traffic& traffic)
      : plan_(plan),
        interpreter_(plan, scratch, tile_elements),
        readers_(reinterpret_cast<Reader*>(scratch.take(plan.num_inputs * sizeof(Reader)))) {
    const bool unpacks = std::ranges::any_of(plan.inputs(), &Operand::is_packed);
    std::byte* spare = unpacks ? scratch.take(Reader::spare_bytes(tile_elements)) : nullptr;
    for (int i = 0; i < plan.num_inputs; ++i) {
      new (readers_ + i) Reader(plan, plan.in[i], scratch, tile_elements, spare, traffic.ahead_each,
                                traffic.level);
      scalars_ |= uint32_t{plan.size(plan.in[i]) == 1} << i;
    }
    if (std::popcount(scalars_) == plan.num_inputs) scalars_ = 0;
  }

  /// Returns where the results lie, which need not be `out`.
  Input evaluate(const Tile& tile, const Run& out) {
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
  static_assert(std::is_trivially_destructible_v<Reader>);

  const Plan& plan_;
  Interpreter interpreter_;
  uint32_t scalars_ = 0;  ///< A bit for each input that the steps take as one.
  Reader* readers_;       ///< Too large for the stack.
};

}  // namespace ndops::cpu
