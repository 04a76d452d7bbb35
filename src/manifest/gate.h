#pragma once

#include <string_view>

#include "ndops/catalogue.h"

// Where dispatch meets the manifests.
namespace ndops::manifest {

/// Whether any manifests restrict this thread's calls. Every call asks, so it must be cheap.
bool active();

/// The `bin_filename` of the active entry that serves the call; an error if there is none.
/// It reads only the dtypes and shapes of `args.tensors`.
std::string_view admit(const Operator& op, const Args& args, const Inferred& result);

}  // namespace ndops::manifest
