#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "core/floats.h"

// The element rules of Cast and of complex Abs, for host and device. docs/dtypes.md states them.
//
// A cast between real dtypes is `encode<To>(decode<From, Hub>(x, rule), rule)`, where the hub is
// one of four types; so back ends compile N + M halves, not N * M casts. A complex target takes
// that as its real part, and complex to complex casts each part.
//
// The rules need the default floating-point mode: round to nearest, and no flushing.
namespace ndops {

inline constexpr int kNumRealDTypes = static_cast<int>(DType::complex32);

namespace detail {
template <DType T>
constexpr auto stored() {
  using Bits =
      std::conditional_t<bits(T) <= 16, std::conditional_t<bits(T) <= 8, uint8_t, uint16_t>,
                         std::conditional_t<bits(T) == 32, uint32_t, uint64_t>>;
  if constexpr (T == DType::float32) {
    return float{};
  } else if constexpr (T == DType::float64) {
    return double{};
  } else {
    return std::conditional_t<is_signed_integer(T), std::make_signed_t<Bits>, Bits>{};
  }
}
}  // namespace detail

/// An element of a real dtype: its C++ type, or else its code. float4 is in the high nibble.
template <DType T>
using Stored = decltype(detail::stored<T>());

/// uint32 or uint64 between integers and bool; otherwise float32 or float64.
constexpr DType hub_of(DType from, DType to) {
  if (!is_float(from) && !is_float(to)) {
    return bits(from) == 64 || bits(to) == 64 ? DType::uint64 : DType::uint32;
  }
  const bool would_round_twice = is_integer(from) && bits(from) >= 32 && to != DType::float32;
  const bool wide = from == DType::float64 || to == DType::float64 || would_round_twice;
  return wide ? DType::float64 : DType::float32;
}

/// Whether any cast needs `decode<from, hub>`, or `encode<to>` from `hub`.
constexpr bool decodes_to(DType from, DType hub) {
  for (int to = 0; to < kNumRealDTypes; ++to) {
    if (hub_of(from, static_cast<DType>(to)) == hub) return true;
  }
  return false;
}
constexpr bool encodes_from(DType to, DType hub) {
  for (int from = 0; from < kNumRealDTypes; ++from) {
    if (hub_of(static_cast<DType>(from), to) == hub) return true;
  }
  return false;
}

/// What each half of a cast between real dtypes must know of the other.
struct CastRule {
  bool saturate;
  int64_t low = INT64_MIN;  ///< An integer is clamped to this range on its way to an integer hub.
  uint64_t high = UINT64_MAX;
  uint64_t cut;  ///< The low bits of a large integer that float64 must not round.

