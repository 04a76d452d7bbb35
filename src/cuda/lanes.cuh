#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <type_traits>

#include "cuda/job.h"

// The rules of core/element.h on words that hold several lanes, each `B` bits wide. A float4 lane
// is its four bits here.
namespace ndops::cuda {

template <int B>
using Word = std::conditional_t<B == 64, unsigned long long, uint32_t>;

/// The least addressable type that holds a lane.
template <int B>
using Lane = std::conditional_t<B <= 8, uint8_t, std::conditional_t<B == 16, uint16_t, Word<B>>>;

template <int B>
inline constexpr int kWordLanes = B < 32 ? 32 / B : 1;
template <int B>
inline constexpr int kPackLanes = 128 / B;
template <int B>
inline constexpr int kPackWords = 16 / sizeof(Word<B>);

template <int B>
inline constexpr Word<B> kLaneMask = ~Word<B>{0} >> (8 * sizeof(Word<B>) - B);
template <int B>
inline constexpr Word<B> kOnes = ~Word<B>{0} / kLaneMask<B>;
template <int B>
inline constexpr Word<B> kSigns = kOnes<B> << (B - 1);

/// Sixteen bytes: what a thread loads or stores at once.
template <int B>
struct alignas(16) Pack {
  Word<B> words[kPackWords<B>];
};

/// Lane `k` of `word`, in the low bits.
template <int B>
__device__ Word<B> lane_of(Word<B> word, int k) {
  return word >> (k * B) & kLaneMask<B>;
}

template <int B>
__device__ Word<B> sign_masks(Word<B> x) {
  if constexpr (B >= 32) {
    return sign_mask<std::make_signed_t<Word<B>>>(x);
  } else {
    return (x >> (B - 1) & kOnes<B>)*kLaneMask<B>;
  }
}

template <int B>
__device__ Word<B> add(Word<B> a, Word<B> b) {
  if constexpr (B >= 32) return a + b;
  return ((a & ~kSigns<B>)+(b & ~kSigns<B>)) ^ ((a ^ b) & kSigns<B>);
}

template <int B>
__device__ Word<B> subtract(Word<B> a, Word<B> b) {
  if constexpr (B >= 32) return a - b;
  return ((a | kSigns<B>)-(b & ~kSigns<B>)) ^ ((a ^ ~b) & kSigns<B>);
}

/// The larger key of each lane. The hardware compares halves at the finest, and whichever lane is
/// at the top of a half decides that comparison.
template <int B>
__device__ Word<B> larger(Word<B> a, Word<B> b) {
  if constexpr (B >= 32) {
    return a > b ? a : b;
  } else {
    constexpr uint32_t kTop = (kLaneMask<B> << (16 - B)) * 0x1'0001;
    uint32_t result = 0;
#pragma unroll
    for (int up = 0; up < 16; up += B) result |= (__vmaxu2(a << up, b << up) & kTop) >> up;
    return result;
  }
}

/// The largest key among all the lanes of many words.
template <int B>
class Largest {
 public:
  __device__ void absorb(Word<B> keys) {
    if constexpr (B >= 32) {
      best_ = larger<B>(best_, keys);
    } else {
#pragma unroll
      for (int up = 0; up < 16; up += B) best_ = __vmaxu2(best_, keys << up);
    }
  }
  __device__ void absorb(const Pack<B>& keys) {
#pragma unroll
    for (Word<B> word : keys.words) absorb(word);
  }
  /// In the low bits.
  __device__ Word<B> key() const {
    if constexpr (B >= 32) {
      return best_;
    } else {
      return larger<32>(best_, best_ << 16) >> (32 - B);
    }
  }

