#pragma once

#include "plan/plan.h"

namespace ndops::cpu {

/// Runs a simplified plan, on several threads where that pays. It may rewrite the plan.
void run(Plan& plan);

}  // namespace ndops::cpu
