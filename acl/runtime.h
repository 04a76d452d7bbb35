#pragma once

#include "acl/acl_base.h"
#include "ndops/tensor.h"

namespace ndops::acl {

/// Where this thread's "device" memory and work are: the CPU, or a GPU under NDOPS_DEVICE=cuda.
Device current_device();

/// The device of a live stream, or of the null one. Any other handle is refused with `status`.
Device device_of(aclrtStream stream, int status);

}  // namespace ndops::acl
