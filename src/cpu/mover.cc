#include "cpu/mover.h"

#include <algorithm>
#include <cstdlib>
#include <span>

namespace ndops::cpu {
namespace {

/// Takes loops into one access, for as long as their elements lie within `limit` on one side.
struct Room {
  int64_t limit, span = 1;

  int64_t fit(int64_t steps, int64_t stride) const {
    stride = std::abs(stride);
    return span + (steps - 1) * stride > limit ? (limit - span) / stride + 1 : steps;
  }
  void take(int64_t steps, int64_t stride) { span += (steps - 1) * std::abs(stride); }
};

/// The largest window, if the first `far` loops take a load for each of their steps.
Window find_window(const Loops& loops, int width, int far) {
  const int64_t lanes = lanes_in(vector_bytes(), width), reach = far > 0 ? lanes : 2 * lanes;
  Room to = {lanes}, from = {reach}, other = {reach};
  for (int axis = 0;; ++axis) {
    const Loops::Axis& loop = loops.axes[axis];
    int64_t group = to.fit(loop.extent, to.span);
    if (axis >= far) {
      group = other.fit(from.fit(group, loop.from), loop.other);
      from.take(group, loop.from);
      other.take(group, loop.other);
    }
    to.span *= group;
    if (group < loop.extent || loops[axis + 1].to != to.span) {
      return {{axis, group, to.span}, far, group == lanes};
    }
  }
}

/// Of the loops from `axis` on, brings that of the lowest `rank` to `axis`.
template <class Rank>
const Loops::Axis& promote(Loops& loops, int axis, const Rank& rank) {
  Loops::Axis* const best =
      std::ranges::min_element(loops.axes + axis, loops.axes + loops.rank, {}, rank);
  std::rotate(loops.axes + axis, best, best + 1);
  return loops.axes[axis];
}

/// Orders the loops for squares whose rows end with loop `last`. No elements mean that there are
/// none.
Squares find_squares(Loops& loops, int width, int last) {
  Squares squares = {{0, 0, 1}, {0, 0, 1}};
  auto& [rows, columns] = squares;
  const int64_t lanes = lanes_in(vector_bytes(), width);
  for (int axis = 0; axis <= last; ++axis) {
    const Loops::Axis& loop = promote(loops, axis, &Loops::Axis::to);
    const int64_t group = std::min(loop.extent, lanes / rows.elements);
    if (loop.to != rows.elements || group < 2 || (group < loop.extent && axis < last)) return {};
    rows = {axis, group, rows.elements * group};
  }
  Room block = {lanes_in(16, width)};
  for (int axis = last + 1; axis < loops.rank; ++axis) {
    // A loop along which the source stands still comes last.
    const Loops::Axis& loop = promote(loops, axis, [](const Loops::Axis& x) {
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
  const int64_t loads = window.far > 0 ? loops[window.far].to : 1;
  return static_cast<float>(window.elements) / static_cast<float>(2 + loads);
}

float rate(const Squares& squares, int width) {
  const int64_t loads = lanes_in(squares.rows.elements * width <= 16 ? 16 : vector_bytes(), width);
  return static_cast<float>(squares.rows.elements * squares.columns.elements) /
         static_cast<float>(6 + loads + squares.columns.elements);
}

}  // namespace

void Mover::prepare(const Action& action) {
  if (action.order == nullptr && action.sign == Sign::keep) {
    return prepare(lane_bytes(action.dtype));
  }
  width_ = lane_bytes(action.dtype);
  action_ = {action.dtype, action.sign, action.order};  // One wide load would stall.
  to_start_ = from_start_ = 0;
  if (loops[0].to != 1) {  // The inner loop had one step, and was left out.
    std::copy_backward(loops.axes, loops.axes + loops.rank, loops.axes + loops.rank + 1);
    loops.axes[0] = {1, 1};
    ++loops.rank;
  }
  kernel_ = Kernel::windows;
  window_ = find_window(loops, width_, 0);
  lengthen(window_.axis + 1);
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
  // A few runs are copied sooner than a better kernel is chosen and set up.
  int64_t runs = 1;
  for (int axis = in_runs; axis < loops.rank; ++axis) runs *= loops.axes[axis].extent;
  if (width <= 8 && runs > 64 && 2 * run * width <= vector_bytes()) choose(run);
  if (kernel_ != Kernel::transpose) lengthen(kernel_ == Kernel::runs ? in_runs : window_.axis + 1);
}

/// Looks for a kernel that beats copying `run` elements at a time.
void Mover::choose(int64_t run) {
  float best = static_cast<float>(run) / 2.9F;  // A run costs a little less than a window.

  for (int far = 0; loops[0].to == 1 && far < loops.rank && loops[far].to <= kMostFarSteps; ++far) {
    const Window window = find_window(loops, width_, far);
    if (window.axis < far) break;
    if (const float speed = rate(window, loops); speed > best) {
      best = speed;
      kernel_ = Kernel::windows;
      window_ = window;
    }
    if (far == 0 && 2 * window.elements * width_ > vector_bytes()) return;  // Good enough.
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

/// The box is in cache, so the order matters less than that the kernel's own loop be long.
void Mover::lengthen(int axis) {
  if (axis + 1 >= loops.rank || loops[axis].extent >= 8) return;
  int64_t bytes = width_;
  for (int i = 0; i <= axis; ++i) bytes *= loops[i].extent;
  if (bytes > 512) return;  // Enough to pay for a call.
  promote(loops, axis, [](const Loops::Axis& x) { return -x.extent; });
}

}  // namespace ndops::cpu