 private:
  Word<B> best_ = 0;
};

// The functions below take all of a thread's packs, so that they branch once for many words.

template <int B, int U, class Function>
__device__ void transform(Pack<B> (&packs)[U], Function function) {
#pragma unroll
  for (Pack<B>& pack : packs) {
#pragma unroll
    for (Word<B>& word : pack.words) word = function(word);
  }
}

template <int B>
__device__ void keep_larger(Pack<B>& keys, const Pack<B>& other) {
#pragma unroll
  for (int i = 0; i < kPackWords<B>; ++i) keys.words[i] = larger<B>(keys.words[i], other.words[i]);
}

template <int B, int U>
__device__ void apply_sign(Pack<B> (&packs)[U], Sign sign, bool sign_magnitude) {
  if (sign == Sign::keep) return;
  const Word<B> abs = takes_magnitude(sign) ? ~Word<B>{0} : 0;
  const Word<B> neg = negates(sign) ? ~Word<B>{0} : 0;
  if (B == 4 || sign_magnitude) {
    transform(packs, [&](Word<B> x) { return (x & ~(abs & kSigns<B>)) ^ (neg & kSigns<B>); });
  } else {
    transform(packs, [&](Word<B> x) {
      const Word<B> change = (sign_masks<B>(x) & abs) ^ neg;
      return add<B>(x ^ change, change & kOnes<B>);
    });
  }
}

template <int B>
__device__ Word<B> to_keys(Word<B> x, const PackedOrder& order) {
  const Word<B> flipped = x ^ (sign_masks<B>(x) & order.flip) ^ order.invert;
  return B == 4 ? flipped : subtract<B>(flipped, order.bias);  // float4 has no NaN.
}

template <int B>
__device__ Word<B> from_keys(Word<B> keys, const PackedOrder& order) {
  const Word<B> x = (B == 4 ? keys : add<B>(keys, order.bias)) ^ order.invert;
  return x ^ (sign_masks<B>(x) & order.flip);
}

template <int B, int U>
__device__ void to_keys(Pack<B> (&packs)[U], const PackedOrder& order) {
  if (static_cast<Word<B>>(order.flip | order.bias) != 0) {
    transform(packs, [&](Word<B> x) { return to_keys<B>(x, order); });
  } else {
    transform(packs, [&](Word<B> x) { return x ^ static_cast<Word<B>>(order.invert); });
  }
}

/// Leaves the winners in `a`, and keys in `b`.
template <int B, int U>
__device__ void keep_winners(Pack<B> (&a)[U], Pack<B> (&b)[U], const PackedOrder& order) {
  to_keys(a, order);
  to_keys(b, order);
#pragma unroll
  for (int u = 0; u < U; ++u) keep_larger(a[u], b[u]);
  transform(a, [&](Word<B> keys) { return from_keys<B>(keys, order); });
}

struct alignas(128) HiFloat8Tables {
  uint8_t lane[256], code[256];
};

static __device__ const HiFloat8Tables kHiFloat8Tables = [] {
  HiFloat8Tables tables{};
  for (int code = 0; code < 256; ++code) {
    const int rank = kHiFloat8.rank[code & 0x7F];
    tables.lane[code] = code == 0x80 ? code : code > 0x80 ? -rank : rank;
    tables.code[tables.lane[code]] = code;
  }
  return tables;
}();

/// Looks up each byte of a word in one of those tables.
inline __device__ uint32_t translate(uint32_t word, const uint8_t* table) {
  uint32_t result = 0;
#pragma unroll
  for (int k = 0; k < 4; ++k) result += uint32_t{__ldg(table + lane_of<8>(word, k))} << (8 * k);
  return result;
}

/// From stored elements to lanes.
template <int B>
__device__ Word<B> to_lanes(const Job& job, Word<B> stored) {
  if constexpr (B == 8) return job.ranked ? translate(stored, kHiFloat8Tables.lane) : stored;
  return stored;
}

template <int B>
__device__ Word<B> from_lanes(const Job& job, Word<B> lanes) {
  if constexpr (B == 8) return job.ranked ? translate(lanes, kHiFloat8Tables.code) : lanes;
  return lanes;
}

}  // namespace ndops::cuda
