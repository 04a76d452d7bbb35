#include "ndops/dtype.h"

#include <fmt/ranges.h>

#include <array>
#include <utility>

#include "core/fail.h"
#include "core/text.h"

namespace ndops {
namespace {

constexpr std::string_view kNames[kNumDTypes] = {
    "bool",        "int8",          "int16",       "int32",       "int64",    "uint8",
    "uint16",      "uint32",        "uint64",      "float16",     "bfloat16", "float32",
    "float64",     "float8_e4m3fn", "float8_e5m2", "float8_e8m0", "hifloat8", "float4_e2m1",
    "float4_e1m2", "complex32",     "complex64",   "complex128"};

// "float" is float32, as in the manifests and PyTorch.
constexpr std::pair<std::string_view, DType> kAliases[] = {{"bool_", DType::bool_},
                                                           {"short", DType::int16},
                                                           {"long", DType::int64},
                                                           {"half", DType::float16},
                                                           {"bf16", DType::bfloat16},
                                                           {"fp16", DType::float16},
                                                           {"fp32", DType::float32},
                                                           {"fp64", DType::float64},
                                                           {"fp8_e4m3", DType::float8_e4m3fn},
                                                           {"fp8_e4m3fn", DType::float8_e4m3fn},
                                                           {"fp8_e5m2", DType::float8_e5m2},
                                                           {"fp8_e8m0", DType::float8_e8m0},
                                                           {"fp4_e2m1", DType::float4_e2m1},
                                                           {"fp4_e1m2", DType::float4_e1m2},
                                                           {"hif8", DType::hifloat8},
                                                           {"float", DType::float32},
                                                           {"single", DType::float32},
                                                           {"double", DType::float64},
                                                           {"float8_e8m0fnu", DType::float8_e8m0},
                                                           {"float4_e2m1fn", DType::float4_e2m1},
                                                           {"float4_e2m1fn_x2", DType::float4_e2m1},
                                                           {"float4_e1m2fn_x2", DType::float4_e1m2},
                                                           {"chalf", DType::complex32},
                                                           {"cfloat", DType::complex64},
                                                           {"cdouble", DType::complex128}};

constexpr auto kAll = [] {
  std::array<DType, kNumDTypes> all{};
  for (int i = 0; i < kNumDTypes; ++i) all[i] = static_cast<DType>(i);
  return all;
}();

}  // namespace

std::span<const DType> all_dtypes() { return kAll; }

std::string_view name(DType dtype) { return kNames[static_cast<int>(dtype)]; }

std::optional<DType> find_dtype(std::string_view spelling) {
  for (std::string_view module : {"torch.", "jax.", "numpy.", "np.", "jnp.", "ml_dtypes."}) {
    if (spelling.starts_with(module)) spelling.remove_prefix(module.size());
  }
  for (DType dtype : kAll) {
    if (equal_ignoring_case(name(dtype), spelling)) return dtype;
  }
  for (const auto& [alias, dtype] : kAliases) {
    if (equal_ignoring_case(alias, spelling)) return dtype;
  }
  return std::nullopt;
}

DType parse_dtype(std::string_view spelling) {
  if (const auto dtype = find_dtype(spelling)) return *dtype;
  fail(Error::Kind::dtype, "unknown dtype {:?}; expected one of {}", spelling,
       fmt::format("{}", fmt::join(kNames, ", ")));
}

}  // namespace ndops
