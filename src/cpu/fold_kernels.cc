// Reductions of one axis. All work on keys, so the only arithmetic is a signed maximum. That is
// idempotent, so a tail is read by a load that overlaps the one before, and padding repeats
// elements.

#include "cpu/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/fold_kernels.cc"
#include <hwy/foreach_target.h>

#include "cpu/lane_ops.h"

HWY_BEFORE_NAMESPACE();
namespace ndops::cpu::HWY_NAMESPACE {
namespace {

template <class T>
struct MaskKey {
  Vec<T> mask, bias;
  HWY_INLINE Vec<T> operator()(Vec<T> x) const { return hn::Sub(hn::And(x, mask), bias); }
};

template <class T>
struct MagnitudeKey {
  Vec<T> bias;
  HWY_INLINE Vec<T> operator()(Vec<T> x) const { return hn::Sub(hn::Abs(x), bias); }
};

NDOPS_PERMUTE Vec<int8_t> look_up_nibbles(Vec<int8_t> table, Vec<int8_t> x) {
  return hn::TableLookupBytes(table, hn::And(x, splat<int8_t>(15)));
}

struct PairKey {
  Vec<int8_t> table;
  HWY_INLINE Vec<int8_t> operator()(Vec<int8_t> x) const {
    const auto high =
        hn::BitCast(Tag<int8_t>(), hn::ShiftRight<4>(hn::BitCast(Tag<uint16_t>(), x)));
    return hn::Max(look_up_nibbles(table, x), look_up_nibbles(table, high));
  }
};

/// The prefetch offset for reading runs of `bytes` that start every `step`: to the byte that will
/// be read `distance` later, which is in the same run or in a later one.
struct Ahead {
  int64_t in_run, past_run, switch_at;  // `past_run` applies from `switch_at` bytes into a run.

