#pragma once

#include "errors.h"

namespace ndops::python {

/// Adds `Program`, which runs what ndops/_fuse.py traces.
void bind_fuse(nb::module_& module);

}  // namespace ndops::python
