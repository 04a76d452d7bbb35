// Libraries that are reached through `__dlpack__` and `from_dlpack`.

#include "arguments.h"
#include "dlpack.h"
#include "library.h"
#include "ndops/cuda.h"

namespace ndops::python {

void Adapter::import(Operand& x) const {
  x.capsule = description_.attr("export")(nb::handle(x.source));
  from_capsule(x.capsule, x);
  if (x.device.is_cuda()) {
    x.home = this;
    x.stream = stream(x.device);
  }
}

nb::object Adapter::finish(const Job& job, Result& result) const {
  nb::list arrays;
  for (const Operand& x : job.inputs) {
    if (x.library == this) arrays.append(nb::handle(x.source));
  }
  return description_.attr(result.is_index ? "wrap_indices" : "wrap")(result.array, *arrays);
}

void* Adapter::stream(Device device) const {
  return to_stream(nb::cast<intptr_t>(description_.attr("stream")(device.index)));
}

Tensor Adapter::allocate_on_gpu(DType dtype, Ints shape, Device device) const {
  View view(static_cast<void*>(nullptr), dtype, shape, device);
  const nb::object block = description_.attr("allocate")(view.nbytes(), device.index);
  if (block.is_none()) {
    // Away from its stream, dropping it would wait for the GPU. A library's stream does not end.
    Tensor ours(dtype, shape, device);
    const auto drop = [ours, origin = cuda::current_stream()](void*) mutable {
      const cuda::StreamScope scope(origin);
      ours = {};
    };
    return {ours, std::shared_ptr<void>(ours.data, drop)};
  }
  view.data = PyLong_AsVoidPtr(nb::object(block[1]).ptr());
  return {view, share(block[0])};
}

void Adapter::retain(const Operand& x) const {
  description_.attr("retain")(
      nb::make_tuple(nb::handle(x.source), x.capsule ? x.capsule : nb::none()), x.device.index,
      reinterpret_cast<intptr_t>(x.stream));
}

}  // namespace ndops::python
