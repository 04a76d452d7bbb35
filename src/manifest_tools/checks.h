#pragma once

#include "manifest/report.h"

// The lint rules that look at a whole file. The reader has those that look at one value.
namespace ndops::manifest {

/// Entries that an earlier one makes redundant.
void check_redundancy(const File& file, Report& report);

/// What all entries should have in common.
void check_consistency(const File& file, Report& report);

/// Names and output dtypes, if ndops has the operator.
void check_against_catalogue(const File& file, Report& report);

}  // namespace ndops::manifest
