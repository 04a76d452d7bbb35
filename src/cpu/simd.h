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
inline constexpr int64_t kLine = 64;

template <class T>
using Tag = hn::FixedTag<T, kVector / sizeof(T)>;
template <class T>
using Vec = hn::Vec<Tag<T>>;
template <class T>
inline constexpr int64_t kLanes = kVector / sizeof(T);

/// Calls `body` with a value of the signed integer type that is `width` bytes wide.
template <class Body>
HWY_INLINE void with_lane(int width, const Body& body) {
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

HWY_INLINE void prefetch(const std::byte* near, int64_t offset) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie outside any object.
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(near) + offset));
}

/// `Order::key`, for an order that does not invert.
template <class T>
struct OrderKey {
  Vec<T> flip, bias;

  HWY_INLINE explicit OrderKey(const Order& order)
      : flip(splat<T>(order.flip)), bias(splat<T>(order.bias)) {}
  HWY_INLINE Vec<T> flipped(Vec<T> x) const {
    return hn::Xor(x, hn::And(hn::BroadcastSignBit(x), flip));
  }
  HWY_INLINE Vec<T> operator()(Vec<T> x) const { return hn::Sub(flipped(x), bias); }
};

/// Fills `run` with `vector(at)`, or with `part(at, bytes)` where less than a vector will do.
/// Stores are aligned but for the ends, and everything is read before it is written over.
template <class Whole, class Part, class Prefetch>
HWY_INLINE void fill(Run run, int64_t lane_bytes, const Whole& vector, const Part& part,
                     const Prefetch& fetch_ahead) {
  const auto address = reinterpret_cast<uintptr_t>(run.to);
  const bool alignable = address % lane_bytes == 0;
  int64_t at = 0;
  const auto edge = [&](int64_t bytes) HWY_ATTR {
    if (bytes > 0) store_bytes(hn::BitCast(Tag<uint8_t>(), part(at, bytes)), run.to + at, bytes);
    at += bytes;
  };
  const auto body = [&](int64_t end, const auto& put) HWY_ATTR {
    const int64_t last_line = end - kLine;
    HWY_UNROLL(2)
    for (; at <= last_line; at += kLine) {
      fetch_ahead(at);
      for (int64_t i = 0; i < kLine; i += kVector) put(vector(at + i), run.to + at + i);
    }
    for (; kVector < kLine && at + kVector <= end; at += kVector) put(vector(at), run.to + at);
  };
  if (run.stream && alignable && run.bytes >= 2 * kLine) {
    // The ends go through the cache, so they must not overlap what bypasses it.
    if ((address + run.bytes) % kLine != 0) prefetch(run.to, run.bytes);
    edge(-address % kVector);
    body(run.bytes, [](auto v, std::byte* to) HWY_ATTR { stream(v, to); });
  } else if (const int64_t last = run.bytes - kVector; last >= 0) {
    fetch_ahead(0);
    fetch_ahead(last);
    const auto head = vector(0), tail = vector(last);
    at = kVector - (alignable ? address % kVector : 0);
    body(run.bytes - 1, [](auto v, std::byte* to) HWY_ATTR { store(v, to); });
    store(head, run.to);
    return store(tail, run.to + last);
  }
  edge(run.bytes - at);
}

/// run[i] = f(from[i]...)
template <class T, class F, class... Inputs>
HWY_INLINE void transform(Run run, const F& f, Inputs... from) {
  const auto place = [](const Input& x, int64_t at) { return x.data + (at & (x.repeats - 1)); };
  for (; run.rows > 0; --run.rows, run.to += run.pitch, ((from.data += from.pitch), ...)) {
    fill(
        run, sizeof(T), [&](int64_t at) HWY_ATTR { return f(load<T>(place(from, at))...); },
        [&](int64_t at, int64_t bytes)
            HWY_ATTR { return f(hn::BitCast(Tag<T>(), load_bytes(place(from, at), bytes))...); },
        [&](int64_t at) HWY_ATTR { (prefetch(place(from, at), from.ahead), ...); });
  }
}

}  // namespace ndops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
