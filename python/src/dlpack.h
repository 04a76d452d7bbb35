#pragma once

#include <dlpack/dlpack.h>

#include "library.h"

// Views to and from DLPack's structures.
namespace ndops::python {

void from_dlpack(const DLTensor& tensor, uint64_t flags, Operand& view);
/// The capsule is not consumed: it stays the owner of the memory.
void from_capsule(nb::handle capsule, Operand& view);

/// PyTorch's float4 counts bytes. This makes each a pair of elements along the last axis.
void split_pairs(View& view);

inline bool forms_pairs(DType dtype, Ints shape) {
  return bits(dtype) == 4 && !shape.empty() && shape.back() % 2 == 0;
}

DLDevice to_dlpack(Device device);
/// A dtype that DLPack lacks is a BufferError. float4 must be row-major, and goes as pairs if it
/// can, because PyTorch takes no other form.
DLManagedTensorVersioned* to_dlpack(Tensor tensor);
nb::object to_capsule(const Tensor& tensor, bool versioned, bool copied);

}  // namespace ndops::python
