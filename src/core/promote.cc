// The dtype in which two operands meet.

#include <array>

#include "ndops/dtype.h"

namespace ndops {
namespace {

/// A real dtype's values are multiples of 2^`least` below 2^`limit`, of `digits` significant bits.
struct Range {
  enum : unsigned { kZero = 1, kNegative = 2, kMinusZero = 4, kNan = 8, kInf = 16, kIeee = 31 };
  int digits, least, limit;
  unsigned extras;
};

constexpr Range range_of(DType t) {
  constexpr unsigned kFinite = Range::kZero | Range::kNegative | Range::kMinusZero;
  switch (t) {
    case DType::bool_:
      return {1, 0, 1, Range::kZero};
    case DType::float64:
      return {53, -1074, 1024, Range::kIeee};
    case DType::float32:
      return {24, -149, 128, Range::kIeee};
    case DType::bfloat16:
      return {8, -133, 128, Range::kIeee};
    case DType::float16:
      return {11, -24, 16, Range::kIeee};
    case DType::float8_e5m2:
      return {3, -16, 16, Range::kIeee};
    case DType::float8_e4m3fn:
      return {4, -9, 9, kFinite | Range::kNan};
    case DType::float8_e8m0:
      return {1, -127, 128, Range::kNan};
    case DType::hifloat8:
      return {4, -22, 16, Range::kIeee - Range::kMinusZero};
    case DType::float4_e2m1:
      return {2, -1, 3, kFinite};
    case DType::float4_e1m2:
      return {3, -2, 1, kFinite};
    default:
      const int digits = bits(t) - is_signed_integer(t);
      return {digits, 0, digits, Range::kZero | (is_signed_integer(t) ? Range::kNegative : 0U)};
  }
}

/// Whether `wide` has every value of `narrow`.
constexpr bool holds(DType wide, DType narrow) {
  const Range a = range_of(real_part(wide)), b = range_of(real_part(narrow));
  return (is_complex(wide) || !is_complex(narrow)) && a.digits >= b.digits && a.least <= b.least &&
         a.limit >= b.limit && (b.extras & ~a.extras) == 0;
}

constexpr std::optional<DType> find_common(DType a, DType b) {
  if (holds(a, b)) return a;
  if (holds(b, a)) return b;
  if (is_float(a) && is_float(b) && bits(a) == 16 && bits(b) == 16) return DType::float32;
  for (const DType wider : {DType::int16, DType::int32, DType::int64}) {
    if (is_integer(a) && is_integer(b) && holds(wider, a) && holds(wider, b)) return wider;
  }
  return std::nullopt;
}

constexpr auto kCommon = [] {
  std::array<std::array<std::optional<DType>, kNumDTypes>, kNumDTypes> table{};
  for (int a = 0; a < kNumDTypes; ++a) {
    for (int b = 0; b < kNumDTypes; ++b) table[a][b] = find_common(DType(a), DType(b));
  }
  return table;
}();

}  // namespace

std::optional<DType> promote(DType a, DType b) {
  return kCommon[static_cast<int>(a)][static_cast<int>(b)];
}

}  // namespace ndops
