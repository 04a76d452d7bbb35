// Finding the first extreme element along one axis.
//
// Each lane keeps the best key that it has seen, and the number of the step at which it first saw
// it. Steps are counted in lanes as narrow as the keys, so a long axis is searched in segments.

#include "cpu/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/search_kernels.cc"
#include <hwy/foreach_target.h>

#include "cpu/lane_ops.h"

HWY_BEFORE_NAMESPACE();
namespace ndops::cpu::HWY_NAMESPACE {
namespace {

/// `Order::key`, but with one key for both zeros and one for every NaN.
template <class T>
struct FloatKey {
  Vec<T> toggle, top, numbers_end;

  HWY_INLINE FloatKey(Extremum which, DType dtype)
      : toggle(splat<T>(which == Extremum::minimum ? sign_bit(dtype) : 0)),
        top(splat<T>(std::min(largest_magnitude(dtype) + 1, magnitude_mask(dtype)))),
        numbers_end(splat<T>(-negative_nans(dtype))) {}
  HWY_INLINE Vec<T> operator()(Vec<T> x) const {
    const Vec<T> magnitude = hn::Min(hn::And(x, splat<T>(hwy::LimitsMax<T>())), top);
    const auto is_negative_number = hn::Lt(hn::Xor(x, toggle), numbers_end);
    return hn::MaskedSubOr(magnitude, is_negative_number, hn::Zero(Tag<T>()), magnitude);
  }
};

/// `Order::key`, where it flips nothing. Such a dtype has one zero, and at most one NaN.
template <class T>
struct IntegerKey {
  Vec<T> invert, bias;

  HWY_INLINE explicit IntegerKey(const Order& order)
      : invert(splat<T>(order.invert)), bias(splat<T>(order.bias)) {}
  HWY_INLINE Vec<T> operator()(Vec<T> x) const {
    x = hn::Xor(x, invert);
    return sizeof(T) == 1 ? hn::Sub(x, bias) : x;
  }
};

/// Steps count up from the lowest lane.
template <class T>
constexpr int64_t kFirstStep = sizeof(T) <= 2 ? hwy::LimitsMin<T>() : 0;
template <class T>
constexpr int64_t kSegment = int64_t{1} << std::min<size_t>(8 * sizeof(T), 30);

template <class T>
struct Best {
  Vec<T> key, step;

