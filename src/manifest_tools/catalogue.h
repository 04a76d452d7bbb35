#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ndops/manifest.h"

// The catalogue's operators in the terms of a manifest.
namespace ndops::manifest {

std::vector<Param> inputs_of(const Operator& op);
std::vector<Param> attrs_of(const Operator& op);

/// The names that manifests of `op_type` use beside those of its operator's parameters.
struct ExtraNames {
  std::string_view input;  ///< For the first input.
  std::string_view attr;
};
ExtraNames extra_names(std::string_view op_type, const Operator& op);

// How an entry contradicts its operator, in words.
std::string wrong_counts(const Operator& op, const Entry& entry);
std::string wrong_result(std::string_view subject, DType x, DType result, const Entry& entry);

}  // namespace ndops::manifest
