#pragma once

#include "cpu/kernels.h"

// Reducing a box one axis at a time, down to its outputs' keys.
namespace ndops::cpu {

/// The loops of a box of `extent`, in a plan's order, whose elements lie at `strides`. `to` counts
/// the outputs, and is 0 in a reduced loop.
void reduction_loops(const Plan& plan, const int64_t* extent, const int64_t* strides, Loops& loops);

/// Whether the first fold of these loops keeps its vectors full, and its kernel busy for long
/// enough to pay for the call. If not, gathering the elements first is quicker.
bool folds_well(const Loops& loops, int width);

/// Folds the reduced loops, the longest first, and uses up `loops`. Folds before the last write to
/// the two `stages` in turn.
void fold_box(Loops& loops, int width, const Input& input, const Keying& keying, std::byte* keys,
              std::byte* const stages[2]);

}  // namespace ndops::cpu
