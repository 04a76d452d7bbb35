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

/// Dense rows. The last vector of each overlaps the one before it.
template <class T, class Key>
HWY_NOINLINE void search_rows(const Fold f, const Key key, int64_t* indices) {
  const Tag<T> d;
  const int64_t bytes = f.depth * sizeof(T), last = std::max<int64_t>(bytes - kVector, 0);
  const int64_t pitch = f.batch_stride * int64_t{sizeof(T)};
  const int64_t ahead = bytes > f.ahead || f.batch == 1 ? f.ahead : (f.ahead / bytes + 1) * pitch;
  const auto in_row = hn::FirstN(d, std::min(f.depth, kLanes<T>));
  const Vec<T> one = splat<T>(1);
  for (int64_t row = 0; row < f.batch; ++row) {
    const std::byte* const from = f.from + row * pitch;
    int64_t best_key = 0, best_at = 0;
    for (int64_t start = 0; start < bytes; start += kSegment<T> * kVector) {
      Vec<T> step = splat<T>(kFirstStep<T>);
      Best<T> best = {splat<T>(hwy::LimitsMin<T>()), step};
      const int64_t end = std::min(start + kSegment<T> * kVector, bytes);
      int64_t at = start;
      for (; at + 2 * kVector <= end; at += 2 * kVector) {
        for (const int64_t next : {at, at + kVector}) {
          prefetch(from + next, ahead);
          best.offer(key(load<T>(from + next)), step);
          step = hn::Add(step, one);
        }
      }
      for (; at < end; at += kVector, step = hn::Add(step, one)) {
        prefetch(from + at, ahead);
        const Vec<T> keys = key(load_before<T>(from + std::min(at, last), f.from_end));
        best.offer(hn::IfThenElse(in_row, keys, best.key), step);
      }
      const Vec<T> top = hn::MaxOfLanes(d, best.key);
      if (start > 0 && hn::GetLane(top) <= best_key) continue;
      auto winners = hn::Eq(best.key, top);
      int64_t vector = 0;
      if (last > 0) {
        const Vec<T> first =
            hn::MinOfLanes(d, hn::IfThenElse(winners, best.step, splat<T>(hwy::LimitsMax<T>())));
        winners = hn::And(winners, hn::Eq(best.step, first));
        vector = std::min(start + (hn::GetLane(first) - kFirstStep<T>)*kVector, last);
      }
      best_key = hn::GetLane(top);
      best_at = size_t(vector) / sizeof(T) + hn::FindKnownFirstTrue(d, winners);
    }
    reinterpret_cast<int64_t*>(f.keys)[row] = best_key;
    indices[row] = best_at;
  }
}

/// Widens what a segment has found in each column, and keeps it if it beats the earlier segments.
template <class T>
HWY_NOINLINE void keep_better(int64_t* __restrict keys, int64_t* __restrict indices,
                              const T* __restrict key, const T* __restrict step, int64_t columns,
                              int64_t first_row) {
  for (int64_t i = 0; first_row == 0 && i < columns; ++i) {
    keys[i] = key[i];
    indices[i] = step[i] - kFirstStep<T>;
  }
  for (int64_t i = 0; first_row > 0 && i < columns; ++i) {
    const int64_t earlier = indices[i], own = first_row + step[i] - kFirstStep<T>;
    indices[i] = key[i] > keys[i] ? own : earlier;
    keys[i] = std::max<int64_t>(keys[i], key[i]);
  }
}

/// Any columns, in strips whose keys and steps stay in L1. It takes four rows at a time, and
/// repeats the last to fill them.
template <class T, class Key>
HWY_NOINLINE void search_columns(const Fold f, const Key key, int64_t* indices) {
  constexpr int64_t kStrip = kSearchStripBytes / sizeof(T), kRows = 4;
  alignas(kLine) T keys[kStrip], steps[kStrip];
  const Tag<T> d;
  const int64_t pitch = f.depth_stride * int64_t{sizeof(T)};
  const int64_t run = std::min(f.columns, kStrip) * sizeof(T);
  const int64_t ahead = f.depth <= kRows && std::abs(pitch) > run
                            ? kAheadOfStream
                            : std::max(kRows, f.ahead / run) * pitch;
  for (int64_t item = 0; item < f.batch; ++item) {
    for (int64_t left = 0; left < f.columns; left += kStrip) {
      const std::byte* const from = f.from + (item * f.batch_stride + left) * int64_t{sizeof(T)};
      const int64_t columns = std::min(kStrip, f.columns - left), output = item * f.columns + left;
      for (int64_t top = 0; top < f.depth; top += kSegment<T>) {
        const int64_t rows = std::min(kSegment<T>, f.depth - top);
        for (int64_t row = 0; row < rows; row += kRows) {
          const std::byte* starts[kRows];
          Vec<T> step[kRows];
          for (int64_t i = 0; i < kRows; ++i) {
            starts[i] = from + (top + std::min(row + i, rows - 1)) * pitch;
            step[i] = splat<T>(kFirstStep<T> + row + i);
          }
          for (int64_t at = 0; at < columns; at += kLanes<T>) {
            Best<T> best = {splat<T>(hwy::LimitsMin<T>()), step[0]};
            if (row > 0) best = {hn::Load(d, keys + at), hn::Load(d, steps + at)};
            for (int64_t i = 0; i < kRows; ++i) {
              prefetch(starts[i] + at * sizeof(T), ahead);
              best.offer(key(load_before<T>(starts[i] + at * sizeof(T), f.from_end)), step[i]);
            }
            hn::Store(best.key, d, keys + at);
            hn::Store(best.step, d, steps + at);
          }
        }
        keep_better(reinterpret_cast<int64_t*>(f.keys) + output, indices + output, keys, steps,
                    columns, top);
      }
    }
  }
}

template <class T, class Key>
HWY_INLINE void search_with(const Fold& f, const Key& key, int64_t* indices) {
  f.columns == 1 && f.depth_stride == 1 ? search_rows<T>(f, key, indices)
                                        : search_columns<T>(f, key, indices);
}

}  // namespace

void search(const Fold& f, Extremum which, DType dtype, int64_t* indices) {
  with_lane(lane_bytes(dtype), [&]<class T>(T) HWY_ATTR {
    if (is_sign_magnitude(dtype)) return search_with<T>(f, FloatKey<T>(which, dtype), indices);
    search_with<T>(f, IntegerKey<T>(order_of(which, dtype)), indices);
  });
}

}  // namespace ndops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndops::cpu {

void search(const Fold& f, Extremum which, DType dtype, int64_t* indices) {
  NDOPS_DISPATCH(search, f, which, dtype, indices);
}

}  // namespace ndops::cpu
#endif
