// Strided copies, which know only widths.

#include <cstring>
#include <span>

#include "cpu/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/move_kernels.cc"
#include <hwy/foreach_target.h>

#include "cpu/simd.h"

HWY_BEFORE_NAMESPACE();
namespace ndops::cpu::HWY_NAMESPACE {
namespace {

/// Calls `move(to, from)` at each step of the loops from `first` out. `box` is taken by value here
/// and below: a byte store could otherwise change any field.
template <class Move>
HWY_INLINE void each_step(const Box box, int first, const Move& move) {
  box.loops.each(first, box.width, [&](Loops::Offsets at) HWY_ATTR {
    move(box.to + at.to, box.from.data + at.from);
  });
}

/// Runs of under `2 * kSize` bytes, each as one move or two that overlap.
template <int64_t kSize>
void copy_short_runs(const Box& box, int first, int64_t bytes) {
  if constexpr (kSize > 1) {
    if (bytes < kSize) return copy_short_runs<kSize / 2>(box, first, bytes);
  }
  const int64_t ahead = box.from.ahead, rest = bytes - kSize;
  each_step(box, first, [=](std::byte* to, const std::byte* from) HWY_ATTR {
    prefetch(from, ahead);
    if (kSize >= 32) prefetch(from, ahead + bytes - 1);
    std::memmove(to, from, kSize);
    if (rest > 0) std::memmove(to + rest, from + rest, kSize);
  });
}

/// A vector whose 16-byte blocks lie at `offsets[0]`, `offsets[kSide]` and so on.
template <int64_t kSide, class D>
HWY_INLINE hn::Vec<D> load_blocks(D d, const std::byte* from, const int64_t* offsets) {
  if constexpr (d.MaxBytes() == 16) {
    return hn::LoadU(d, reinterpret_cast<const uint8_t*>(from + *offsets));
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, load_blocks<kSide>(half, from, offsets + half.MaxBytes() / 16 * kSide),
                       load_blocks<kSide>(half, from, offsets));
  }
}

/// Where the rows and columns of a square lie, in bytes from its corner.
struct Pattern {
  static constexpr int64_t kUnused = INT64_MIN;
  int64_t rows[kVector] = {};  ///< In the source.
  int64_t columns[16];         ///< In the destination, by place in the 16 bytes that a row loads.
  int64_t num_rows;
  int64_t start = 0;   ///< Of those 16 bytes, from the row's first element.
  int64_t reach = 16;  ///< From there to past the last byte loaded.

