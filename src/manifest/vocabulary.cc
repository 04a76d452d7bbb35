#include "manifest/vocabulary.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

namespace ndops::manifest {
namespace {

enum class Family : uint8_t { integer, real, complex, other };

/// Every finite value has at most `digits` significant bits, is a multiple of 2^`low`, and lies
/// below 2^`high` in magnitude.
struct TypeInfo {
  std::string_view name;
  int bits;
  Family family;
  bool has_sign;
  int digits, low, high;
  bool has_gaps = false;  ///< Some values of that description are missing.
};

// The order of DType, then the types that ndops lacks.
constexpr TypeInfo kTypes[] = {
    {"bool", 8, Family::integer, false, 1, 0, 1},
    {"int8", 8, Family::integer, true, 7, 0, 8},
    {"int16", 16, Family::integer, true, 15, 0, 16},
    {"int32", 32, Family::integer, true, 31, 0, 32},
    {"int64", 64, Family::integer, true, 63, 0, 64},
    {"uint8", 8, Family::integer, false, 8, 0, 8},
    {"uint16", 16, Family::integer, false, 16, 0, 16},
    {"uint32", 32, Family::integer, false, 32, 0, 32},
    {"uint64", 64, Family::integer, false, 64, 0, 64},
    {"float16", 16, Family::real, true, 11, -24, 16},
    {"bfloat16", 16, Family::real, true, 8, -133, 128},
    {"float32", 32, Family::real, true, 24, -149, 128},
    {"double", 64, Family::real, true, 53, -1074, 1024},
    {"float8_e4m3fn", 8, Family::real, true, 4, -9, 9},
    {"float8_e5m2", 8, Family::real, true, 3, -16, 16},
    {"float8_e8m0", 8, Family::real, false, 1, -127, 128, true},
    {"hifloat8", 8, Family::real, true, 4, -22, 16, true},
    {"float4_e2m1", 4, Family::real, true, 2, -1, 3},
    {"float4_e1m2", 4, Family::real, true, 3, -2, 1},
    {"complex32", 32, Family::complex, true, 11, -24, 16},
    {"complex64", 64, Family::complex, true, 24, -149, 128},
    {"complex128", 128, Family::complex, true, 53, -1074, 1024},
    {"int4", 4, Family::integer, true, 3, 0, 4},
    {"int2", 2, Family::integer, true, 1, 0, 2},
    {"uint2", 2, Family::integer, false, 2, 0, 2},
    {"uint1", 1, Family::integer, false, 1, 0, 1},
    {"float6_e3m2", 6, Family::real, true, 3, -4, 5},
    {"float6_e2m3", 6, Family::real, true, 4, -3, 3},
    {"string", 0, Family::other},
};
static_assert(std::size(kTypes) < 32 && kTypes[kNumDTypes - 1].name == "complex128");

constexpr auto kTypeNames = [] {
  std::array<std::string_view, std::size(kTypes)> names;
  std::ranges::transform(kTypes, names.begin(), &TypeInfo::name);
  return names;
}();

// clang-format off
constexpr std::string_view kFormats[] = {
    "ND", "NCHW", "NHWC", "HWCN", "NCDHW", "NDHWC", "DHWCN",  // The plain ones.
    "NC1HWC0", "NDC1HWC0", "C1HWNCoC0", "FRACTAL_Z", "FRACTAL_Z_3D", "FRACTAL_Z_C04", "FRACTAL_NZ",
    "FRACTAL_NZ_C0_2", "FRACTAL_NZ_C0_4", "FRACTAL_NZ_C0_8", "FRACTAL_NZ_C0_16", "FRACTAL_NZ_C0_32"};
constexpr Set kPlainFormats = 0x7F;

constexpr std::string_view kAttrTypes[] = {
    "int", "bool", "float", "string", "str", "list_int", "list_float", "list_bool", "list_list_int"};
constexpr std::pair<std::string_view, std::string_view> kAttrVariants[] = {
    {"int32", "int"}, {"uint32", "int"}, {"int64", "int"}, {"float32", "float"},
    {"listint", "list_int"}, {"listInt", "list_int"}, {"listBool", "list_bool"},
    {"listFloat", "list_float"}};
// clang-format on

Set set_of(std::string_view name, Names names) {
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? 0 : Set{1} << (found - names.begin());
}

const TypeInfo& info(Set dtype) {
  static constexpr TypeInfo kUnknown = {"", 0, Family::other};
  return dtype ? kTypes[std::countr_zero(dtype)] : kUnknown;
}

template <class T>
std::optional<std::string> spell(std::optional<T> value) {
  return value ? std::optional(fmt::to_string(*value)) : std::nullopt;
}

}  // namespace

Names dtype_names() { return kTypeNames; }
Set dtype_set(std::string_view name) { return set_of(name, kTypeNames); }
std::string_view dtype_name(Set dtype) { return info(dtype).name; }
std::string_view dtype_name(DType dtype) { return dtype_name(dtype_set(dtype)); }
int width(Set dtype) { return info(dtype).bits; }
bool same_family(Set a, Set b) { return info(a).family == info(b).family; }

bool is_cann_dtype(std::string_view spelling) {
  return dtype_set(spelling) || spelling == "float" || spelling == "bf16";
}

std::string_view usual_dtype(std::string_view spelling) {
  if (dtype_set(spelling)) return spelling;
  const std::optional<DType> dtype = find_dtype(spelling);
  return dtype ? dtype_name(*dtype) : spelling;
}

Set same_width(Set dtype) {
  Set result = dtype;
  for (size_t i = 0; dtype && i < std::size(kTypes); ++i) {
    if (kTypes[i].bits == width(dtype)) result |= Set{1} << i;
  }
  return result;
}

bool is_lossless(Set from, Set to) {
  const TypeInfo &a = info(from), &b = info(to);
  const bool widens =
      a.family == b.family || (a.family == Family::integer && b.family == Family::real);
  return widens && a.family != Family::other && !b.has_gaps && (b.has_sign || !a.has_sign) &&
         a.digits <= b.digits && a.low >= b.low && a.high <= b.high;
}

Names format_names() { return kFormats; }
Set format_set(std::string_view name) { return name == "ALL" ? kND : set_of(name, kFormats); }
std::string_view format_name(Set format) { return kFormats[std::countr_zero(format)]; }

Set formats_read_as_nd(Slot::FormatMatch match) {
  if (match == Slot::FormatMatch::any) return kEverything;
  return match == Slot::FormatMatch::plain ? kPlainFormats : 0;
}

Names attr_types() { return kAttrTypes; }

std::string_view usual_attr_type(std::string_view spelling) {
  for (const auto& [variant, usual] : kAttrVariants) {
    if (spelling == variant) return usual;
  }
  return spelling;
}

std::optional<std::string> usual_attr_value(std::string_view type, std::string_view text) {
  if (type == "int") return spell(to_number<int64_t>(text));
  if (type == "float") return spell(to_number<float>(text));
  return type == "bool" ? spell(to_bool(text)) : std::string(text);
}

}  // namespace ndops::manifest