  HWY_INLINE explicit Ahead(int64_t distance)
      : in_run(distance), past_run(distance), switch_at(0) {}
  HWY_INLINE Ahead(int64_t bytes, int64_t step, int64_t distance) {
    if (bytes > distance) {
      in_run = distance;
      past_run = step + distance - bytes;
      switch_at = bytes - distance;
    } else {
      const int64_t fetched = std::max({bytes, std::min(std::abs(step), kLine), int64_t{1}});
      in_run = past_run = step * (distance >> std::bit_width(static_cast<uint64_t>(fetched) / 2));
      switch_at = 0;
    }
  }
  HWY_INLINE int64_t operator()(int64_t at) const {
    return at + past_run + (sign_mask(at - switch_at) & (in_run - past_run));
  }
};

/// Hides how an offset grows. GCC would else keep a pointer for each use, and run out of registers.
HWY_INLINE int64_t opaque(int64_t offset) {
  asm("" : "+r"(offset));
  return offset;
}

/// The lane-wise maxima of two runs of `bytes`, read side by side in steps of `kStep`. The runs are
/// longer than one step.
template <class T, int64_t kStep, class Key>
HWY_INLINE void scan_two(const std::byte* p, const std::byte* q, int64_t bytes, const Ahead& ahead,
                         const Key& key, Vec<T>& a, Vec<T>& b) {
  const auto read = [&](int64_t at, int64_t distance, bool first = false) HWY_ATTR {
    prefetch(p + at, distance);
    prefetch(q + at, distance);
    for (int64_t i = 0; i < kStep; i += kVector) {
      const Vec<T> x = key(load<T>(p + at + i)), y = key(load<T>(q + at + i));
      a = first && i == 0 ? x : hn::Max(a, x);
      b = first && i == 0 ? y : hn::Max(b, y);
    }
  };
  const int64_t last = bytes - kStep;
  int64_t at = kStep;
  read(0, ahead.in_run, true);
  // Adjacent runs need one offset and so one loop, which spares a mispredicted branch.
  if (ahead.in_run != ahead.past_run) {
    for (; at < std::min(ahead.switch_at, last); at += kStep) read(at, ahead.in_run);
  }
  for (; at < last; at += kStep) read(at, ahead.past_run);
  read(last, ahead.past_run);
}

/// Long rows, read as two streams: a row from each half of the batch, and then the two halves of
/// the odd row out.
template <class T, class Key>
HWY_NOINLINE void fold_long_rows(const Fold f, const Key key) {
  const int64_t bytes = f.depth * sizeof(T), step = f.batch_stride * int64_t{sizeof(T)};
  const int64_t pairs = f.batch / 2;
  T* const keys = reinterpret_cast<T*>(f.keys);
  Vec<T> a, b;
  const Ahead ahead(bytes, step, f.ahead / 2);
  for (int64_t row = 0; row < pairs; ++row) {
    scan_two<T, kLine>(f.from + row * step, f.from + (row + pairs) * step, bytes, ahead, key, a, b);
    keys[row] = hn::ReduceMax(Tag<T>(), a);
    keys[row + pairs] = hn::ReduceMax(Tag<T>(), b);
  }
  if (f.batch % 2 == 0) return;
  const std::byte* from = f.from + 2 * pairs * step;
  const std::byte* aligned = from + (-reinterpret_cast<uintptr_t>(from) % kVector & -sizeof(T));
  const int64_t half = (bytes - kVector) / (2 * kVector) * kVector;
  scan_two<T, kLine>(aligned, aligned + half, half, Ahead(half, bytes, f.ahead / 2), key, a, b);
  a = hn::Max(a, hn::Max(b, key(load<T>(from))));
  for (int64_t back = kVector; back <= 3 * kVector; back += kVector) {
    a = hn::Max(a, key(load<T>(from + bytes - back)));
  }
  keys[2 * pairs] = hn::ReduceMax(Tag<T>(), a);
}

/// A row on its own, too short for streams.
template <class T, class Key>
void fold_one_row(const Fold f, const Key key) {
  const Tag<T> d;
  const int64_t last = std::max<int64_t>(f.depth * sizeof(T) - kVector, 0);
  Vec<T> best =
      hn::IfThenElse(hn::FirstN(d, std::min(f.depth, kLanes<T>)),
                     key(load_before<T>(f.from + last, f.from_end)), splat<T>(hwy::LimitsMin<T>()));
  for (int64_t at = 0; at < last; at += kVector) best = hn::Max(best, key(load<T>(f.from + at)));
  store(hn::MaxOfLanes(d, best), f.keys);
}

/// Halves `count` vectors, in which each row has `row_lanes` lanes, until each row has one. An odd
/// vector out pairs with whatever follows it, which only gives keys past the last row.
template <class T>
HWY_NOINLINE void halve(std::byte* vectors, int64_t count, int64_t row_lanes, std::byte* keys) {
  const Tag<T> d;
  for (; row_lanes > 1; row_lanes /= 2) {
    count = (count + 1) / 2;
    std::byte* const to = row_lanes == 2 ? keys : vectors;
    HWY_UNROLL(2)
    for (int64_t at = 0; at < count * kVector; at += kVector) {
      const Vec<T> low = load<T>(vectors + 2 * at), high = load<T>(vectors + 2 * at + kVector);
      store(hn::Max(hn::ConcatEven(d, high, low), hn::ConcatOdd(d, high, low)), to + at);
    }
  }
}

/// Many short rows at once, so that every instruction works on a full vector.
///
/// Example: rows a, b, c... of 3 elements, in vectors of 8. Each load takes two rows. Two permutes
/// of a pair of loads give each row 2 lanes, the first from its front and the second from its back:
///
///   loads   a0 a1 a2 b0 b1 b2 .  .     c0 c1 c2 d0 d1 d2 .  .
///   front   a0 a1 b0 b1 c0 c1 d0 d1
///   back    a1 a2 b1 b2 c1 c2 d1 d2
///
/// Their maximum covers every element. `halve` then takes the maximum of the even and the odd lanes
/// of two such vectors, which leaves one lane for each of eight rows.
template <class T, class Key>
HWY_NOINLINE void fold_rows(const Fold f, const Key key) {
  constexpr int64_t kN = kLanes<T>, kBatch = kHalvedBytes / kVector;
  const Tag<T> d;
  const int64_t length = std::min(f.depth, kN);
  const int64_t row_lanes =
      std::bit_ceil<uint64_t>(std::clamp(f.batch > 1 ? f.batch_stride : 0, length, kN)) / 2;
  const int shift = std::countr_zero<uint64_t>(row_lanes);
  const int64_t rows = kN / 2 >> shift;  // In each vector loaded.

  const Vec<T> lane = hn::Iota(d, 0),
               column = hn::Min(hn::And(lane, splat<T>(row_lanes - 1)), splat<T>(length - 1));
  const Vec<T> row = hn::ShiftRightSame(hn::And(lane, splat<T>(kN / 2 - 1)), shift);
  const Vec<T> start = hn::Add(hn::Mul(row, splat<T>(f.batch_stride)),
                               hn::ShiftLeft<1>(hn::And(lane, splat<T>(kN / 2))));
  const auto front = hn::IndicesFromVec(d, hn::Add(start, column));
  const auto back = hn::IndicesFromVec(
      d, hn::Add(hn::Add(start, column), splat<T>(std::max<int64_t>(length - row_lanes, 0))));

  const int64_t bytes = f.depth * sizeof(T), step = rows * f.batch_stride * int64_t{sizeof(T)};
  const int64_t ahead = Ahead(2 * rows * bytes, 2 * step, f.ahead).past_run;
  const int64_t loads = (f.batch + rows - 1) >> std::countr_zero<uint64_t>(rows);
  alignas(kLine) std::byte vectors[kBatch * kVector];
  for (int64_t done = 0; done < loads; done += 2 * kBatch) {
    std::byte* const keys = f.keys + done * rows * sizeof(T);
    std::byte* to = row_lanes == 1 ? keys : vectors;
    const auto put = [&](Vec<T> a, Vec<T> b) HWY_ATTR {
      store(hn::Max(look_up<T>(a, b, front), look_up<T>(a, b, back)), to);
      to += kVector;
    };
    const int64_t count = std::min(2 * kBatch, loads - done);
    const std::byte* p = f.from + done * step;
    int64_t left = count;
    if (f.depth > kN) {
      for (Vec<T> a, b; left > 0; left -= 2, p += 2 * step) {
        scan_two<T, kVector>(p, left > 1 ? p + step : p, bytes, Ahead(ahead), key, a, b);
        put(a, b);
      }
    }
    for (; left > 1 && f.from_end - p >= step + kVector; left -= 2, p += 2 * step) {
      prefetch(p, ahead);
      prefetch(p + step, ahead);
      put(key(load<T>(p)), key(load<T>(p + step)));
    }
    for (; left > 0; left -= 2, p += 2 * step) {
      put(key(load_before<T>(p, f.from_end)),
          key(load_before<T>(left > 1 ? p + step : p, f.from_end)));
    }
    if (row_lanes > 1) halve<T>(vectors, (count + 1) / 2, row_lanes, keys);
  }
}

/// Columns of a vector or more, into keys that stay in L1. It reads four rows at a time, a quarter
/// of the depth apart, so that each is part of one long stream.
template <class T, class Key>
HWY_NOINLINE void fold_wide_columns(const Fold f, const Key key) {
  const int64_t bytes = f.columns * sizeof(T), last = bytes - kVector;
  const int64_t pitch = f.depth_stride * int64_t{sizeof(T)};
  const int64_t batch_step = f.batch_stride * int64_t{sizeof(T)};
  const int64_t quarter = (f.depth + 3) / 4;
  const auto start = [&](int i) { return std::min(i * quarter, f.depth - quarter) * pitch; };
  // In cache, short rows go in bands, each column of which is folded in a register. Reads from
  // memory must stay in address order.
  const int64_t band =
      f.level == Level::memory
          ? 1
          : std::max<int64_t>(kBandBytes >> std::bit_width<uint64_t>(bytes - 1), 1);
  const int64_t item_bytes = f.depth * bytes;
  const Ahead ahead = f.batch == 1 || (quarter > 1 && item_bytes > 4 * f.ahead)
                          ? Ahead(bytes, pitch, kAheadOfStream)
                      : quarter == 1
                          ? Ahead(bytes, batch_step, f.ahead / f.depth)
                          : Ahead(item_bytes, batch_step, std::max(f.ahead, 2 * item_bytes - 1));
  const Vec<T> lowest = splat<T>(hwy::LimitsMin<T>());
  for (int64_t item = 0; item < f.batch; ++item) {
    std::byte* const keys = f.keys + item * bytes;
    const std::byte* const first = f.from + item * batch_step;
    const std::byte* const from[4] = {first, first + start(1), first + start(2), first + start(3)};
    // The last vector overlaps the one before it, so it waits in a register.
    Vec<T> tail = lowest;
    for (int64_t row = 0; row < quarter; row += band) {
      const int64_t rows = std::min(band, quarter - row), top = row * pitch;
      const auto down = [&](Vec<T> best, int64_t column) HWY_ATTR {
        const int64_t distance = ahead(column) - column;
        int64_t at = top + column, left = rows;
        do {
          at = opaque(at);
          const int64_t later = opaque(at + distance);
          const auto read = [&](int i) HWY_ATTR {
            prefetch(from[i], later);
            return key(load<T>(from[i] + at));
          };
          best = hn::Max(best, hn::Max(hn::Max(read(0), read(1)), hn::Max(read(2), read(3))));
          at += pitch;
        } while (--left > 0);
        return best;
      };
      for (int64_t at = 0; at < last; at += kVector) {
        store(down(row == 0 ? lowest : load<T>(keys + at), at), keys + at);
      }
      tail = down(tail, last);
    }
    store(tail, keys + last);
  }
}

/// Columns narrower than a vector, which then holds several rows, or several whole items. Sliding
/// it over itself brings each column's maximum to the item's first row.
template <class T, class Key>
HWY_NOINLINE void fold_narrow_columns(const Fold f, const Key key) {
  constexpr int64_t kN = kLanes<T>;
  const Tag<T> d;
  const int64_t rows = f.depth == 1 ? 1 : std::min(f.depth, (kN - f.columns) / f.depth_stride + 1);
  const int64_t room = kN - (rows - 1) * f.depth_stride - f.columns;
  const int64_t items = rows < f.depth || f.batch == 1 || f.batch_stride == 0
                            ? 1
                            : std::min(room / f.batch_stride + 1, kN / f.columns);

  Indices<T> slides[6];
  int num_slides = 0;
  for (int64_t covered = 1; covered < rows; covered *= 2) {
    const Vec<T> by = splat<T>(std::min(covered, rows - covered) * f.depth_stride);
    slides[num_slides++] =
        hn::IndicesFromVec(d, hn::And(hn::Add(hn::Iota(d, 0), by), splat<T>(kN - 1)));
  }
  Vec<T> places = hn::Iota(d, 0);
  for (int64_t item = 1; item < items; ++item) {
    places = hn::IfThenElse(hn::FirstN(d, item * f.columns), places,
                            hn::Add(places, splat<T>(f.batch_stride - f.columns)));
  }
  const auto gather = hn::IndicesFromVec(d, hn::And(places, splat<T>(kN - 1)));

  const int64_t pitch = f.depth_stride * int64_t{sizeof(T)}, step = rows * pitch;
  const int64_t last = (f.depth - rows) * pitch, batch_step = f.batch_stride * int64_t{sizeof(T)};
  const int64_t bytes = f.depth / rows * kVector;
  const Ahead ahead = f.batch > 1 && step <= 2 * kVector
                          ? Ahead(last + step, items * batch_step, f.ahead)
                      : f.batch > 1 && bytes <= f.ahead ? Ahead(bytes, items * batch_step, f.ahead)
                                                        : Ahead(kVector, step, f.ahead);
  for (int64_t item = 0; item < f.batch; item += items) {
    const std::byte* from = f.from + item * batch_step;
    prefetch(from, ahead(last));
    Vec<T> best = key(load_before<T>(from + last, f.from_end));
    int64_t at = 0;
    for (const int64_t stop = std::min(last, f.from_end - from - kVector) - step; at < stop;
         at += 2 * step) {
      const int64_t later = opaque(ahead(at));
      prefetch(from, later);
      prefetch(from + step, later);
      best = hn::Max(best, hn::Max(key(load<T>(from + at)), key(load<T>(from + step + at))));
    }
    for (; at < last; at += step) {
      prefetch(from, ahead(at));
      best = hn::Max(best, key(load_before<T>(from + at, f.from_end)));
    }
    for (int i = 0; i < num_slides; ++i) best = hn::Max(best, look_up<T>(best, slides[i]));
    store(look_up<T>(best, gather), f.keys + item * f.columns * sizeof(T));
  }
}

/// Keys with no bias, so that NaNs lie at both ends and the lowest or the highest key keeps one.
template <class T>
struct Extremes {
  Vec<T> low, high;

