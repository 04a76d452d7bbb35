#pragma once

#include <cstdint>
#include <cstring>

#include "core/element.h"

#define NDOPS_RULE NDOPS_HOST_DEVICE inline __attribute__((always_inline))

// The floats narrower than float32, to and from float32, which holds all their values exactly.
//
// Every `?:` chooses between values already computed, so that loops over these vectorise. A float4
// code is in the high nibble of its byte.
namespace ndops::floats {

/// std::bit_cast, which device code lacks.
template <class To, class From>
NDOPS_RULE To reinterpret(From x) {
  static_assert(sizeof(To) == sizeof(From));
  To y;
  memcpy(&y, &x, sizeof(y));
  return y;
}

template <class T>
NDOPS_RULE T lesser(T a, T b) {
  return a < b ? a : b;
}
template <class T>
NDOPS_RULE T greater(T a, T b) {
  return a > b ? a : b;
}

inline constexpr int32_t kMagnitude = 0x7FFF'FFFF;
inline constexpr int32_t kInf = 0x7F80'0000;
inline constexpr int32_t kNan = 0x7FC0'0000;

/// The bits of the float32 2^`exponent`.
NDOPS_HOST_DEVICE constexpr int32_t power(int exponent) { return (exponent + 127) << 23; }

/// Sign, exponent and mantissa, with subnormals. The codes named here have no sign.
/// The one above `kLargest` is inf, or NaN if it is `kNanCode`; float4 has neither.
template <int kBits, int kMantissa, int kBias, int kLargest, int kNanCode>
struct Ieee {
  static constexpr int kLaneBits = kBits < 8 ? 8 : kBits;
  static constexpr int kPadding = kLaneBits - kBits;
  static constexpr int32_t kSign = 1 << (kLaneBits - 1);
  static constexpr int kDropped = 23 - kMantissa;
  static constexpr int32_t kLeastNormal = power(1 - kBias);
  static constexpr bool kHasNan = kNanCode > kLargest;

  static NDOPS_RULE float decode(int32_t lane) {
    const int32_t code = (lane & (kSign - 1)) >> kPadding;
    const auto normal = reinterpret<float>((code << kDropped) + power(-kBias));
    // Below the least normal, the second form is the value and is the lesser.
    auto bits =
        reinterpret<int32_t>(lesser(normal, normal + normal - reinterpret<float>(kLeastNormal)));
    if constexpr (kHasNan) bits = code > kLargest ? kNan : bits;
    if constexpr (kNanCode > kLargest + 1) bits = code == kLargest + 1 ? kInf : bits;
    return reinterpret<float>(bits | ((lane & kSign) << (32 - kLaneBits)));
  }

  static NDOPS_RULE int32_t encode(float x, bool saturate) {
    const auto bits = reinterpret<uint32_t>(x);
    const int32_t magnitude = bits & kMagnitude;
    // Clamping to the value that the last code would have settles overflow before rounding.
    const int32_t last = kLargest + (kHasNan && !saturate);
    const int32_t clamped = lesser(magnitude, (last << kDropped) + power(-kBias));
    // Adding a number whose ulp is the target's makes the hardware round, subnormals included.
    const int32_t binade = greater(clamped & kInf, kLeastNormal);
    const int32_t rounder = binade + (kDropped << 23);
    const auto sum =
        reinterpret<int32_t>(reinterpret<float>(clamped) + reinterpret<float>(rounder));
    const int32_t code = (sum - rounder) + ((binade - kLeastNormal) >> kDropped);
    const int32_t sign = (bits >> (32 - kLaneBits)) & kSign;
    const int32_t nan = kHasNan ? kNanCode | sign : kLargest << kPadding;
    return magnitude > kInf ? nan : (code << kPadding) | sign;
  }
};

template <DType>
struct Format;

template <>
struct Format<DType::float16> : Ieee<16, 10, 15, 0x7BFF, 0x7E00> {};
template <>
struct Format<DType::float8_e4m3fn> : Ieee<8, 3, 7, 0x7E, 0x7F> {};
template <>
struct Format<DType::float8_e5m2> : Ieee<8, 2, 15, 0x7B, 0x7E> {};
template <>
struct Format<DType::float4_e2m1> : Ieee<4, 1, 1, 7, 0> {};
template <>
struct Format<DType::float4_e1m2> : Ieee<4, 2, 1, 7, 0> {};

template <>
struct Format<DType::bfloat16> {
  static NDOPS_RULE float decode(int32_t code) { return reinterpret<float>(code << 16); }

