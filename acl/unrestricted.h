#pragma once

#include <optional>

#include "ndops/manifest.h"

namespace ndops::acl {

/// While it lives, NDOPS_MANIFESTS does not restrict this thread. The manifests say which kernels
/// an operator has; the casts and copies around a kernel are not theirs to refuse.
class Unrestricted {
 public:
  Unrestricted() {
    if (get_manifests()) scope_.emplace(std::nullopt);
  }
  bool lifted_any() const { return scope_.has_value(); }

 private:
  std::optional<ManifestScope> scope_;
};

}  // namespace ndops::acl
