#pragma once

#include "plan/plan.h"

namespace ndops::cpu {

/// Runs a simplified plan, on several threads where that pays. It may rewrite the plan.
void run(Plan& plan);
/// Runs two reductions of the same input, each to an extremum.
/// Where it can, each tile serves both while it is in cache.
void run(Plan& first, Plan& second);

}  // namespace ndops::cpu
