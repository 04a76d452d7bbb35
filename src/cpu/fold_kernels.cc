// Reductions of one axis. All work on keys, so the only arithmetic is a signed maximum. Taking an
// element twice changes nothing, so a ragged end is an overlapping load and padding is a repeat.

#include "cpu/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/fold_kernels.cc"
#include <hwy/foreach_target.h>

#include "cpu/simd.h"

HWY_BEFORE_NAMESPACE();
namespace ndops::cpu::HWY_NAMESPACE {
namespace {

template <class T>
struct MaskKey {
  Vec<T> mask, invert;
  HWY_INLINE Vec<T> operator()(Vec<T> x) const { return hn::Xor(hn::And(x, mask), invert); }
};

template <class T>
struct MagnitudeKey {
  Vec<T> invert;
  HWY_INLINE Vec<T> operator()(Vec<T> x) const { return hn::Xor(hn::Abs(x), invert); }
};

struct PairKey {
  Vec<int8_t> table;
  HWY_INLINE Vec<int8_t> operator()(Vec<int8_t> x) const {
    const auto high =
        hn::BitCast(Tag<int8_t>(), hn::ShiftRight<4>(hn::BitCast(Tag<uint16_t>(), x)));
    return hn::Max(hn::TableLookupBytes(table, hn::And(x, splat<int8_t>(15))),
                   hn::TableLookupBytes(table, hn::And(high, splat<int8_t>(15))));
  }
};

/// Where the bytes lie that will be read `distance` from now, for runs of `bytes` every `step`.
struct Ahead {
  int64_t near, far, turn;  // `far` applies from `turn` bytes into a run.

