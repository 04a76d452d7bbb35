#pragma once

#include <utility>

#include "plan/plan.h"

namespace ndops::cpu {

/// The loops over one box of elements, innermost first, with a destination's and a source's
/// strides. Neighbours are merged.
struct Loops {
  struct Axis {
    int64_t extent, to, from;
  };
  int rank = 0;
  Axis axes[kMaxAxes];

  /// Axes past the last are single steps.
  Axis operator[](int axis) const { return axis < rank ? axes[axis] : Axis{1, 0, 0}; }

  /// Adds a loop outside the others.
  void add(Axis axis) {
    if (axis.extent == 1) return;
    if (rank > 0) {
      Axis& inner = axes[rank - 1];
      if (axis.to == inner.to * inner.extent && axis.from == inner.from * inner.extent) {
        inner.extent *= axis.extent;
        return;
      }
    }
    axes[rank++] = axis;
  }

  /// From arrays in a plan's order, outermost first.
  void assign(int count, const int64_t* extent, const int64_t* to, const int64_t* from) {
    rank = 0;
    for (int axis = count; axis-- > 0;) add({extent[axis], to[axis], from[axis]});
  }

  /// Whether both sides are one dense run.
  bool is_run() const { return rank == 0 || (rank == 1 && axes[0].to == 1 && axes[0].from == 1); }

  /// The offsets of the lowest source element and of one past the highest.
  std::pair<int64_t, int64_t> source_reach() const {
    int64_t low = 0, high = 1;
    for (int axis = 0; axis < rank; ++axis) {
      const int64_t span = (axes[axis].extent - 1) * axes[axis].from;
      (span < 0 ? low : high) += span;
    }
    return {low, high};
  }

  /// Calls `visit(to, from)` with the offsets at each step of the axes from `first` out.
  template <class Visit>
  void each(int first, const Visit& visit) const {
    int64_t index[kMaxAxes];
    for (int axis = first; axis < rank; ++axis) index[axis] = 0;
    for (int64_t to = 0, from = 0;;) {
      visit(to, from);
      int axis = first;
      for (; axis < rank && ++index[axis] == axes[axis].extent; ++axis) {
        index[axis] = 0;
        to -= (axes[axis].extent - 1) * axes[axis].to;
        from -= (axes[axis].extent - 1) * axes[axis].from;
      }
      if (axis >= rank) return;
      to += axes[axis].to;
      from += axes[axis].from;
    }
  }
};

}  // namespace ndops::cpu
