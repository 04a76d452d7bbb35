#pragma once

#include "ndops/team.h"

namespace ndops::python {

/// PyTorch's OpenMP threads, if they are safe to use; else null. PyTorch has been imported.
///
/// A team ends with a barrier that waits for every thread, started or not, which on a busy machine
/// takes milliseconds. So only calls on tensors get it, where PyTorch would wait likewise.
Team torch_team();

}  // namespace ndops::python
