// What the kernel files share. Highway includes this once per instruction set.
#if defined(NDOPS_CPU_SIMD_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NDOPS_CPU_SIMD_H
#undef NDOPS_CPU_SIMD_H
#else
#define NDOPS_CPU_SIMD_H
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <algorithm>
#include <bit>

#include "cpu/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace ndops::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr int64_t kVector = HWY_MAX_BYTES;

template <class T>
using Tag = hn::FixedTag<T, kVector / sizeof(T)>;
template <class T>
using Vec = hn::Vec<Tag<T>>;
template <class T>
inline constexpr int64_t kLanes = kVector / sizeof(T);

/// Calls `body` with a value of the signed integer type that is `width` bytes wide.
template <class Body>
HWY_INLINE auto with_lane(int width, const Body& body) {
  if (width == 1) return body(int8_t{});
  if (width == 2) return body(int16_t{});
  if (width == 4) return body(int32_t{});
  return body(int64_t{});
}

template <class T>
HWY_INLINE Vec<T> splat(uint64_t bits) {
  return hn::Set(Tag<T>(), static_cast<T>(bits));
}

// Memory is accessed as bytes, so that no pointer needs the lanes' alignment.

template <class T>
HWY_INLINE Vec<T> load(const std::byte* from) {
  auto bytes = hn::LoadU(Tag<uint8_t>(), reinterpret_cast<const uint8_t*>(from));
#if HWY_ARCH_X86
  asm("" : "+v"(bytes.raw));  // Or GCC loads it again for each use, which halves the speed.
#endif
  return hn::BitCast(Tag<T>(), bytes);
}

template <class V>
HWY_INLINE void store(V v, std::byte* to) {
  const hn::Repartition<uint8_t, hn::DFromV<V>> bytes;
  hn::StoreU(hn::BitCast(bytes, v), bytes, reinterpret_cast<uint8_t*>(to));
}

template <class V>
HWY_INLINE void stream(V v, std::byte* to) {
  hn::Stream(hn::BitCast(Tag<uint8_t>(), v), Tag<uint8_t>(), reinterpret_cast<uint8_t*>(to));
}

// Without masked byte accesses a partial vector is a ladder of branches, best kept out of line.
#undef NDOPS_PARTIAL
#if HWY_TARGET <= HWY_AVX3
#define NDOPS_PARTIAL HWY_INLINE
#else
#define NDOPS_PARTIAL inline HWY_NOINLINE
#endif

NDOPS_PARTIAL Vec<uint8_t> load_bytes(const std::byte* from, int64_t count) {
  return hn::LoadN(Tag<uint8_t>(), reinterpret_cast<const uint8_t*>(from), count);
}

NDOPS_PARTIAL void store_bytes(Vec<uint8_t> v, std::byte* to, int64_t count) {
  hn::StoreN(v, Tag<uint8_t>(), reinterpret_cast<uint8_t*>(to), count);
}

// SSE2 has no permute by an index vector, so that is a loop, also best kept out of line.
#undef NDOPS_PERMUTE
#if HWY_TARGET == HWY_SSE2
#define NDOPS_PERMUTE HWY_NOINLINE
#else
#define NDOPS_PERMUTE HWY_INLINE
#endif

template <class T>
using Indices = decltype(hn::IndicesFromVec(Tag<T>(), Vec<T>()));

template <class T>
NDOPS_PERMUTE Vec<T> look_up(Vec<T> table, Indices<T> index) {
  return hn::TableLookupLanes(table, index);
}

template <class T>
NDOPS_PERMUTE Vec<T> look_up(Vec<T> low, Vec<T> high, Indices<T> index) {
  return hn::TwoTablesLookupLanes(Tag<T>(), low, high, index);
}

/// A vector, or as much of one as lies before `end`.
template <class T>
HWY_INLINE Vec<T> load_before(const std::byte* from, const std::byte* end) {
  if (HWY_LIKELY(end - from >= kVector)) return load<T>(from);
  return hn::BitCast(Tag<T>(), load_bytes(from, std::max<int64_t>(end - from, 0)));
}

template <class V>
HWY_INLINE void store_before(V v, std::byte* to, const std::byte* end) {
  if (HWY_LIKELY(end - to >= kVector)) return store(v, to);
  store_bytes(hn::BitCast(Tag<uint8_t>(), v), to, end - to);
}

/// Loads or stores the first bytes of a vector. Without masks it moves a whole vector, unless that
/// would pass `end`.
#if HWY_TARGET <= HWY_AVX3
class PartialAccess {
 public:
  static constexpr bool kExact = true;
  HWY_INLINE explicit PartialAccess(int64_t bytes) : mask_(hn::FirstN(Tag<uint8_t>(), bytes)) {}
  template <class T>
  HWY_INLINE Vec<T> load(const std::byte* from, const std::byte*) const {
    const auto* bytes = reinterpret_cast<const uint8_t*>(from);
    return hn::BitCast(Tag<T>(), hn::MaskedLoad(mask_, Tag<uint8_t>(), bytes));
  }
  template <class V>
  HWY_INLINE void store(V v, std::byte* to, const std::byte*) const {
    const Tag<uint8_t> d;
    hn::BlendedStore(hn::BitCast(d, v), mask_, d, reinterpret_cast<uint8_t*>(to));
  }

