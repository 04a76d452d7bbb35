#pragma once

#include "plan/plan.h"

namespace ndops::cpu {

/// False, with nothing done, unless the plan is small and plain enough.
bool run_small(const Plan& plan);
/// False, with nothing done, if going through buffers is quicker. The plan is one kernel call.
bool run_strided(const Plan& plan);
void run_map(const Plan& plan);
void run_reduce(const Plan& plan);

/// Runs a simplified plan, on several threads where that pays.
inline void run(const Plan& plan) {
  if (plan.kind == Plan::Kind::reduce) {
    run_reduce(plan);
  } else {
    run_map(plan);
  }
}

}  // namespace ndops::cpu
