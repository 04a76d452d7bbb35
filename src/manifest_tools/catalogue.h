#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ndops/manifest.h"

// The catalogue's operators in the terms of a manifest.
namespace ndops::manifest {

/// The operator with exactly this name, or null.
const Operator* operator_of(std::string_view op_type);

std::vector<Param> inputs_of(const Operator& op);
std::vector<Param> attrs_of(const Operator& op);

// How an entry contradicts its operator, in words.
std::string wrong_counts(const Operator& op, const Entry& entry);
std::string wrong_result(const Operator& op, const Entry& entry, DType result);

}  // namespace ndops::manifest
