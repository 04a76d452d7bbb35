#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "ndops/export.h"

namespace ndops {

/// Element types, named as in the manifests. docs/dtypes.md has the bit layouts.
enum class DType : uint8_t {
  bool_,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  bfloat16,
  float32,
  float64,
  float8_e4m3fn,
  float8_e5m2,
  float8_e8m0,
  hifloat8,
  float4_e2m1,
  float4_e1m2,
  complex32,
  complex64,
  complex128,
};

inline constexpr int kNumDTypes = static_cast<int>(DType::complex128) + 1;

constexpr bool is_signed_integer(DType t) { return t >= DType::int8 && t <= DType::int64; }
constexpr bool is_unsigned_integer(DType t) { return t >= DType::uint8 && t <= DType::uint64; }
constexpr bool is_integer(DType t) { return t >= DType::int8 && t <= DType::uint64; }
constexpr bool is_float(DType t) { return t >= DType::float16 && t <= DType::float4_e1m2; }
constexpr bool is_complex(DType t) { return t >= DType::complex32; }

/// The storage width of one element: 4 for the packed float4 types.
constexpr int bits(DType t) {
  // A switch becomes a static table; a local array would be rebuilt on each call.
  switch (t) {
    case DType::float4_e2m1:
    case DType::float4_e1m2:
      return 4;
    case DType::bool_:
    case DType::int8:
    case DType::uint8:
    case DType::float8_e4m3fn:
    case DType::float8_e5m2:
    case DType::float8_e8m0:
    case DType::hifloat8:
      return 8;
    case DType::int16:
    case DType::uint16:
    case DType::float16:
    case DType::bfloat16:
      return 16;
    case DType::int32:
    case DType::uint32:
    case DType::float32:
    case DType::complex32:
      return 32;
    case DType::int64:
    case DType::uint64:
    case DType::float64:
    case DType::complex64:
      return 64;
    case DType::complex128:
      return 128;
  }
  __builtin_unreachable();
}

/// The type of each part of a complex type; any other type is its own.
constexpr DType real_part(DType t) {
  if (!is_complex(t)) return t;
  return bits(t) == 32 ? DType::float16 : bits(t) == 64 ? DType::float32 : DType::float64;
}

/// The dtype in which operands of these two meet with no change to any value, if there is one.
/// docs/operators.md has the rule.
NDOPS_API std::optional<DType> promote(DType a, DType b);

NDOPS_API std::span<const DType> all_dtypes();
NDOPS_API std::string_view name(DType dtype);

/// Accepts the spellings of the manifests, NumPy, PyTorch and ml_dtypes.
NDOPS_API std::optional<DType> find_dtype(std::string_view spelling);

/// As `find_dtype`, but an unknown name is an error that lists the known ones.
NDOPS_API DType parse_dtype(std::string_view spelling);

}  // namespace ndops
