#pragma once

#include <dlpack/dlpack.h>

#include "errors.h"
#include "ndops/tensor.h"

// Views to and from DLPack's structures.
namespace ndops::python {

void from_dlpack(const DLTensor& tensor, uint64_t flags, View& view);
/// The capsule is not consumed: it stays the owner of the memory.
void from_capsule(nb::handle capsule, View& view);

DLDevice to_dlpack(Device device);
/// A dtype that DLPack lacks is a BufferError.
DLManagedTensorVersioned* to_dlpack(Tensor tensor);
nb::object to_capsule(const Tensor& tensor, bool versioned);

}  // namespace ndops::python
