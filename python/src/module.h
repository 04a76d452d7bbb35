#pragma once

#include "errors.h"

// The parts of the module.
namespace ndops::python {

/// Adds a function for each operator.
void bind_operators(nb::module_& module);
/// Adds `Program` and `Guarded`, which run what ndops/_fuse.py traces.
void bind_fuse(nb::module_& module);
/// Adds `Tensor` and `frombuffer`.
void bind_tensor(nb::module_& module);

}  // namespace ndops::python