  HWY_INLINE Pattern(const Box& box, const Squares& squares) : num_rows(squares.rows.elements) {
    const Loops& loops = box.loops;
    const int first = squares.rows.axis + 1;
    for (int axis = 0; axis <= squares.columns.axis; ++axis) {
      const Span& side = axis < first ? squares.rows : squares.columns;
      const int64_t span =
          ((axis < side.axis ? loops[axis].extent : side.group) - 1) * loops[axis].from;
      if (axis < first) reach += std::max<int64_t>(span, 0) * box.width;
      if (axis >= first) start += std::min<int64_t>(span, 0);
    }
    loops.list(0, squares.rows.axis, squares.rows.group, &Loops::Axis::from, box.width, rows);
    int64_t from[16], to[16];
    loops.list(first, squares.columns.axis, squares.columns.group, &Loops::Axis::to, box.width, to);
    loops.list(first, squares.columns.axis, squares.columns.group, &Loops::Axis::from, 1, from);
    std::ranges::fill(columns, kUnused);
    for (int64_t i = 0; i < squares.columns.elements; ++i) columns[from[i] - start] = to[i];
    start *= box.width;
  }
};

/// Transposes squares of 16 bytes a side, one in each block of a vector of `kBytes`. Rounds of
/// interleaves do that without crossing blocks, which is cheap on every instruction set.
template <class T, int64_t kBytes>
HWY_INLINE void transpose_square(const Pattern& pattern, std::byte* to, const std::byte* from,
                                 const PartialAccess& part, int64_t room) {
  constexpr int64_t kSide = 16 / sizeof(T);
  constexpr int kRounds = std::countr_zero(uint64_t{kSide});
  const hn::FixedTag<T, kBytes / sizeof(T)> d;
  hn::Vec<decltype(d)> v[kSide], w[kSide];
  HWY_UNROLL(16)
  for (int i = 0; i < kSide; ++i) {
    v[i] =
        hn::BitCast(d, load_blocks<kSide>(hn::FixedTag<uint8_t, kBytes>(), from, pattern.rows + i));
  }
  HWY_UNROLL(4)
  for (int round = 0; round < kRounds; ++round) {
    HWY_UNROLL(8)
    for (int i = 0; i < kSide / 2; ++i) {
      w[2 * i] = hn::InterleaveLower(d, v[i], v[i + kSide / 2]);
      w[2 * i + 1] = hn::InterleaveUpper(d, v[i], v[i + kSide / 2]);
    }
    HWY_UNROLL(16)
    for (int i = 0; i < kSide; ++i) v[i] = w[i];
  }
  HWY_UNROLL(16)
  for (int i = 0; i < kSide; ++i) {
    if (const int64_t at = pattern.columns[i]; HWY_LIKELY(at != Pattern::kUnused)) {
      part.store(hn::ResizeBitCast(Tag<T>(), v[i]), to + at, to + at + room);
    }
  }
}

template <class T>
HWY_NOINLINE void transpose_slowly(const Pattern& pattern, std::byte* to, const std::byte* from) {
  for (size_t i = 0; i < 16 / sizeof(T); ++i) {
    for (int64_t row = 0; pattern.columns[i] != Pattern::kUnused && row < pattern.num_rows; ++row) {
      std::memcpy(to + pattern.columns[i] + row * sizeof(T),
                  from + pattern.rows[row] + i * sizeof(T), sizeof(T));
    }
  }
}

template <class T, int64_t kBytes>
HWY_NOINLINE void transpose_squares(const Box box, const Squares squares) {
  constexpr int64_t kWidth = sizeof(T), kRows = kBytes / kWidth, kQuarter = (kRows + 3) / 4;
  const Pattern pattern(box, squares);
  const PartialAccess part(squares.rows.elements * kWidth);
  const std::byte* const end = box.from.data + box.loops.reach().second * kWidth;
  const Loops::Axis down = box.loops[squares.rows.axis], across = box.loops[squares.columns.axis];
  const int64_t height = squares.rows.group, breadth = squares.columns.group;
  const int64_t to_step = across.to * kWidth, from_step = across.from * kWidth;
  box.loops.each(squares.columns.axis + 1, kWidth, [&](Loops::Offsets at) HWY_ATTR {
    // The last square on each side overlaps the one before it.
    for (int64_t next_row = 0; next_row < down.extent; next_row += height) {
      const int64_t row = std::min(next_row, down.extent - height);
      std::byte* to = box.to + at.to + row * down.to * kWidth;
      const std::byte* from = box.from.data + pattern.start + at.from + row * down.from * kWidth;
      const int64_t room = (down.extent - row) * down.to * kWidth;
      const int64_t ahead = next_row + height < down.extent
                                ? height * down.from * kWidth
                                : box.from.ahead - row * down.from * kWidth;
      for (int64_t left = across.extent - breadth, first_row = 0;;
           first_row = (first_row + kQuarter) & (kRows - 1)) {
        // Four squares cross a cache line, so each fetches a quarter of the rows that come next.
        for (int64_t i = 0; i < kQuarter; ++i) prefetch(from, ahead + pattern.rows[first_row + i]);
        if (HWY_LIKELY(end - from >= pattern.reach)) {
          transpose_square<T, kBytes>(pattern, to, from, part, room);
        } else {
          transpose_slowly<T>(pattern, to, from);
        }
        if (left == 0) break;
        const int64_t steps = std::min(left, breadth);
        left -= steps;
        to += steps * to_step;
        from += steps * from_step;
      }
    }
  });
}

}  // namespace

void copy_runs(const Box& box) {
  const int first = box.loops[0].to == 1 && box.loops[0].from == 1;
  const int64_t bytes = (first == 1 ? box.loops[0].extent : 1) * box.width;
  if (bytes < 2 * kVector) return copy_short_runs<kVector>(box, first, bytes);
  if (bytes >= kMemmoveBytes && box.from.level == Level::core && !box.stream) {
    return each_step(box, first,
                     [=](std::byte* to, const std::byte* from) { std::memmove(to, from, bytes); });
  }
  // If the runs are scattered in the destination, prefetch that and not the source. With streaming
  // stores, only the partial lines at each run's ends go through the cache and need it.
  const int64_t step = box.loops[first].to * box.width, later = 4 * step, ahead = box.from.ahead;
  const bool scatters = step != 0 && step != bytes, stream = box.stream;
  each_step(box, first, [=](std::byte* to, const std::byte* from) HWY_ATTR {
    if (scatters && stream) {
      if ((reinterpret_cast<uintptr_t>(to) + later) % kLine != 0) prefetch(to, later);
      if ((reinterpret_cast<uintptr_t>(to) + later + bytes) % kLine != 0)
        prefetch(to, later + bytes);
    }
    const std::byte* const next = scatters && !stream ? to : from;
    const int64_t distance = scatters && !stream ? later : ahead;
    fill(
        {to, bytes, stream}, 1, [=](int64_t at) HWY_ATTR { return load<uint8_t>(from + at); },

        [=](int64_t at) HWY_ATTR { prefetch(next, at + distance); });
  });
}

void transpose(const Box& box, const Squares& squares) {
  with_lane(box.width, [&]<class T>(T) HWY_ATTR {
    if (squares.rows.elements * sizeof(T) <= 16) return transpose_squares<T, 16>(box, squares);
    transpose_squares<T, kVector>(box, squares);
  });
}

}  // namespace ndops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndops::cpu {

void copy_runs(const Box& box) { NDOPS_DISPATCH(copy_runs, box); }
void transpose(const Box& box, const Squares& squares) { NDOPS_DISPATCH(transpose, box, squares); }

}  // namespace ndops::cpu
#endif
