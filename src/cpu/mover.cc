// Choosing the kernel for a strided copy, by the elements that each would move in a cycle.
//
// Example: float32 in 64-byte vectors, from a row-major 1000x3 array to a row-major 3x1000 one. The
// loops, innermost first, are {1000 steps, to 1, from 3} and {3 steps, to 1000, from 1}.
//
//   runs       The inner loop is not dense in the source, so a run is one element: 1 / 2.9 = 0.34.
//   windows    Two vectors of the source hold 32 elements, so 11 steps of 3: 11 / (2 + 1) = 3.7.
//   transpose  A square would be 16 rows by 3 columns, in 16 loads: 48 / (6 + 16 + 3) = 1.9.
//
// Windows win, and as they fill over half a vector the squares are not even tried. With 300 columns
// a window would be a single element, and squares of 16 by 4 would win.

#include "cpu/mover.h"

#include <algorithm>
#include <cstdlib>
#include <new>
#include <span>

#include "cpu/overrides.h"

namespace ndops::cpu {
namespace {

/// How many steps of further loops one access of `limit` elements can still cover.
struct Footprint {
  int64_t limit, span = 1;

  int64_t fit(int64_t steps, int64_t stride) const {
    stride = std::abs(stride);
    return span + (steps - 1) * stride > limit ? (limit - span) / stride + 1 : steps;
  }
  void take(int64_t steps, int64_t stride) { span += (steps - 1) * std::abs(stride); }
};

/// The largest window, if the first `scattered` loops take a load for each of their steps.
Window find_window(const Loops& loops, int width, int scattered) {
  const int64_t lanes = lanes_in(vector_bytes(), width), reach = scattered > 0 ? lanes : 2 * lanes;
  Footprint to = {lanes}, from = {reach}, other = {reach};
  for (int axis = 0;; ++axis) {
    const Loops::Axis& loop = loops.axes[axis];
    int64_t group = to.fit(loop.extent, to.span);
    if (axis >= scattered) {
      group = other.fit(from.fit(group, loop.from), loop.other);
      from.take(group, loop.from);
      other.take(group, loop.other);
    }
    to.span *= group;
    if (group < loop.extent || loops[axis + 1].to != to.span) {
      return {{axis, group, to.span}, scattered, group == lanes};
    }
  }
}

/// Among the loops from `axis` out, moves the one with the lowest `rank(loop)` to position `axis`.
template <class Rank>
const Loops::Axis& move_inwards(Loops& loops, int axis, const Rank& rank) {
  Loops::Axis* const best =
      std::ranges::min_element(loops.axes + axis, loops.axes + loops.rank, {}, rank);
  std::rotate(loops.axes + axis, best, best + 1);
  return loops.axes[axis];
}

/// Orders the loops for squares whose rows end with loop `last`. The result is empty if the loops
/// allow no squares.
Squares find_squares(Loops& loops, int width, int last) {
  Squares squares = {{0, 0, 1}, {0, 0, 1}};
  auto& [rows, columns] = squares;
  const int64_t lanes = lanes_in(vector_bytes(), width);
  for (int axis = 0; axis <= last; ++axis) {
    const Loops::Axis& loop = move_inwards(loops, axis, &Loops::Axis::to);
    const int64_t group = std::min(loop.extent, lanes / rows.elements);
    if (loop.to != rows.elements || group < 2 || (group < loop.extent && axis < last)) return {};
    rows = {axis, group, rows.elements * group};
  }
  Footprint block = {lanes_in(16, width)};
  for (int axis = last + 1; axis < loops.rank; ++axis) {
    // A stride of 0 wraps to the highest rank, so a loop that broadcasts the source comes last.
    const Loops::Axis& loop = move_inwards(loops, axis, [](const Loops::Axis& x) {
      return static_cast<uint64_t>(std::abs(x.from)) - 1;
    });
    const int64_t group = std::abs(loop.from) < block.span ? 1 : block.fit(loop.extent, loop.from);
    if (group == 1 && axis > last + 1) break;
    columns = {axis, group, columns.elements * group};
    block.take(group, loop.from);
    if (group < loop.extent) break;
  }
  return squares;
}

// Elements a cycle, roughly, for each kernel.

float rate(const Window& window, const Loops& loops) {
  const int64_t loads = window.scattered > 0 ? loops[window.scattered].to : 1;
  return static_cast<float>(window.elements) / (kWindowCycles + static_cast<float>(loads));
}

float rate(const Squares& squares, int width) {
  const int64_t loads = lanes_in(squares.rows.elements * width <= 16 ? 16 : vector_bytes(), width);
  return static_cast<float>(squares.rows.elements * squares.columns.elements) /
         (kSquareCycles + static_cast<float>(loads + squares.columns.elements));
}

}  // namespace

void Mover::prepare(DType dtype, Sign sign, std::optional<Extremum> extremum) {
  width_ = lane_bytes(dtype);
  action_ = {dtype, sign, extremum};
  to_start_ = from_start_ = 0;
  if (loops[0].to != 1) {  // The inner loop had one step, and was left out.
    std::copy_backward(loops.axes, loops.axes + loops.rank, loops.axes + loops.rank + 1);
    loops.axes[0] = {1, 1};
    ++loops.rank;
  }
  kernel_ = Kernel::windows;
  // Built in place, as a copy would defeat store-to-load forwarding.
  new (&window_) Window(find_window(loops, width_, 0));
  lengthen_kernel_loop(window_.axis + 1);
}

void Mover::prepare(int width) {
  width_ = width;
  action_ = {};
  // The fast kernels write upwards, so a reversed destination becomes a reversed source.
  to_start_ = from_start_ = 0;
  for (Loops::Axis& axis : std::span(loops.axes, loops.rank)) {
    if (axis.to > 0) continue;
    to_start_ += (axis.extent - 1) * axis.to;
    from_start_ += (axis.extent - 1) * axis.from;
    axis = {axis.extent, -axis.to, -axis.from};
  }
  const bool in_runs = loops[0].to == 1 && loops[0].from == 1;
  const int64_t run = in_runs ? loops[0].extent : 1;
  kernel_ = Kernel::runs;
  int64_t runs = 1;
  for (int axis = in_runs; axis < loops.rank; ++axis) runs *= loops.axes[axis].extent;
  if (width <= 8 && runs > kFewRuns && 2 * run * width <= vector_bytes() &&
      !overrides.no_fast_paths) {
    choose(run);
  }
  if (kernel_ != Kernel::transpose)
    lengthen_kernel_loop(kernel_ == Kernel::runs ? in_runs : window_.axis + 1);
}

/// Looks for a kernel that beats copying `run` elements at a time.
void Mover::choose(int64_t run) {
  float best = static_cast<float>(run) / kRunCycles;

  for (int scattered = 0;
       loops[0].to == 1 && scattered < loops.rank && loops[scattered].to <= kMostScatteredLoads;
       ++scattered) {
    const Window window = find_window(loops, width_, scattered);
    if (window.axis < scattered) break;
    if (const float speed = rate(window, loops); speed > best) {
      best = speed;
      kernel_ = Kernel::windows;
      window_ = window;
    }
    if (scattered == 0 && 2 * window.elements * width_ > vector_bytes()) return;  // Good enough.
  }
  const Loops original = loops;
  for (int last = 0; last + 1 < original.rank; ++last) {
    Loops sorted = original;
    const Squares squares = find_squares(sorted, width_, last);
    if (squares.rows.elements == 0) break;
    if (const float speed = rate(squares, width_); speed > best) {
      best = speed;
      kernel_ = Kernel::transpose;
      squares_ = squares;
      loops = sorted;
    }
  }
}

/// If loop `axis`, which the kernel itself runs, is short, swaps in the longest of the outer loops.
/// The box is in cache, so that matters more than the order of memory.
void Mover::lengthen_kernel_loop(int axis) {
  if (axis + 1 >= loops.rank || loops[axis].extent >= kLongLoopSteps) return;
  int64_t bytes = width_;
  for (int i = 0; i <= axis; ++i) bytes *= loops[i].extent;
  if (bytes > kLongLoopBytes) return;
  move_inwards(loops, axis, [](const Loops::Axis& x) { return -x.extent; });
}

}  // namespace ndops::cpu