  static NDOPS_RULE int32_t encode(float x, bool saturate) {
    const auto bits = reinterpret<int32_t>(x);
    const int32_t magnitude = bits & kMagnitude;
    const int32_t clamped = lesser(magnitude, saturate ? 0x7F7F'0000 : kInf);
    const int32_t rounded = clamped + 0x7FFF + ((bits >> 16) & 1);
    return static_cast<uint32_t>((magnitude > kInf ? kNan : rounded) | (bits & ~kMagnitude)) >> 16;
  }
};

template <>
struct Format<DType::float8_e8m0> {
  static NDOPS_RULE float decode(int32_t code) {
    return reinterpret<float>(code == 0xFF ? kNan : greater(code << 23, 0x40'0000));
  }

  static NDOPS_RULE int32_t encode(float x, bool saturate) {
    const auto bits = reinterpret<int32_t>(x);
    const int32_t magnitude = bits & kMagnitude;
    const int32_t rounded = (lesser(magnitude, saturate ? power(127) : kInf) + 0x40'0000) >> 23;
    // Code 0 is a float32 subnormal, so its upper midpoint is not where the others are.
    const int32_t code = bits < 0x60'0000 ? 0 : rounded;
    const int32_t last_valid = bits < 0 && !saturate ? 0 : kInf;
    return magnitude > last_valid ? 0xFF : code;
  }
};

/// Both directions go through `t`: eight times the exponent's magnitude, plus the mantissa in
/// eighths. A code is a prefix, the exponent's sign, and the four bits of `t` after its leading 1.
template <>
struct Format<DType::hifloat8> {
  static NDOPS_RULE float decode(int32_t lane) {
    const int32_t code = lane & 0x7F, field = (code & 15) + 16;
    int32_t t = (code & 7) + ((code & 16) >> 1);
    t = code >= 0x20 ? field : t;
    t = code >= 0x40 ? field << 1 : t;
    t = code >= 0x60 ? field << 2 : t;
    const int32_t exponent_sign = code & (code >= 0x20 ? 16 : 8);
    const int32_t eighths = exponent_sign != 0 ? (t & 7) - (t & ~7) : t;
    int32_t bits = power(0) + (eighths << 20);
    bits = code < 8 ? power(code - 23) : bits;
    bits = code == 0x6F ? kInf : bits;
    bits = code == 0 ? 0 : bits;
    bits = lane == 0x80 ? kNan : bits;
    return reinterpret<float>(bits | ((lane & 0x80) << 24));
  }

  static NDOPS_RULE int32_t encode(float x, bool saturate) {
    const auto bits = reinterpret<uint32_t>(x);
    const int32_t magnitude = bits & kMagnitude;
    // inf has the code that 1.5 * 2^15 would have.
    const int32_t clamped =
        lesser(greater(magnitude, power(-22)), power(15) + (saturate ? 0 : 0x40'0000));
    const int32_t before = (clamped >> 23) - 127, distance = before < 0 ? -before : before;
    // The mantissa loses a bit at each of the distances 4, 8 and 16.
    const int32_t half = (1 << 19) + (sign_mask(3 - distance) & 1 << 19) +
                         (sign_mask(7 - distance) & 1 << 20) + (sign_mask(15 - distance) & 1 << 21);
    const int32_t rounded = (clamped + half) & -(half + half);

    const int32_t exponent = (rounded >> 23) - 127;
    const int32_t t = ((exponent < 0 ? -exponent : exponent) << 3) + ((rounded >> 20) & 7);
    const int32_t exponent_sign = sign_mask(exponent) & 16;
    const int32_t field = lesser(t, lesser((t >> 1) + 16, (t >> 2) + 32));
    int32_t code = field + (t >= 16 ? (field & 0x30) + exponent_sign : 8 + (exponent_sign >> 1));
    code = exponent < -15 ? exponent + 23 : code;
    code |= (bits >> 24) & 0x80;
    code = magnitude < power(-23) ? 0 : code;
    return magnitude > kInf ? 0x80 : code;
  }
};

/// Cuts `x` to 13 significant bits, the last of which records whether anything was lost, so that
/// rounding the result to any format above gives what rounding `x` would. That is two bits more
/// than float16 has, and few enough for float32 to hold them down to bfloat16's least midpoint.
NDOPS_RULE float round_to_odd(double x) {
  constexpr int64_t kCut = (int64_t{1} << 40) - 1;
  constexpr int64_t kLeast = int64_t{1023 - 149} << 52;  // e8m0 tells a tiny negative from -0.
  const auto bits = reinterpret<int64_t>(x);
  const int64_t magnitude = bits & INT64_MAX;
  const int64_t odd = greater((magnitude | ((magnitude & kCut) + kCut)) & ~kCut, kLeast);
  return static_cast<float>(reinterpret<double>((magnitude == 0 ? 0 : odd) | (bits & INT64_MIN)));
}

}  // namespace ndops::floats
