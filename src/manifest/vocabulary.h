#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "manifest/text.h"
#include "ndops/manifest.h"

// The dtypes, formats and attribute types that manifests name.
namespace ndops::manifest {

/// Dtypes or formats, one bit each. An unknown name is the empty set.
using Set = uint32_t;
inline constexpr Set kEverything = ~Set{0};
inline constexpr Set kND = 1;

Names dtype_names();
/// Whether CANN itself reads `spelling` as a dtype.
bool is_cann_dtype(std::string_view spelling);
/// The usual name for a spelling of CANN or of `find_dtype`; any other text stays as it is.
std::string_view usual_dtype(std::string_view spelling);
std::string_view dtype_name(DType dtype);

Set dtype_set(std::string_view name);
constexpr Set dtype_set(DType dtype) { return Set{1} << static_cast<int>(dtype); }

// Each of these takes sets of one dtype.
std::string_view dtype_name(Set dtype);
int width(Set dtype);
Set same_width(Set dtype);
/// Whether both are integers, both floats or both complex.
bool same_family(Set a, Set b);
/// Whether `to` holds every value of `from`.
bool is_lossless(Set from, Set to);

Names format_names();
Set format_set(std::string_view name);
std::string_view format_name(Set format);
/// The formats that count as ND under a match mode.
Set formats_read_as_nd(Slot::FormatMatch match);

Names attr_types();
/// The usual name for a variant spelling; any other text stays as it is.
std::string_view usual_attr_type(std::string_view spelling);
/// One spelling for each value of a scalar type, or nothing if `text` is no such value.
std::optional<std::string> usual_attr_value(std::string_view type, std::string_view text);
inline bool is_list_type(std::string_view type) { return type.starts_with("list_"); }

}  // namespace ndops::manifest
