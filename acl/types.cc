#include "types.h"

#include <array>

#include "ndops/ops.h"
#include "runtime.h"
#include "status.h"

namespace ndops::acl {
namespace {

constexpr auto kDTypes = [] {
  std::array<std::optional<DType>, ACL_FLOAT4_E1M2 + 1> table;
  table[ACL_BOOL] = DType::bool_;
  table[ACL_INT8] = DType::int8;
  table[ACL_INT16] = DType::int16;
  table[ACL_INT32] = DType::int32;
  table[ACL_INT64] = DType::int64;
  table[ACL_UINT8] = DType::uint8;
  table[ACL_UINT16] = DType::uint16;
  table[ACL_UINT32] = DType::uint32;
  table[ACL_UINT64] = DType::uint64;
  table[ACL_FLOAT16] = DType::float16;
  table[ACL_BF16] = DType::bfloat16;
  table[ACL_FLOAT] = DType::float32;
  table[ACL_DOUBLE] = DType::float64;
  table[ACL_FLOAT8_E4M3FN] = DType::float8_e4m3fn;
  table[ACL_FLOAT8_E5M2] = DType::float8_e5m2;
  table[ACL_FLOAT8_E8M0] = DType::float8_e8m0;
  table[ACL_HIFLOAT8] = DType::hifloat8;
  table[ACL_FLOAT4_E2M1] = DType::float4_e2m1;
  table[ACL_FLOAT4_E1M2] = DType::float4_e1m2;
  table[ACL_COMPLEX32] = DType::complex32;
  table[ACL_COMPLEX64] = DType::complex64;
  table[ACL_COMPLEX128] = DType::complex128;
  return table;
}();

/// bool < integer < float < complex.
int class_of(DType t) { return is_complex(t) ? 3 : is_float(t) ? 2 : is_integer(t) ? 1 : 0; }

DType promote_as_cann(DType a, DType b) {
  if (a == b) return a;
  if (class_of(a) != class_of(b)) return class_of(a) > class_of(b) ? a : b;
  if (bits(a) != bits(b)) return bits(a) > bits(b) ? a : b;
  return is_float(a) ? DType::float32 : DType::int16;  // float16 with bfloat16; int8 with uint8.
}

}  // namespace

std::string DTypeSet::names() const {
  std::string text;
  for (DType dtype : all_dtypes()) {
    if (has(dtype)) text.append(text.empty() ? "" : ", ").append(name(dtype));
  }
  return text;
}

std::optional<DType> to_dtype(aclDataType type) {
  const auto index = static_cast<size_t>(type);
  return index < kDTypes.size() ? kDTypes[index] : std::nullopt;
}

bool castable(DType from, DType to) { return class_of(from) <= class_of(to); }

DType promote_as_cann(const View& a, const View& b) {
  if (a.rank() == 0 && b.rank() > 0 && castable(a.dtype, b.dtype)) return b.dtype;
  if (b.rank() == 0 && a.rank() > 0 && castable(b.dtype, a.dtype)) return a.dtype;
  return promote_as_cann(a.dtype, b.dtype);
}

}  // namespace ndops::acl

using namespace ndops;
using namespace ndops::acl;

size_t aclDataTypeSize(aclDataType dataType) {
  const std::optional<DType> dtype = to_dtype(dataType);
  return dtype ? bits(*dtype) / 8 : 0;
}

namespace {

template <class To, class From>
To convert(const char* function, From value, DType from, DType to) {
  To result = 0;
  guard(kRuntime, function, [&] {
    lift_manifests();
    cast(View(&value, from, {}), View(&result, to, {}));
  });
  return result;
}

}  // namespace

float aclFloat16ToFloat(aclFloat16 value) {
  return convert<float>(__func__, value, DType::float16, DType::float32);
}
aclFloat16 aclFloatToFloat16(float value) {
  return convert<aclFloat16>(__func__, value, DType::float32, DType::float16);
}
