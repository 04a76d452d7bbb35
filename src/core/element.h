#pragma once

#include <array>
#include <cstdint>
#include <type_traits>

#include "ndops/dtype.h"

#ifdef __CUDACC__
#define NDOPS_HOST_DEVICE __host__ __device__
#else
#define NDOPS_HOST_DEVICE
#endif

// The element rules of Neg, Abs, Maximum and Minimum, as integer arithmetic on *lanes*.
//
// A lane is an element's bits as a signed integer, with two exceptions that both give an int8: a
// float4 code moves to the high nibble, and a hifloat8 code becomes its signed rank. No float is
// ever converted, so no floating-point mode can change a result. Kernels are compiled per lane
// width; the dtype is only the constants below.
namespace ndops {

/// Any chain of Neg and Abs is one of these. Bit 1 takes the magnitude, then bit 0 negates.
enum class Sign : uint8_t { keep, neg, abs, neg_abs };

constexpr bool negates(Sign sign) { return (static_cast<int>(sign) & 1) != 0; }
constexpr bool takes_magnitude(Sign sign) { return (static_cast<int>(sign) & 2) != 0; }

constexpr int lane_bits(DType t) { return bits(t) < 8 ? 8 : bits(t); }
constexpr int lane_bytes(DType t) { return lane_bits(t) / 8; }
constexpr uint64_t sign_bit(DType t) { return uint64_t{1} << (lane_bits(t) - 1); }

constexpr DType unsigned_of_width(DType t) {
  const int width = lane_bits(t);
  return width == 8    ? DType::uint8
         : width == 16 ? DType::uint16
         : width == 32 ? DType::uint32
                       : DType::uint64;
}

constexpr bool has_no_sign(DType t) {
  return t == DType::bool_ || is_unsigned_integer(t) || t == DType::float8_e8m0;
}
/// Whether lanes have a sign bit beside a magnitude; all others are two's complement.
constexpr bool is_sign_magnitude(DType t) {
  return is_float(t) && t != DType::hifloat8 && t != DType::float8_e8m0;
}

constexpr bool has_infinity(DType t) {
  const DType part = real_part(t);
  return is_float(part) &&
         (bits(part) > 8 || part == DType::float8_e5m2 || part == DType::hifloat8);
}

/// The action `first` followed by `second`, on elements of dtype `t`.
constexpr Sign then(Sign first, Sign second, DType t) {
  if (takes_magnitude(second) && !has_no_sign(t)) return second;
  return static_cast<Sign>(static_cast<int>(first) ^ static_cast<int>(negates(second)));
}

/// All ones for a negative lane, else zero.
template <class Lane>
NDOPS_HOST_DEVICE constexpr Lane sign_mask(Lane x) {
  return x >> (8 * sizeof(Lane) - 1);
}

template <class Lane>
NDOPS_HOST_DEVICE constexpr Lane wrapping_sub(Lane a, Lane b) {
  using Unsigned = std::make_unsigned_t<Lane>;
  return static_cast<Lane>(static_cast<Unsigned>(a) - static_cast<Unsigned>(b));
}

/// A `Sign` as masks, so that one branch-free formula serves all four.
template <class Lane>
struct SignMasks {
  Lane abs, neg;  // All ones, or zero.

  NDOPS_HOST_DEVICE constexpr explicit SignMasks(Sign sign = Sign::keep)
      : abs(-(static_cast<int>(sign) >> 1)), neg(-(static_cast<int>(sign) & 1)) {}

  NDOPS_HOST_DEVICE constexpr Lane apply(Lane x, bool sign_magnitude) const {
    const Lane change = (sign_mask(x) & abs) ^ neg;
    if (!sign_magnitude) return wrapping_sub<Lane>(x ^ change, change);
    return x ^ static_cast<Lane>(static_cast<uint64_t>(change) << (8 * sizeof(Lane) - 1));
  }
};

/// A bijection from lanes to *keys*, which compare as signed integers; the larger key wins.
///
/// The order is total, and the lowest key is the identity of a reduction.
struct Order {
  uint64_t flip;    ///< Toggled in negative lanes: sign-magnitude to two's complement.
  uint64_t invert;  ///< Toggled in every lane: unsigned to signed.
  uint64_t bias;    ///< Subtracted, so that negative NaNs wrap from the bottom to the top.

