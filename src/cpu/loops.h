#pragma once

#include <utility>

#include "plan/plan.h"

namespace ndops::cpu {

/// The loops over one box of elements, innermost first, with the strides of a destination and of
/// one source or two. Neighbours are merged.
struct Loops {
  struct Axis {
    int64_t extent, to, from, other;
  };
  /// One of `Axis`'s strides.
  using Side = int64_t Axis::*;

  int rank = 0;
  Axis axes[kMaxAxes];

  Loops() {}  // NOLINT(modernize-use-equals-default): see Dims.
  Loops(const Loops& loops) { *this = loops; }
  /// Copies only the loops in use.
  Loops& operator=(const Loops& loops) {
    for (int axis = 0; axis < loops.rank; ++axis) axes[axis] = loops.axes[axis];
    rank = loops.rank;
    return *this;
  }

  /// Axes past the last are single steps.
  Axis operator[](int axis) const { return axis < rank ? axes[axis] : Axis{1}; }

  /// Adds a loop outside the others.
  void add(int64_t extent, int64_t to, int64_t from, int64_t other = 0) {
    if (extent == 1) return;
    if (rank > 0) {
      Axis& inner = axes[rank - 1];
      if (to == inner.to * inner.extent && from == inner.from * inner.extent &&
          other == inner.other * inner.extent) {
        inner.extent *= extent;
        return;
      }
    }
    axes[rank++] = {extent, to, from, other};
  }

  /// From arrays in a plan's order, outermost first.
  void assign(int count, const int64_t* extent, const int64_t* to, const int64_t* from,
              const int64_t* other = nullptr) {
    rank = 0;
    for (int axis = count; axis-- > 0;) {
      add(extent[axis], to[axis], from[axis], other != nullptr ? other[axis] : 0);
    }
  }

  /// Whether the destination and the first source are one dense run.
  bool is_run() const { return rank == 0 || (rank == 1 && axes[0].to == 1 && axes[0].from == 1); }

  /// The offsets of a side's lowest element and of one past its highest.
  std::pair<int64_t, int64_t> reach(Side side = &Axis::from) const {
    int64_t low = 0, high = 1;
    for (int axis = 0; axis < rank; ++axis) {
      const int64_t span = (axes[axis].extent - 1) * (axes[axis].*side);
      (span < 0 ? low : high) += span;
    }
    return {low, high};
  }

  /// Lists a side's offsets, times `scale`, over the loops `first` to `last`, with only `group`
  /// steps of the last. Returns how many there are.
  int64_t list(int first, int last, int64_t group, Side side, int64_t scale,
               int64_t* offsets) const {
    int64_t count = 1;
    offsets[0] = 0;
    for (int axis = first; axis <= last; ++axis) {
      const int64_t end = count * (axis < last ? axes[axis].extent : group);
      const int64_t stride = (axes[axis].*side) * scale;
      for (int64_t i = 0; i < count; ++i) {
        for (int64_t at = i + count, offset = offsets[i]; at < end; at += count)
          offsets[at] = offset += stride;
      }
      count = end;
    }
    return count;
  }

  struct Offsets {
    int64_t to, from, other;
  };

  /// Calls `visit` with the offsets, times `scale`, at each step of the loops from `first` out.
  template <class Visit>
  [[gnu::always_inline]] void each(int first, int64_t scale, const Visit& visit) const {
    const auto move = [scale](Offsets& at, const Axis& loop, int64_t steps) {
      at.to += steps * scale * loop.to;
      at.from += steps * scale * loop.from;
      at.other += steps * scale * loop.other;
    };
    int64_t index[kMaxAxes];
    for (int axis = first + 1; axis < rank; ++axis) index[axis] = 0;
    const Axis inner = (*this)[first];
    for (Offsets start = {};;) {
      Offsets at = start;
      for (int64_t i = 0; i < inner.extent; ++i, move(at, inner, 1)) visit(at);
      int axis = first + 1;
      for (; axis < rank && ++index[axis] == axes[axis].extent; ++axis) {
        index[axis] = 0;
        move(start, axes[axis], 1 - axes[axis].extent);
      }
      if (axis >= rank) return;
      move(start, axes[axis], 1);
    }
  }
};

}  // namespace ndops::cpu
