#include "cpu/mover.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "cpu/targets.h"

namespace ndops::cpu {

void Mover::prepare(int width) {
  width_ = width;
  // The fast kernels write upwards, so a reversed destination becomes a reversed source.
  to_start_ = from_start_ = 0;
  for (Loops::Axis& axis : std::span(loops.axes, loops.rank)) {
    if (axis.to > 0) continue;
    to_start_ += (axis.extent - 1) * axis.to;
    from_start_ += (axis.extent - 1) * axis.from;
    axis = {axis.extent, -axis.to, -axis.from};
  }
  if (width > 8 || loops.is_run() || !(try_permute() || try_transpose())) use_runs();
}

/// Looks for a window of several runs whose source fits two vectors: short rows, steps, reversals
/// and broadcasts all do.
bool Mover::try_permute() {
  run_ = 1;
  for (int axis = 0; axis < loops.rank; run_ *= loops[axis++].extent) {
    if (loops[axis].to != run_) return false;
  }
  const int64_t lanes = vector_bytes() / width_;
  int64_t count = 1, span = 1, low = 0, steps[kMaxAxes];
  for (first_ = 0;; ++first_) {
    const auto [extent, to, from] = loops[first_];
    int64_t fit = extent;
    if (fit * count > lanes) fit = lanes / count;
    if (span + (fit - 1) * std::abs(from) > 2 * lanes)
      fit = (2 * lanes - span) / std::abs(from) + 1;
    steps[first_] = fit;
    count *= fit;
    span += (fit - 1) * std::abs(from);
    low += std::min<int64_t>((fit - 1) * from, 0);
    if (fit < extent || first_ + 1 == loops.rank) break;
  }
  if (count <= (loops[0].from == 1 ? loops[0].extent : 1)) return false;
  // So small a window loses to a transposition.
  if (count * width_ < 16 && try_transpose()) return true;

  window_.group = steps[first_];
  window_.start = low * width_;
  window_.span = static_cast<int>(span);
  uint8_t* index = window_.index;
  std::memset(index, static_cast<int>(-low), sizeof window_.index);
  for (int64_t axis = 0, known = 1; axis <= first_; known *= steps[axis++]) {
    const int64_t from = loops.axes[axis].from, end = known * steps[axis];
    for (int64_t i = 0; i < known; ++i) {
      for (int64_t at = i, place = index[i]; at < end; at += known, place += from)
        index[at] = place;
    }
  }
  from_end_ = loops.source_reach().second;
  kernel_ = Kernel::permute;
  return true;
}

bool Mover::try_transpose() {
  Loops::Axis *const begin = loops.axes, *const end = begin + loops.rank;
  const auto dense = [&](int64_t Loops::Axis::*side) {
    return std::find_if(
        begin, end, [&](const Loops::Axis& x) { return x.*side == 1 && x.extent * width_ >= 16; });
  };
  if (dense(&Loops::Axis::to) == end || dense(&Loops::Axis::from) == end ||
      dense(&Loops::Axis::to) == dense(&Loops::Axis::from)) {
    return false;
  }
  std::swap(begin[0], *dense(&Loops::Axis::to));
  std::swap(begin[1], *dense(&Loops::Axis::from));
  first_ = 0;
  kernel_ = Kernel::transpose;
  return true;
}

void Mover::use_runs() {
  first_ = loops[0].to == 1 && loops[0].from == 1;
  run_ = first_ == 1 ? loops[0].extent : 1;
  kernel_ = Kernel::runs;
  // The box is in cache, so the order matters less than that the inner loop be long.
  if (loops.rank > first_ && loops[first_].extent < 8) {
    std::swap(loops.axes[first_],
              *std::ranges::max_element(loops.axes + first_, loops.axes + loops.rank, {},
                                        &Loops::Axis::extent));
  }
}

void Mover::run(std::byte* to, Input input, bool stream) const {
  to += to_start_ * width_;
  const std::byte* from = input.data + from_start_ * width_;
  const Loops::Axis inner = loops[first_], outer = loops[first_ + 1];
  Moves moves = {.count = {inner.extent, outer.extent},
                 .to_step = {inner.to * width_, outer.to * width_},
                 .from_step = {inner.from * width_, outer.from * width_},
                 .ahead = input.ahead};
  loops.each(first_ + 2, [&](int64_t to_offset, int64_t from_offset) {
    moves.to = to + to_offset * width_;
    moves.from = from + from_offset * width_;
    switch (kernel_) {
      case Kernel::runs:
        return copy_runs(moves, run_ * width_, stream);
      case Kernel::permute:
        return permute(moves, window_, width_, to + run_ * width_, from + from_end_ * width_);
      case Kernel::transpose:
        return transpose(moves, width_);
    }
  });
}

}  // namespace ndops::cpu