  friend bool operator==(const Order&, const Order&) = default;

  /// For lanes that were moved up within a wider word.
  constexpr Order shifted(int bits) const { return {flip << bits, invert << bits, bias << bits}; }

  template <class Lane>
  NDOPS_HOST_DEVICE constexpr Lane key(Lane x) const {
    return wrapping_sub<Lane>(x ^ (sign_mask(x) & Lane(flip)) ^ Lane(invert), Lane(bias));
  }
  template <class Lane>
  NDOPS_HOST_DEVICE constexpr Lane winner(Lane a, Lane b) const {
    return key(a) > key(b) ? a : b;
  }
};

/// How many lanes below -inf (or the lowest value) are NaN.
constexpr uint64_t negative_nans(DType t) {
  switch (t) {
    case DType::float16:
      return 0x3FF;
    case DType::bfloat16:
      return 0x7F;
    case DType::float32:
      return 0x7F'FFFF;
    case DType::float64:
      return 0xF'FFFF'FFFF'FFFF;
    case DType::float8_e5m2:
      return 3;
    case DType::float8_e4m3fn:
    case DType::hifloat8:
      return 1;
    default:
      return 0;
  }
}

/// The choices between two elements. Each is commutative, associative and idempotent, and keeps the
/// width. Code that swaps operands, or reads or writes an element twice, takes this type.
enum class Extremum : uint8_t { maximum, minimum };

/// The order in which the extremum has the highest key. -0 is below +0, and every NaN wins.
constexpr Order order_of(Extremum extremum, DType t) {
  const uint64_t flip = is_sign_magnitude(t) ? sign_bit(t) - 1 : 0;
  const uint64_t invert = has_no_sign(t) ? sign_bit(t) : 0;
  if (extremum == Extremum::maximum) return {flip, invert, negative_nans(t)};
  // Reversed, the positive NaNs come lowest and need the bias. hifloat8's NaN is negative.
  const uint64_t positive_nans = t == DType::hifloat8      ? 0
                                 : t == DType::float8_e8m0 ? 1
                                                           : negative_nans(t);
  return {flip, ~invert, positive_nans};
}

/// hifloat8 magnitudes (bits 6 to 0) and their ranks, from zero (0) to inf (127).
///
/// A lane is the rank with the code's sign, in two's complement. That makes NaN (0x80) the lane
/// -128, which Neg and Abs leave alone, as the format requires.
struct HiFloat8Ranks {
  std::array<uint8_t, 128> rank, code;
};

inline constexpr HiFloat8Ranks kHiFloat8 = [] {
  // Eight times the exponent plus the mantissa in eighths, which rises with the value.
  const auto height = [](int code) {
    if (code < 0x08) return 8 * (code - 23);
    if (code < 0x10) return code & 7;
    const int exponent_bits = code < 0x20 ? 0 : code < 0x40 ? 1 : code < 0x60 ? 2 : 3;
    const int mantissa_bits = code < 0x40 ? 3 : 4 - exponent_bits;
    const int field = code >> mantissa_bits, hidden = 1 << exponent_bits;
    const int exponent = hidden + (field & (hidden - 1));
    return 8 * ((field & hidden) != 0 ? -exponent : exponent) + ((code << (3 - mantissa_bits)) & 7);
  };
  HiFloat8Ranks table{};
  for (int code = 0; code < 128; ++code) {
    for (int other = 0; other < 128; ++other) table.rank[code] += height(other) < height(code);
    table.code[table.rank[code]] = code;
  }
  return table;
}();

/// The stored bits that lose to every element: an infinity, or else the end of the dtype's range.
constexpr uint64_t identity_of(Extremum extremum, DType t) {
  const bool lowest = extremum == Extremum::maximum;
  const uint64_t all = ~uint64_t{0} >> (64 - bits(t)), sign = all / 2 + 1;
  if (t == DType::hifloat8) return kHiFloat8.code.back() | (lowest ? sign : 0);
  if (is_sign_magnitude(t)) return (all / 2 - negative_nans(t)) | (lowest ? sign : 0);
  if (is_signed_integer(t)) return lowest ? sign : all / 2;
  return lowest ? 0 : t == DType::bool_ ? 1 : all - (t == DType::float8_e8m0);
}

}  // namespace ndops
