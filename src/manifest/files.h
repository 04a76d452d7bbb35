#pragma once

#include <span>
#include <string>
#include <vector>

#include "manifest/report.h"

// Manifests on disk.
namespace ndops::manifest {

inline constexpr std::string_view kSuffix = "_binary.json";

struct Source {
  std::string path;
  std::string problem;  ///< Set for a folder that cannot be searched, or has no manifests.
};

/// The files that `paths` name or hold, once each; those of a folder in order of name. With
/// `strays`, any JSON file in a SoC's folder counts, whatever its name.
std::vector<Source> find_sources(std::span<const std::string> paths, bool strays);

File read_source(const Source& source, Report& report);

/// What a file's path says about it.
struct Place {
  bool under_op_host = false;
  bool in_soc_folder = false;  ///< Directly in `op_host/config/SOC`.
  std::string soc;             ///< Empty if the folder does not look like a SoC's.
  std::string above_soc;
};
Place place_of(const std::string& path);

}  // namespace ndops::manifest
