#include "ndops/runtime.h"

namespace ndops {

std::string_view version() { return NDOPS_VERSION; }

}  // namespace ndops
