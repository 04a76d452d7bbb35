#pragma once

#include "errors.h"

namespace ndops::python {

/// Adds a function for each operator.
void bind_operators(nb::module_& module);

}  // namespace ndops::python