  HWY_INLINE void offer(Vec<T> other, Vec<T> its_step) {
    step = hn::IfThenElse(hn::Gt(other, key), its_step, step);
    key = hn::Max(key, other);
  }
};

/// Widens what a segment has found in each column, and keeps it if it beats the earlier segments.
template <class T>
HWY_NOINLINE void keep_better(int64_t* __restrict keys, int64_t* __restrict indices,
                              const T* __restrict key, const T* __restrict step, int64_t columns,
                              int64_t first_row) {
  for (int64_t i = 0; first_row == 0 && i < columns; ++i) {
    keys[i] = key[i];  // NOLINT(bugprone-signed-char-misuse): a key is signed.
    indices[i] = step[i] - kFirstStep<T>;
  }
  for (int64_t i = 0; first_row > 0 && i < columns; ++i) {
    const int64_t earlier = indices[i], own = first_row + step[i] - kFirstStep<T>;
    indices[i] = key[i] > keys[i] ? own : earlier;
    keys[i] = std::max<int64_t>(keys[i], key[i]);
  }
}

/// The prefetch distance for rows that are read one after another.
HWY_INLINE int64_t ahead_in_rows(const Fold& f, int64_t width) {
  const int64_t bytes = f.depth * width;
  return bytes > f.ahead || f.batch == 1 ? f.ahead : (f.ahead / bytes + 1) * f.batch_stride * width;
}

/// Dense rows of several vectors, the last of which overlaps the one before it.
template <class T, class Key>
HWY_NOINLINE void search_long_rows(const Search f, const Key key) {
  const Tag<T> d;
  const int64_t bytes = f.depth * sizeof(T), last = bytes - kVector,
                ahead = ahead_in_rows(f, sizeof(T));
  auto* const keys = reinterpret_cast<int64_t*>(f.keys);
  for (int64_t row = 0; row < f.batch; ++row) {
    const std::byte* const from = f.from + row * f.batch_stride * int64_t{sizeof(T)};
    for (int64_t start = 0; start < bytes; start += kSegment<T> * kVector) {
      Vec<T> step = splat<T>(kFirstStep<T>);
      Best<T> best = {splat<T>(hwy::LimitsMin<T>()), step};
      const auto read = [&](int64_t at) HWY_ATTR {
        prefetch(from + at, ahead);
        best.offer(key(load<T>(from + at)), step);
        step = hn::Add(step, splat<T>(1));
      };
      const int64_t end = std::min(start + kSegment<T> * kVector, bytes) - kVector;
      HWY_UNROLL(2)
      for (int64_t at = start; at < end; at += kVector) read(at);
      read(end);

      const Vec<T> top = hn::MaxOfLanes(d, best.key);
      if (start > 0 && hn::GetLane(top) <= keys[row]) continue;
      const auto winners = hn::Eq(best.key, top);
      const Vec<T> first =
          hn::MinOfLanes(d, hn::IfThenElse(winners, best.step, splat<T>(hwy::LimitsMax<T>())));
      const int64_t steps = hn::GetLane(first) - kFirstStep<T>;
      const size_t vector = std::min(start + steps * kVector, last);
      keys[row] = hn::GetLane(top);  // NOLINT(bugprone-signed-char-misuse): a key is signed.
      f.indices[row] = vector / sizeof(T) +
                       hn::FindKnownFirstTrue(d, hn::And(winners, hn::Eq(best.step, first)));
    }
  }
}

/// Dense rows whose every index fits a lane, so that a lane's step can be its index. Many
/// rows are then finished together: each round pairs the even and the odd lanes of two
/// vectors, until each row has one lane.
template <class T, class Key>
HWY_NOINLINE void search_short_rows(const Search f, const Key key) {
  constexpr int64_t kN = kLanes<T>, kMostRows = 64;
  const Tag<T> d;
  const int64_t bytes = f.depth * sizeof(T), ahead = ahead_in_rows(f, sizeof(T));
  const auto in_row = hn::FirstN(d, std::min(f.depth, kN));
  const Vec<T> first_indices = hn::Iota(d, kFirstStep<T>),
               last_indices = hn::Add(first_indices, splat<T>(f.depth - kN));
  auto* const found = reinterpret_cast<Best<T>*>(f.workspace.data());
  const int64_t room = std::min<int64_t>(kMostRows, f.workspace.size() / sizeof *found);
  for (int64_t top = 0; top < f.batch; top += room) {
    const int64_t rows = std::min(room, f.batch - top);
    for (int64_t row = 0; row < rows; ++row) {
      const std::byte* const from = f.from + (top + row) * f.batch_stride * int64_t{sizeof(T)};
      prefetch(from, ahead);
      Best<T> best = {hn::IfThenElse(in_row, key(load_before<T>(from, f.from_end)),
                                     splat<T>(hwy::LimitsMin<T>())),
                      first_indices};
      if (bytes > kVector) {
        Vec<T> own = first_indices;
        for (int64_t at = kVector; at < bytes - kVector; at += kVector) {
          prefetch(from + at, ahead);
          best.offer(key(load<T>(from + at)), own = hn::Add(own, splat<T>(kN)));
        }
        prefetch(from + bytes - kVector, ahead);
        best.offer(key(load<T>(from + bytes - kVector)), last_indices);
      }
      found[row] = best;
    }
    for (int64_t lanes = kN, count = rows; lanes > 1; lanes /= 2, count = (count + 1) / 2) {
      for (int64_t i = 0; i < count; i += 2) {
        const Best<T> low = found[i], high = found[std::min(i + 1, count - 1)];
        const Vec<T> even = hn::ConcatEven(d, high.key, low.key),
                     odd = hn::ConcatOdd(d, high.key, low.key);
        const Vec<T> at_even = hn::ConcatEven(d, high.step, low.step),
                     at_odd = hn::ConcatOdd(d, high.step, low.step);
        const Vec<T> at_higher = hn::IfThenElse(hn::Gt(odd, even), at_odd, at_even);
        found[i / 2] = {hn::Max(even, odd),
                        hn::MaskedMinOr(at_higher, hn::Eq(even, odd), at_even, at_odd)};
      }
    }
    alignas(kLine) T keys[kMostRows], steps[kMostRows];
    for (int64_t row = 0; row < rows; row += kN) {
      hn::Store(found[row / kN].key, d, keys + row);
      hn::Store(found[row / kN].step, d, steps + row);
    }
    keep_better(reinterpret_cast<int64_t*>(f.keys) + top, f.indices + top, keys, steps, rows, 0);
  }
}

/// Any columns, in strips whose keys and steps stay in L1. It takes four rows at a time, and
/// repeats the last to fill them.
template <class T, class Key>
HWY_NOINLINE void search_columns(const Search f, const Key key) {
  constexpr int64_t kRows = 4;
  const int64_t strip = f.workspace.size() / (2 * sizeof(T));
  T *const keys = reinterpret_cast<T*>(f.workspace.data()), *const steps = keys + strip;
  const Tag<T> d;
  const int64_t pitch = f.depth_stride * int64_t{sizeof(T)};
  const int64_t run = std::min(f.columns, strip) * sizeof(T);
  const int64_t ahead =
      f.depth <= kRows && std::abs(pitch) > run ? run : std::max(kRows, f.ahead / run) * pitch;
  for (int64_t item = 0; item < f.batch; ++item) {
    for (int64_t left = 0; left < f.columns; left += strip) {
      const std::byte* const from = f.from + (item * f.batch_stride + left) * int64_t{sizeof(T)};
      const int64_t columns = std::min(strip, f.columns - left), output = item * f.columns + left;
      for (int64_t top = 0; top < f.depth; top += kSegment<T>) {
        const int64_t rows = std::min(kSegment<T>, f.depth - top);
        for (int64_t row = 0; row < rows; row += kRows) {
          const std::byte* starts[kRows];
          Vec<T> step[kRows];
          for (int64_t i = 0; i < kRows; ++i) {
            starts[i] = from + (top + std::min(row + i, rows - 1)) * pitch;
            step[i] = splat<T>(kFirstStep<T> + row + i);
          }
          int64_t later_row = ahead, later_column = 0;  // Prefetches must go in address order.
          for (int64_t at = 0; at < columns; at += kLanes<T>) {
            Best<T> best = {splat<T>(hwy::LimitsMin<T>()), step[0]};
            if (row > 0) best = {hn::Load(d, keys + at), hn::Load(d, steps + at)};
            for (int64_t i = 0; i < kRows; ++i) {
              prefetch(starts[0], later_row + later_column * sizeof(T));
              later_column = later_column + kLanes<T> < columns ? later_column + kLanes<T> : 0;
              later_row += later_column == 0 ? pitch : 0;
              best.offer(key(load_before<T>(starts[i] + at * sizeof(T), f.from_end)), step[i]);
            }
            hn::Store(best.key, d, keys + at);
            hn::Store(best.step, d, steps + at);
          }
        }
        keep_better(reinterpret_cast<int64_t*>(f.keys) + output, f.indices + output, keys, steps,
                    columns, top);
      }
    }
  }
}

template <class T, class Key>
HWY_INLINE void search_with(const Search& f, const Key& key) {
  if (f.columns > 1 || f.depth_stride != 1) return search_columns<T>(f, key);
  const bool is_short = f.depth <= std::min<int64_t>(kSegment<T>, kLongSearchRowBytes / sizeof(T));
  is_short ? search_short_rows<T>(f, key) : search_long_rows<T>(f, key);
}

}  // namespace

void search(const Search& f, Extremum which, DType dtype) {
  with_lane(lane_bytes(dtype), [&]<class T>(T) HWY_ATTR {
    if (is_sign_magnitude(dtype)) return search_with<T>(f, FloatKey<T>(which, dtype));
    search_with<T>(f, IntegerKey<T>(order_of(which, dtype)));
  });
}

}  // namespace ndops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndops::cpu {

void search(const Search& f, Extremum which, DType dtype) {
  NDOPS_DISPATCH(search, f, which, dtype);
}

}  // namespace ndops::cpu
#endif