  static HWY_INLINE Extremes none() {
    return {splat<T>(hwy::LimitsMax<T>()), splat<T>(hwy::LimitsMin<T>())};
  }
  HWY_INLINE void offer(Vec<T> a, Vec<T> b) {
    low = hn::Min(low, hn::Min(a, b));
    high = hn::Max(high, hn::Max(a, b));
  }
};

/// Each row is read as two streams, its halves.
template <class T>
HWY_NOINLINE void keep_extremes_of_rows(const Fold f, const OrderKey<T> key) {
  const int64_t bytes = f.depth * sizeof(T), pitch = f.batch_stride * int64_t{sizeof(T)};
  const int64_t half = std::max((f.depth + 1) / 2 * int64_t{sizeof(T)}, kVector),
                second = bytes - half;
  const Ahead ahead(half, f.batch > 1 ? pitch : bytes, f.ahead / 2);
  for (int64_t row = 0; row < f.batch; ++row) {
    auto found = Extremes<T>::none();
    const std::byte* const from = f.from + row * pitch;
    const auto read = [&](int64_t at) HWY_ATTR {
      prefetch(from, ahead(at));
      prefetch(from + second, ahead(at));
      found.offer(key(load<T>(from + at)), key(load<T>(from + second + at)));
    };
    for (int64_t at = 0; at < half - kVector; at += kVector) read(at);
    read(half - kVector);
    store(key.lane(found.low), f.keys + 2 * row * kVector);
    store(key.lane(found.high), f.keys + (2 * row + 1) * kVector);
  }
}

/// Four rows at a time, a quarter of the depth apart, as in `fold_wide_columns`.
template <class T>
HWY_NOINLINE void keep_extremes_of_columns(const Fold f, const OrderKey<T> key) {
  const int64_t bytes = f.columns * sizeof(T), last = bytes - kVector, quarter = (f.depth + 3) / 4;
  const int64_t pitch = f.depth_stride * int64_t{sizeof(T)};
  const Ahead ahead(bytes, pitch, kAheadOfStream);
  for (int64_t item = 0; item < f.batch; ++item) {
    std::byte *const lows = f.keys + 2 * item * bytes, *const highs = lows + bytes;
    const std::byte* const first = f.from + item * f.batch_stride * int64_t{sizeof(T)};
    // The last vector overlaps the one before it, so it waits in registers.
    auto tail = Extremes<T>::none();
    for (int64_t row = 0; row < quarter; ++row) {
      const auto read = [&](Extremes<T>& found, int64_t at) HWY_ATTR {
        const auto keys = [&](int64_t i) HWY_ATTR {
          const std::byte* const from =
              first + (std::min(i * quarter, f.depth - quarter) + row) * pitch;
          prefetch(from, ahead(at));
          return key(load<T>(from + at));
        };
        found.offer(keys(0), keys(1));
        found.offer(keys(2), keys(3));
      };
      const auto write = [&](const Extremes<T>& found, int64_t at) HWY_ATTR {
        const bool is_final = row + 1 == quarter;
        store(is_final ? key.lane(found.low) : found.low, lows + at);
        store(is_final ? key.lane(found.high) : found.high, highs + at);
      };
      for (int64_t at = 0; at < last; at += kVector) {
        auto found =
            row == 0 ? Extremes<T>::none() : Extremes<T>{load<T>(lows + at), load<T>(highs + at)};
        read(found, at);
        write(found, at);
      }
      read(tail, last);
      if (row + 1 == quarter) write(tail, last);
    }
  }
}

template <class T, class Key>
HWY_INLINE void fold_with(const Fold& f, const Key& key) {
  if (f.columns >= kLanes<T>) return fold_wide_columns<T>(f, key);
  if (f.columns > 1 || f.depth == 1 || f.depth_stride != 1) return fold_narrow_columns<T>(f, key);
  if (f.depth >= kLongRowVectors * kLanes<T>) return fold_long_rows<T>(f, key);
  if (f.batch == 1) return fold_one_row<T>(f, key);
  fold_rows<T>(f, key);
}

}  // namespace

void fold(const Fold& f, const Keying& keying, int width) {
  with_lane(width, [&]<class T>(T) HWY_ATTR {
    const Vec<T> bias = splat<T>(keying.order.bias + keying.order.invert);
    switch (keying.kind) {
      case Keying::Kind::mask:
        return fold_with<T>(f, MaskKey<T>{splat<T>(keying.mask), bias});
      case Keying::Kind::magnitude:
        return fold_with<T>(f, MagnitudeKey<T>{bias});
      case Keying::Kind::order:
        return fold_with<T>(f, OrderKey<T, false>(keying.order));
      case Keying::Kind::inverted:
        return fold_with<T>(f, OrderKey<T>(keying.order));
      case Keying::Kind::pairs:
        return fold_with<int8_t>(f, PairKey{hn::LoadDup128(Tag<int8_t>(), keying.table)});
    }
  });
}

void keep_extremes(const Fold& f, DType dtype) {
  Order order = order_of(Extremum::maximum, dtype);
  order.bias = 0;
  with_lane(lane_bytes(dtype), [&]<class T>(T) HWY_ATTR {
    const OrderKey<T> key(order);
    f.columns == 1 ? keep_extremes_of_rows<T>(f, key) : keep_extremes_of_columns<T>(f, key);
  });
}

}  // namespace ndops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndops::cpu {

void fold(const Fold& f, const Keying& keying, int width) {
  NDOPS_DISPATCH(fold, f, keying, width);
}
void keep_extremes(const Fold& f, DType dtype) { NDOPS_DISPATCH(keep_extremes, f, dtype); }

}  // namespace ndops::cpu
#endif