 private:
  hn::Mask<Tag<uint8_t>> mask_;
};
#else
struct PartialAccess {
  static constexpr bool kExact = false;
  HWY_INLINE explicit PartialAccess(int64_t) {}
  template <class T>
  HWY_INLINE Vec<T> load(const std::byte* from, const std::byte* end) const {
    return load_before<T>(from, end);
  }
  template <class V>
  HWY_INLINE void store(V v, std::byte* to, const std::byte* end) const {
    store_before(v, to, end);
  }
};
#endif

/// Unrolling pays only where a vector takes an instruction or two.
enum class Loop : uint8_t { unrolled, rolled };

/// Fills `run`, of a vector or more, with `vector(at)`. Long runs get aligned stores between an
/// unaligned head and tail. Those two overlap the rest but are computed first, so any step can run
/// in place.
template <Loop kLoop = Loop::unrolled, class Whole, class Prefetch>
HWY_INLINE void fill(Run run, int64_t lane_bytes, const Whole& vector,
                     const Prefetch& fetch_ahead) {
  const Tag<uint8_t> d;
  const auto address = reinterpret_cast<uintptr_t>(run.to);
  const bool align = run.bytes >= 4 * kLine && address % lane_bytes == 0;
  const int64_t last = run.bytes - kVector, first = kVector - (align ? address % kVector : 0);
  fetch_ahead(0);
  fetch_ahead(last);
  const auto head = hn::BitCast(d, vector(0)), tail = hn::BitCast(d, vector(last));
  int64_t at = first;
  const auto body = [&](int64_t end, const auto& put) HWY_ATTR {
    if constexpr (kLoop == Loop::unrolled) {
      const int64_t last_line = end - kLine;
      HWY_UNROLL(2)
      for (; at <= last_line; at += kLine) {
        fetch_ahead(at);
        for (int64_t i = 0; i < kLine; i += kVector) put(vector(at + i), run.to + at + i);
      }
      if (kVector == kLine) return;
    }
    for (; at <= end - kVector; at += kVector) {
      if (kLoop == Loop::rolled) fetch_ahead(at);
      put(vector(at), run.to + at);
    }
  };
  if (!(run.stream && align)) {
    if (last > kVector) body(run.bytes - 1, [](auto v, std::byte* to) HWY_ATTR { store(v, to); });
    store(head, run.to);
    return store(tail, run.to + last);
  }
  // Ragged ends go through the cache, so they must not overlap what bypasses it.
  if ((address + run.bytes) % kLine != 0) prefetch(run.to, run.bytes);
  first == kVector ? stream(head, run.to) : store_bytes(head, run.to, first);
  body(run.bytes, [](auto v, std::byte* to) HWY_ATTR { stream(v, to); });
  if (at < run.bytes)
    store_bytes(hn::SlideDownLanes(d, tail, at - last), run.to + at, run.bytes - at);
}

/// An `Input` in registers. Only one that is read beside others can be a scalar.
template <bool kMayBeScalar>
class RunReader {
 public:
  // Field by field: one wide load of what the caller has just stored in parts would stall.
  HWY_INLINE explicit RunReader(const Input& from)
      : data_(from.data), ahead_(from.ahead), mask_(kMayBeScalar ? from.offset_mask() : -1) {}

  HWY_INLINE const std::byte* operator+(int64_t at) const { return data_ + (at & mask_); }
  HWY_INLINE void fetch_ahead(int64_t at) const { prefetch(*this + at, ahead_); }

 private:
  const std::byte* data_;
  int64_t ahead_, mask_;
};

/// run[i] = f(from[i]...)
template <class T, Loop kLoop = Loop::unrolled, class F, class... Inputs>
HWY_INLINE void transform(const Run& run, const F f, const Inputs&... from) {
  if (run.bytes < kVector) {
    const auto v = f(hn::BitCast(Tag<T>(), load_bytes(from.data, run.bytes))...);
    return store_bytes(hn::BitCast(Tag<uint8_t>(), v), run.to, run.bytes);
  }
  using Each = RunReader<(sizeof...(from) > 1)>;
  fill<kLoop>(
      {run.to, run.bytes, run.stream}, sizeof(T),
      [&, ... source = Each(from)](int64_t at) HWY_ATTR { return f(load<T>(source + at)...); },
      [... source = Each(from)](int64_t at) HWY_ATTR { (source.fetch_ahead(at), ...); });
}

}  // namespace ndops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