  HWY_INLINE Ahead(int64_t bytes, int64_t step, int64_t distance = kAhead) {
    if (bytes > distance) {
      near = distance;
      far = step + distance - bytes;
      turn = bytes - distance;
    } else {
      const int64_t fetched = std::max({bytes, std::min(std::abs(step), kLine), int64_t{1}});
      near = far = step * (distance >> std::bit_width(static_cast<uint64_t>(fetched) / 2));
      turn = 0;
    }
  }
  HWY_INLINE int64_t operator()(int64_t at) const { return at + (at < turn ? near : far); }
};

/// The lane-wise maxima of two runs of `bytes`, more than a vector, read side by side.
template <class T, class Key>
HWY_INLINE void scan_two(const std::byte* p, const std::byte* q, int64_t bytes, const Ahead& ahead,
                         const Key& key, Vec<T>& a, Vec<T>& b) {
  const auto keys = [&](const std::byte* run, int64_t at) HWY_ATTR {
    prefetch(run, ahead(at));
    return key(load<T>(run + at));
  };
  const int64_t last = bytes - kVector;
  a = keys(p, 0);
  b = keys(q, 0);
  for (int64_t at = kVector; at < last; at += kVector) {
    a = hn::Max(a, keys(p, at));
    b = hn::Max(b, keys(q, at));
  }
  a = hn::Max(a, keys(p, last));
  b = hn::Max(b, keys(q, last));
}

/// Two long streams: through the two halves of the batch, or of a row that is left over.
template <class T, class Key>
void fold_long_rows(const Fold f, const Key key) {
  const int64_t bytes = f.depth * sizeof(T), step = f.batch_stride * int64_t{sizeof(T)};
  const int64_t pairs = f.batch / 2;
  T* const keys = reinterpret_cast<T*>(f.keys);
  Vec<T> a, b;
  const Ahead ahead(bytes, step);
  for (int64_t row = 0; row < pairs; ++row) {
    scan_two<T>(f.from + row * step, f.from + (row + pairs) * step, bytes, ahead, key, a, b);
    keys[row] = hn::ReduceMax(Tag<T>(), a);
    keys[row + pairs] = hn::ReduceMax(Tag<T>(), b);
  }
  if (f.batch % 2 == 0) return;
  const std::byte* from = f.from + 2 * pairs * step;
  const std::byte* aligned = from + (-reinterpret_cast<uintptr_t>(from) % kVector & -sizeof(T));
  const int64_t half = (bytes - kVector) / (2 * kVector) * kVector;
  scan_two<T>(aligned, aligned + half, half, Ahead(half, bytes), key, a, b);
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

/// Takes `count` vectors in which each row has `spread` lanes down to one lane a row.
template <class T>
HWY_NOINLINE void halve(Vec<T>* vectors, int64_t count, int64_t spread, std::byte* keys) {
  const Tag<T> d;
  for (; spread > 1; spread /= 2) {
    vectors[count] = vectors[count - 1];
    count = (count + 1) / 2;
    auto* to = spread == 2 ? keys : reinterpret_cast<std::byte*>(vectors);
    for (int64_t i = 0; i < count; ++i) {
      const Vec<T> low = vectors[2 * i], high = vectors[2 * i + 1];
      store(hn::Max(hn::ConcatEven(d, high, low), hn::ConcatOdd(d, high, low)), to + i * kVector);
    }
  }
}

/// Many rows at once. Two vectors of rows become one in which each row has a power of two of
/// lanes, and `halve` does the rest, so that every step works on full vectors.
template <class T, class Key>
void fold_rows(const Fold f, const Key key) {
  constexpr int64_t kN = kLanes<T>, kBatch = 32;
  const Tag<T> d;
  const int64_t length = std::min(f.depth, kN);
  const int64_t spread =
      std::bit_ceil<uint64_t>(std::clamp(f.batch > 1 ? f.batch_stride : 0, length, kN)) / 2;
  const int shift = std::countr_zero<uint64_t>(spread);
  const int64_t rows = kN / 2 >> shift;  // In each vector loaded.

  const Vec<T> lane = hn::Iota(d, 0),
               column = hn::Min(hn::And(lane, splat<T>(spread - 1)), splat<T>(length - 1));
  const Vec<T> row = hn::ShiftRightSame(hn::And(lane, splat<T>(kN / 2 - 1)), shift);
  const Vec<T> start = hn::Add(hn::Mul(row, splat<T>(f.batch_stride)),
                               hn::ShiftLeft<1>(hn::And(lane, splat<T>(kN / 2))));
  const auto front = hn::IndicesFromVec(d, hn::Add(start, column));
  const auto back = hn::IndicesFromVec(
      d, hn::Add(hn::Add(start, column), splat<T>(std::max<int64_t>(length - spread, 0))));

  const int64_t bytes = f.depth * sizeof(T), step = rows * f.batch_stride * int64_t{sizeof(T)};
  const Ahead ahead(rows * bytes, 2 * step);
  const int64_t loads = (f.batch + rows - 1) >> std::countr_zero<uint64_t>(rows);
  Vec<T> vectors[kBatch + 1];
  for (int64_t done = 0; done < loads; done += 2 * kBatch) {
    std::byte* const keys = f.keys + done * rows * sizeof(T);
    auto* const to = spread == 1 ? keys : reinterpret_cast<std::byte*>(vectors);
    const int64_t count = std::min(kBatch, (loads - done + 1) / 2);
    const auto each_pair = [&](const auto& scan) HWY_ATTR {
      for (int64_t i = 0; i < count; ++i) {
        const std::byte* p = f.from + (done + 2 * i) * step;
        Vec<T> a, b;
        scan(p, done + 2 * i + 1 < loads ? p + step : p, a, b);
        store(hn::Max(hn::TwoTablesLookupLanes(d, a, b, front),
                      hn::TwoTablesLookupLanes(d, a, b, back)),
              to + i * kVector);
      }
    };
    if (f.depth > kN) {
      each_pair([&](const std::byte* p, const std::byte* q, Vec<T>& a, Vec<T>& b)
                    HWY_ATTR { scan_two<T>(p, q, bytes, ahead, key, a, b); });
    } else {
      each_pair([&](const std::byte* p, const std::byte* q, Vec<T>& a, Vec<T>& b) HWY_ATTR {
        prefetch(p, ahead.far);
        prefetch(q, ahead.far);
        a = key(load_before<T>(p, f.from_end));
        b = key(load_before<T>(q, f.from_end));
      });
    }
    if (spread > 1) halve<T>(vectors, count, spread, keys);
  }
}

/// Columns of a vector or more: four rows at a time into keys that stay in L1.
template <class T, class Key>
void fold_wide_columns(const Fold f, const Key key) {
  const int64_t bytes = f.columns * sizeof(T), last = bytes - kVector;
  const int64_t pitch = f.depth_stride * int64_t{sizeof(T)};
  const int64_t batch_step = f.batch_stride * int64_t{sizeof(T)};
  // The four rows lie a quarter of the depth apart, so that each is part of one long stream.
  const int64_t quarter = (f.depth + 3) / 4;
  const Ahead ahead = f.batch > 1 && (quarter == 1 || f.depth * bytes <= 4 * kAhead)
                          ? Ahead(bytes, batch_step, std::min(2 * bytes, kAhead / 2))
                          : Ahead(bytes, pitch, kAhead / 2);
  for (int64_t item = 0; item < f.batch; ++item) {
    std::byte* const keys = f.keys + item * bytes;
    // The last vector overlaps the one before it, so it waits in a register.
    Vec<T> tail = splat<T>(hwy::LimitsMin<T>());
    for (int64_t row = 0; row < quarter; ++row) {
      const std::byte* from[4];
      for (int i = 0; i < 4; ++i) {
        from[i] = f.from + item * batch_step + std::min(row + i * quarter, f.depth - 1) * pitch;
      }
      const auto largest = [&](int64_t at) HWY_ATTR {
        for (const std::byte* p : from) prefetch(p, ahead(at));
        return hn::Max(hn::Max(key(load<T>(from[0] + at)), key(load<T>(from[1] + at))),
                       hn::Max(key(load<T>(from[2] + at)), key(load<T>(from[3] + at))));
      };
      for (int64_t at = 0; at < last; at += kVector) {
        store(row == 0 ? largest(at) : hn::Max(largest(at), load<T>(keys + at)), keys + at);
      }
      tail = hn::Max(tail, largest(last));
    }
    store(tail, keys + last);
  }
}

/// Columns narrower than a vector, which then holds several rows, or several whole items. Sliding
/// it over itself brings each column's maximum to the item's first row.
template <class T, class Key>
void fold_narrow_columns(const Fold f, const Key key) {
  constexpr int64_t kN = kLanes<T>;
  const Tag<T> d;
  const int64_t rows = f.depth == 1 ? 1 : std::min(f.depth, (kN - f.columns) / f.depth_stride + 1);
  const int64_t room = kN - (rows - 1) * f.depth_stride - f.columns;
  const int64_t items = rows < f.depth || f.batch == 1 || f.batch_stride == 0
                            ? 1
                            : std::min(room / f.batch_stride + 1, kN / f.columns);

  decltype(hn::IndicesFromVec(d, Vec<T>())) slides[6];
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
  const int64_t ahead =
      (f.batch > 1 && bytes <= kAhead ? Ahead(bytes, items * batch_step) : Ahead(kVector, step))
          .far;
  for (int64_t item = 0; item < f.batch; item += items) {
    const std::byte* from = f.from + item * batch_step;
    const auto keys_at = [&](int64_t at) HWY_ATTR {
      prefetch(from, at + ahead);
      return key(load_before<T>(from + at, f.from_end));
    };
    Vec<T> best = keys_at(last);
    int64_t at = 0;
    for (; at + step < last; at += 2 * step) {
      best = hn::Max(best, hn::Max(keys_at(at), keys_at(at + step)));
    }
    if (at < last) best = hn::Max(best, keys_at(at));
    for (int i = 0; i < num_slides; ++i)
      best = hn::Max(best, hn::TableLookupLanes(best, slides[i]));
    store(hn::TableLookupLanes(best, gather), f.keys + item * f.columns * sizeof(T));
  }
}

template <class T, class Key>
HWY_INLINE void fold_with(const Fold& f, const Key& key) {
  if (f.columns >= kLanes<T>) return fold_wide_columns<T>(f, key);
  if (f.columns > 1 || f.depth == 1 || f.depth_stride != 1) return fold_narrow_columns<T>(f, key);
  if (f.depth >= 12 * kLanes<T>) return fold_long_rows<T>(f, key);
  if (f.batch == 1) return fold_one_row<T>(f, key);
  fold_rows<T>(f, key);
}

}  // namespace

void fold(const Fold& f, const Keying& keying, int width) {
  with_lane(width, [&]<class T>(T) HWY_ATTR {
    const Vec<T> invert = splat<T>(keying.order.invert);
    switch (keying.kind) {
      case Keying::Kind::mask:
        return fold_with<T>(f, MaskKey<T>{splat<T>(keying.mask), invert});
      case Keying::Kind::order:
        return fold_with<T>(f, OrderKey<T>(keying.order));
      case Keying::Kind::magnitude:
        return fold_with<T>(f, MagnitudeKey<T>{invert});
      case Keying::Kind::pairs:
        return fold_with<int8_t>(f, PairKey{hn::LoadDup128(Tag<int8_t>(), keying.table)});
    }
  });
}

}  // namespace ndops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndops::cpu {

void fold(const Fold& f, const Keying& keying, int width) {
  NDOPS_DISPATCH(fold, f, keying, width);
}

}  // namespace ndops::cpu
#endif
