#pragma once

#include <cstdint>

namespace ndops::cpu {

/// As `run_parts`, on the threads of this thread's `TeamScope`. False, with nothing done, if there
/// is none or it does not take the job.
bool run_on_team(int parts, int64_t bytes, void (*body)(const void*, int), const void* context);

}  // namespace ndops::cpu
