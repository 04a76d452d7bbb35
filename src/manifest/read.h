#pragma once

#include <string>
#include <string_view>

#include "manifest/report.h"

namespace ndops::manifest {

/// Reads as much as it can. An entry with a refused part is left out.
File read(std::string_view text, Report& report);

// How manifests spell `Slot::Kind` and `Slot::FormatMatch`.
inline constexpr std::string_view kParamTypes[] = {"required", "optional", "dynamic"};
inline constexpr std::string_view kFormatModes[] = {"FormatFixed", "FormatDefault",
                                                    "FormatAgnostic"};

}  // namespace ndops::manifest