  constexpr CastRule(DType to, bool saturate)
      : saturate(saturate), cut(to == DType::float64 ? 0 : 0x7FF) {
    if (!saturate || !is_integer(to)) return;
    high >>= 64 - bits(to) + is_signed_integer(to);
    low = is_signed_integer(to) ? static_cast<int64_t>(~high) : 0;
  }
};

/// Calls `function` with `dtype`, which is real, as a constant.
template <int kFirst = 0, int kEnd = kNumRealDTypes, class Function>
NDOPS_HOST_DEVICE void with_dtype(DType dtype, const Function& function) {
  constexpr int kMiddle = (kFirst + kEnd) / 2;
  if constexpr (kMiddle == kFirst) {
    function(std::integral_constant<DType, static_cast<DType>(kFirst)>());
  } else if (static_cast<int>(dtype) < kMiddle) {
    with_dtype<kFirst, kMiddle>(dtype, function);
  } else {
    with_dtype<kMiddle, kEnd>(dtype, function);
  }
}

template <DType From, class Hub>
NDOPS_RULE Hub decode(Stored<From> x, const CastRule& rule) {
  using floats::greater, floats::lesser;
  using T = Stored<From>;
  if constexpr (From == DType::bool_) {
    return static_cast<Hub>(lesser<int32_t>(x, 1));
  } else if constexpr (is_float(From) && bits(From) < 32) {
    return floats::Format<From>::decode(x);
  } else if constexpr (std::is_integral_v<Hub>) {
    constexpr int64_t kLow = std::numeric_limits<T>::min();
    constexpr uint64_t kHigh = std::numeric_limits<T>::max();
    const auto low = static_cast<T>(greater(rule.low, kLow));
    const auto high = static_cast<T>(lesser(rule.high, kHigh));
    return static_cast<Hub>(lesser(greater(x, low), high));
  } else if constexpr (is_integer(From) && bits(From) == 64 && std::is_same_v<Hub, double>) {
    // Rounding to odd, as `round_to_odd` does, leaves the one real rounding to `encode`.
    const auto bits = static_cast<uint64_t>(x);
    const auto odd = static_cast<T>((bits | ((bits & rule.cut) + rule.cut)) & ~rule.cut);
    const uint64_t beyond = (bits + (std::is_signed_v<T> ? uint64_t{1} << 52 : 0)) >> 53;
    return static_cast<double>(beyond != 0 ? odd : x);
  } else {
    return static_cast<Hub>(x);
  }
}

template <DType To, class Hub>
NDOPS_RULE Stored<To> encode(Hub x, const CastRule& rule) {
  using floats::greater, floats::lesser;
  using T = Stored<To>;
  if constexpr (To == DType::bool_) {
    return x != 0;
  } else if constexpr (std::is_integral_v<Hub>) {
    return static_cast<T>(x);
  } else if constexpr (is_integer(To)) {
    constexpr T kHigh = std::numeric_limits<T>::max();
    constexpr auto kLow = static_cast<Hub>(std::numeric_limits<T>::min());
    constexpr Hub kAbove = 2 * static_cast<Hub>(kHigh / 2 + 1);
    constexpr Hub kJustBelow = kAbove * (1 - std::numeric_limits<Hub>::epsilon() / 2);
    const Hub clamped = lesser(greater(x == x ? x : 0, kLow), kJustBelow);
    const auto whole = static_cast<T>(static_cast<decltype(+kHigh)>(clamped));
    return static_cast<T>(kJustBelow) != kHigh && x >= kAbove ? kHigh : whole;
  } else if constexpr (bits(To) >= 32) {
    constexpr T kLargest = std::numeric_limits<T>::max(), kInf = std::numeric_limits<T>::infinity();
    const T limit = rule.saturate ? kLargest : kInf;
    return lesser(limit, greater(-limit, static_cast<T>(x)));  // In this order, NaN passes.
  } else if constexpr (std::is_same_v<Hub, double>) {
    return encode<To>(floats::round_to_odd(x), rule);
  } else {
    return static_cast<T>(floats::Format<To>::encode(x, rule.saturate));
  }
}

/// The modulus of a complex number whose parts have the dtype `Part`, as C's `hypot` defines it.
template <DType Part>
NDOPS_RULE Stored<Part> modulus(Stored<Part> real, Stored<Part> imaginary) {
  // A type twice as wide holds the squares exactly; float64 is scaled into range instead.
  using Wide = std::conditional_t<Part == DType::float16, float, double>;
  constexpr Wide kInf = std::numeric_limits<Wide>::infinity();
  constexpr CastRule kRule(Part, false);
  Wide a = std::fabs(decode<Part, Wide>(real, kRule));
  Wide b = std::fabs(decode<Part, Wide>(imaginary, kRule));
  const bool infinite = (a == kInf) | (b == kInf);
  Wide restore = 1;
  if constexpr (Part == DType::float64) {
    const Wide larger = floats::greater(a, b);
    const Wide scale = larger > 0x1p500 ? 0x1p-600 : larger < 0x1p-500 ? 0x1p600 : 1;
    restore = larger > 0x1p500 ? 0x1p600 : larger < 0x1p-500 ? 0x1p-600 : 1;
    a *= scale;
    b *= scale;
  }
  const Wide root = std::sqrt(a * a + b * b) * restore;
  const Wide result = infinite ? kInf : root;
  if constexpr (Part == DType::float16) {
    return encode<Part>(result, kRule);
  } else {
    return static_cast<Stored<Part>>(result);
  }
}

}  // namespace ndops
