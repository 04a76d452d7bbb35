// Strided copies, which know only widths.

#include <cstring>

#include "cpu/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/move_kernels.cc"
#include <hwy/foreach_target.h>

#include "cpu/simd.h"

HWY_BEFORE_NAMESPACE();
namespace ndops::cpu::HWY_NAMESPACE {
namespace {

/// `moves` is taken by value here and below: a byte store could otherwise change any field.
template <class Move>
HWY_INLINE void each_step(const Moves moves, const Move& move) {
  for (int64_t outer = 0; outer < moves.count[1]; ++outer) {
    std::byte* to = moves.to + outer * moves.to_step[1];
    const std::byte* from = moves.from + outer * moves.from_step[1];
    for (int64_t inner = 0; inner < moves.count[0]; ++inner) {
      move(to + inner * moves.to_step[0], from + inner * moves.from_step[0]);
    }
  }
}

/// Runs of under `2 * kSize` bytes, each as one move or two that overlap.
template <int64_t kSize>
void copy_short_runs(const Moves& moves, int64_t bytes) {
  if constexpr (kSize > 1) {
    if (bytes < kSize) return copy_short_runs<kSize / 2>(moves, bytes);
  }
  const int64_t ahead = moves.ahead, rest = bytes - kSize;
  each_step(moves, [=](std::byte* to, const std::byte* from) HWY_ATTR {
    prefetch(from, ahead);
    if (kSize >= 32) prefetch(from, ahead + bytes - 1);
    std::memmove(to, from, kSize);
    if (rest > 0) std::memmove(to + rest, from + rest, kSize);
  });
}

template <class T, bool kTwoVectors>
void permute_windows(const Moves moves, const Window& window, std::byte* to_end,
                     const std::byte* from_end) {
  const Tag<T> d;
  const hn::RebindToUnsigned<Tag<T>> du;
  const auto bytes = hn::LoadU(hn::Rebind<uint8_t, Tag<T>>(), window.index);
  const auto index = [&]() HWY_ATTR {
    if constexpr (sizeof(T) == 1) {
      return hn::IndicesFromVec(d, bytes);
    } else {
      return hn::IndicesFromVec(d, hn::PromoteTo(du, bytes));
    }
  }();
  const int64_t group = window.group, last = moves.count[0] - group;
  const int64_t to_step = moves.to_step[0], from_step = moves.from_step[0];
  const int64_t ahead = moves.ahead;
  const auto move = [&](std::byte* to, const std::byte* from) HWY_ATTR {
    prefetch(from, ahead);
    const Vec<T> low = load_before<T>(from, from_end);
    if constexpr (kTwoVectors) {
      prefetch(from, ahead + kVector);
      const Vec<T> high = load_before<T>(from + kVector, from_end);
      store_before(hn::TwoTablesLookupLanes(d, low, high, index), to, to_end);
    } else {
      store_before(hn::TableLookupLanes(low, index), to, to_end);
    }
  };
  const std::byte* const start = moves.from + window.start;
  for (int64_t outer = 0; outer < moves.count[1]; ++outer) {
    std::byte* to = moves.to + outer * moves.to_step[1];
    const std::byte* from = start + outer * moves.from_step[1];
    for (int64_t at = 0; at < last; at += group) move(to + at * to_step, from + at * from_step);
    move(to + last * to_step, from + last * from_step);
  }
}

/// A vector whose 16-byte blocks come from `from`, `from + step` and so on.
template <class D>
HWY_INLINE hn::Vec<D> load_blocks(D d, const std::byte* from, int64_t step) {
  if constexpr (d.MaxBytes() == 16) {
    return hn::LoadU(d, reinterpret_cast<const uint8_t*>(from));
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, load_blocks(half, from + half.MaxBytes() / 16 * step, step),
                       load_blocks(half, from, step));
  }
}

/// Transposes squares of 16 bytes a side, one in each block of a vector of `kBytes`. Rounds of
/// interleaves do that without crossing blocks, which is cheap on every instruction set.
template <class T, int64_t kBytes>
void transpose_squares(const Moves moves) {
  constexpr int64_t kSide = 16 / sizeof(T), kRows = kBytes / sizeof(T);
  if constexpr (kBytes > 16) {
    if (moves.count[0] < kRows) return transpose_squares<T, 16>(moves);
  }
  constexpr int kRounds = std::countr_zero(uint64_t{kSide});
  const hn::FixedTag<T, kRows> d;
  const hn::FixedTag<uint8_t, kBytes> bytes;
  const int64_t pitch = moves.from_step[0];
  // The last square on each side overlaps the one before it.
  for (int64_t next_row = 0; next_row < moves.count[0]; next_row += kRows) {
    const int64_t row = std::min(next_row, moves.count[0] - kRows);
    for (int64_t next_column = 0; next_column < moves.count[1]; next_column += kSide) {
      const int64_t column = std::min(next_column, moves.count[1] - kSide);
      const std::byte* from = moves.from + row * pitch + column * sizeof(T);
      // Four squares cross a cache line, so each fetches a quarter of the rows that come next.
      const int64_t first = next_column / kSide % 4 * kRows / 4;
      const int64_t ahead =
          next_row + kRows < moves.count[0] ? kRows * pitch : moves.ahead - row * pitch;
      for (int64_t i = first; i < first + (kRows + 3) / 4; ++i) prefetch(from, i * pitch + ahead);
      hn::Vec<decltype(d)> v[kSide], w[kSide];
      HWY_UNROLL(16)
      for (int i = 0; i < kSide; ++i) {
        v[i] = hn::BitCast(d, load_blocks(bytes, from + i * pitch, kSide * pitch));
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
      std::byte* to = moves.to + column * moves.to_step[1] + row * sizeof(T);
      HWY_UNROLL(16)
      for (int i = 0; i < kSide; ++i) store(v[i], to + i * moves.to_step[1]);
    }
  }
}

}  // namespace

void copy_runs(const Moves& moves, int64_t bytes, bool stream) {
  if (bytes < 2 * kVector) return copy_short_runs<kVector>(moves, bytes);
  // Where the destination is the scattered side, it is the one to prefetch: all of it, or the ends
  // of runs that bypass the cache.
  const bool scatters = moves.count[0] > 1 && moves.to_step[0] != bytes;
  const int64_t ahead = moves.ahead, later = 4 * moves.to_step[0];
  each_step(moves, [=](std::byte* to, const std::byte* from) HWY_ATTR {
    if (scatters && stream) {
      if ((reinterpret_cast<uintptr_t>(to) + later) % kLine != 0) prefetch(to, later);
      if ((reinterpret_cast<uintptr_t>(to) + later + bytes) % kLine != 0)
        prefetch(to, later + bytes);
    }
    const std::byte* const next = scatters && !stream ? to : from;
    const int64_t distance = scatters && !stream ? later : ahead;
    fill(
        {to, bytes, stream}, 1, [=](int64_t at) HWY_ATTR { return load<uint8_t>(from + at); },
        [=](int64_t at, int64_t count) HWY_ATTR { return load_bytes(from + at, count); },
        [=](int64_t at) HWY_ATTR { prefetch(next, at + distance); });
  });
}

void permute(const Moves& moves, const Window& window, int width, std::byte* to_end,
             const std::byte* from_end) {
  with_lane(width, [&]<class T>(T) HWY_ATTR {
    if (window.span > kLanes<T>) return permute_windows<T, true>(moves, window, to_end, from_end);
    permute_windows<T, false>(moves, window, to_end, from_end);
  });
}

void transpose(const Moves& moves, int width) {
  with_lane(width, [&]<class T>(T) HWY_ATTR { transpose_squares<T, kVector>(moves); });
}

}  // namespace ndops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndops::cpu {

void copy_runs(const Moves& moves, int64_t bytes, bool stream) {
  NDOPS_DISPATCH(copy_runs, moves, bytes, stream);
}
void permute(const Moves& moves, const Window& window, int width, std::byte* to_end,
             const std::byte* from_end) {
  NDOPS_DISPATCH(permute, moves, window, width, to_end, from_end);
}
void transpose(const Moves& moves, int width) { NDOPS_DISPATCH(transpose, moves, width); }

}  // namespace ndops::cpu
#endif
