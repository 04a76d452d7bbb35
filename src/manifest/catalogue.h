#pragma once

#include <string_view>
#include <vector>

#include "ndops/catalogue.h"

// The catalogue's operators in the terms of a manifest.
namespace ndops::manifest {

/// The operator with exactly this name, or null.
const Operator* operator_of(std::string_view op_type);

std::vector<Param> inputs_of(const Operator& op);
std::vector<Param> attrs_of(const Operator& op);

}  // namespace ndops::manifest
