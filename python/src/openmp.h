#pragma once

#include "ndops/team.h"

namespace ndops::python {

/// PyTorch's OpenMP threads, if it has been imported and they are safe to use; else null.
///
/// OpenMP starts a team for each thread that calls it, so threads other than the main one get this
/// only `for_torch_tensors`, where PyTorch would have started theirs too.
Team torch_team(bool for_torch_tensors);

}  // namespace ndops::python
