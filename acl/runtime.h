#pragma once

#include <optional>

#include "acl/acl_base.h"
#include "ndops/manifest.h"
#include "ndops/tensor.h"

namespace ndops::acl {

/// Where this thread's "device" memory and work are: the CPU, or a GPU under NDOPS_DEVICE=cuda.
Device current_device();

/// The device of a live stream, or of the null one. Any other handle is refused with `status`.
Device device_of(aclrtStream stream, int status);

/// NDOPS_MANIFESTS, which from the first call on restrict only a `ManifestScope` made of them. They
/// say which kernels an operator has; the casts and copies around a kernel are not theirs to
/// refuse.
const std::optional<Manifests>& lift_manifests();

}  // namespace ndops::acl
