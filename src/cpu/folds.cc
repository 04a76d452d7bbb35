// A *fold* removes one reduced loop. It sees the box as [batch][depth][columns]: the loop itself is
// the depth, the dense loops inside it are the columns, and the rest are the batch.
//
// Example: a dense box of shape (5, 40, 6, 8), reduced over axes 1 and 3.
//
//   fold 1  Axis 1 is the longest: batch 5, depth 40, columns 6 * 8. The columns include axis 3,
//           though it is reduced too, as that keeps vectors full. Lanes become keys as they are
//           loaded, and (5, 6, 8) keys go to a stage buffer.
//   fold 2  Axis 3: batch 5 * 6, depth 8, columns 1. It reads a fortieth of what the first did, and
//           writes the (5, 6) keys of the outputs.

#include "cpu/folds.h"

#include <algorithm>

#include "cpu/mover.h"

namespace ndops::cpu {
namespace {

/// The longest reduced loop, which leaves the least for later folds; -1 if none is reduced.
int longest_reduced(const Loops& loops) {
  int best = -1;
  for (int axis = 0; axis < loops.rank; ++axis) {
    if (loops[axis].to == 0 && (best < 0 || loops[axis].extent >= loops[best].extent)) best = axis;
  }
  return best;
}

/// The inner loops that a fold takes as one run of columns, whether they are kept or reduced.
struct Columns {
  int rank = 0;
  int64_t span = 1, elements = 1;

  /// Where the loops leave small gaps, a deep fold reads the gaps as columns too, to get longer
  /// runs. `close_gaps` then drops their keys.
  Columns(const Loops& loops, int axis, int width) {
    const bool deep = axis >= 0 && loops[axis].extent >= kSparsestColumns;
    for (; rank < (axis < 0 ? loops.rank : axis); ++rank) {
      const Loops::Axis loop = loops[rank];
      const int64_t gap = loop.from - span, wider = span + (loop.extent - 1) * loop.from;
      if (gap != 0 &&
          !(deep && gap > 0 && gap * width < kLine && span * width < kShortColumnsBytes &&
            wider <= kSparsestColumns * elements * loop.extent)) {
        break;
      }
      span = wider;
      elements *= loop.extent;
    }
  }
};

/// Copies keys densely to `to`, and leaves `loops` over them.
const std::byte* close_gaps(Loops& loops, int width, const std::byte* from, std::byte* to) {
  Mover mover;
  const int rank = std::exchange(loops.rank, 0);
  for (int64_t axis = 0, count = 1; axis < rank; ++axis) {
    const Loops::Axis loop = loops.axes[axis];
    mover.loops.add(loop.extent, count, loop.from);
    loops.add(loop.extent, loop.to, count);
    count *= loop.extent;
  }
  mover.prepare(width);
  mover.run(to, {from, 0});
  return to;
}

}  // namespace

void reduction_loops(const Plan& plan, const int64_t* extent, const int64_t* strides,
                     Loops& loops) {
  loops.rank = 0;
  int64_t outputs = 1;
  for (int axis = plan.rank; axis-- > 0;) {
    const bool kept = plan.out.stride[axis] != 0;
    loops.add(extent[axis], kept ? outputs : 0, strides[axis]);
    if (kept) outputs *= extent[axis];
  }
}

bool folds_well(const Loops& loops, int width) {
  const int axis = longest_reduced(loops);
  const Columns columns(loops, axis, width);
  if (columns.rank < axis && columns.span * width < kLine) return false;
  Loops batches;
  for (int i = columns.rank; i < loops.rank; ++i) {
    if (i != axis) batches.add(loops[i].extent, 0, loops[i].from);
  }
  return axis < 0 || batches.rank <= 1 ||
         columns.elements * loops[axis].extent * batches[0].extent * width >= kLeastFoldBytes;
}

void fold_box(Loops& loops, int width, const Input& input, const Keying& keying, std::byte* keys,
              std::byte* const stages[2]) {
  static constexpr Keying kAsTheyAre;
  const Keying* how = &keying;
  Input from = {input.data, input.ahead, input.level};
  for (int stage = 0;; how = &kAsTheyAre) {
    const int axis = longest_reduced(loops);
    const Columns columns(loops, axis, width);
    const Loops::Axis depth = axis < 0 ? Loops::Axis{1} : loops[axis];
    const std::byte* const from_end = from.data + loops.reach().second * width;
    // Rewrite `loops` to describe this fold's keys: the columns keep their strides, and the batch
    // loops become dense outside them.
    Loops batches;
    const int rank = std::exchange(loops.rank, columns.rank);
    for (int64_t i = columns.rank, count = columns.span; i < rank; ++i) {
      if (i == axis) continue;
      const Loops::Axis loop = loops.axes[i];
      batches.add(loop.extent, count, loop.from);
      loops.add(loop.extent, loop.to, count);
      count *= loop.extent;
    }
    const bool last = std::none_of(loops.axes, loops.axes + loops.rank,
                                   [](const Loops::Axis& loop) { return loop.to == 0; });
    const bool gaps = columns.span > columns.elements;
    std::byte* to = last && !gaps ? keys : stages[stage++ % 2];
    batches.each(1, width, [&](Loops::Offsets at) {
      fold({to + at.to, from.data + at.from, from_end, batches[0].extent, batches[0].from,
            depth.extent, depth.from, columns.span, from.ahead, from.level},
           *how, width);
    });
    from = {to, 0};
    if (gaps) from.data = close_gaps(loops, width, to, last ? keys : stages[stage++ % 2]);
    if (last) return;
  }
}

}  // namespace ndops::cpu
