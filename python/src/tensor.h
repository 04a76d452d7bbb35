#pragma once

#include <memory>

#include "errors.h"

namespace ndops::python {

/// Holds a Python object on behalf of a `Tensor`, which any thread may drop.
std::shared_ptr<void> share(nb::object object);

/// Adds `Tensor` and `frombuffer`.
void bind_tensor(nb::module_& module);

}  // namespace ndops::python
