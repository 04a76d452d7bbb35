// `ndops.Tensor`: a row-major array of any dtype. ndops/_tensor.py has the rest of its methods.

#include "arguments.h"
#include "dlpack.h"
#include "library.h"
#include "module.h"
#include "ndops/cuda.h"
#include "ndops/manifest.h"
#include "ndops/ops.h"

namespace ndops::python {
namespace {

using namespace nb::literals;

struct PyTensor {
  Tensor tensor;
  const Adapter* home = nullptr;  ///< See `Operand::home`.
  PyObject* base = nullptr;       ///< The object that the tensor's owner holds, if any.

  void* stream() const { return home ? home->stream(tensor.device) : nullptr; }
};

/// Lets the garbage collector find a cycle through `base`, while no other C++ object holds that.
int traverse(PyObject* object, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(object));
  if (!nb::inst_ready(object)) return 0;
  const PyTensor& self = *nb::inst_ptr<PyTensor>(object);
  if (self.tensor.owner().use_count() == 1) Py_VISIT(self.base);
  return 0;
}

class Tensors final : public Library {
 public:
  constexpr Tensors() : Library(Kind::guest) {}

  void import(Operand& x) const override {
    const auto& self = nb::cast<const PyTensor&>(nb::handle(x.source));
    static_cast<View&>(x) = self.tensor;
    x.home = self.home;
    x.stream = self.stream();
  }
};

Tensor on_cpu(const PyTensor& self) {
  if (!self.home) return self.tensor;
  const cuda::StreamScope scope(self.stream());
  const ReleasedGil released;
  Tensor result = copy(self.tensor, Device::cpu());
  cuda::synchronize(self.tensor.device.index);
  return result;
}

nb::object to_bytes(const PyTensor& self) {
  const Tensor tensor = on_cpu(self);
  return nb::bytes(tensor.data, tensor.nbytes());
}

PyTensor from_buffer(nb::handle data, nb::handle dtype_argument, nb::handle shape_argument) {
  const nb::str function("frombuffer");
  const auto read = [&](const char* argument, const auto& parse) {
    try {
      return parse();
    } catch (...) {
      blame(function.ptr(), nb::str(argument).ptr());
    }
  };
  nb::object memory = read("data", [&] { return checked(PyMemoryView_FromObject(data.ptr())); });
  const DType dtype = read("dtype", [&] { return to_dtype(dtype_argument.ptr()); });
  View view = read("shape", [&] {
    Dims shape;
    to_ints(shape_argument.ptr(), shape);
    count(shape);
    return View(static_cast<void*>(nullptr), dtype, shape);
  });

  const Py_buffer* buffer = PyMemoryView_GET_BUFFER(memory.ptr());
  if (!PyBuffer_IsContiguous(buffer, 'C')) {
    refuse(PyExc_ValueError, "frombuffer: data: the bytes are not in row-major order; copy them");
  }
  if (buffer->len != view.nbytes()) {
    refuse(PyExc_ValueError, "frombuffer: data: %zd bytes, but %S of shape %s takes %lld",
           buffer->len, to_python(dtype).ptr(), to_string(view.shape).c_str(),
           static_cast<long long>(view.nbytes()));
  }
  view.data = buffer->buf;
  view.read_only = buffer->readonly;
  return {.tensor = Tensor(view, share(memory)), .base = memory.ptr()};
}

nb::object dlpack_device(const PyTensor& self) {
  const DLDevice device = to_dlpack(self.tensor.device);
  return nb::make_tuple(static_cast<int>(device.device_type), device.device_id);
}

nb::object dlpack(const PyTensor& self, nb::handle stream, nb::handle max_version,
                  nb::handle dl_device, nb::handle must_copy) {
  const bool versioned = !max_version.is_none() && nb::cast<int>(max_version[0]) >= 1;
  const bool copies = !must_copy.is_none() && to_flag(must_copy.ptr());
  if (!dl_device.is_none() && !dl_device.equal(dlpack_device(self))) {
    if (!dl_device.equal(dlpack_device({})) || (!copies && !must_copy.is_none())) {
      refuse(PyExc_BufferError, "cannot export a tensor on %s to DLPack's device %R",
             to_string(self.tensor.device).c_str(), dl_device.ptr());
    }
    return to_capsule(on_cpu(self), versioned, true);
  }
  const cuda::StreamScope scope(self.stream());
  // The unversioned form cannot mark memory as read-only.
  const bool shares = !copies && (versioned || !self.tensor.read_only);
  if (!shares && !copies && !must_copy.is_none()) {
    refuse(PyExc_BufferError, "a read-only tensor needs DLPack 1.0 to be exported without a copy");
  }
  const Tensor tensor = shares ? self.tensor : copy(self.tensor, self.tensor.device);
  constexpr intptr_t kUnordered = -1;
  const intptr_t consumer = stream.is_none() ? 0 : nb::cast<intptr_t>(stream);
  if (self.home && consumer != kUnordered && to_stream(consumer) != self.stream()) {
    const ReleasedGil released;
    cuda::synchronize(tensor.device.index);
  }
  return to_capsule(tensor, versioned, !shares);
}

// A cast for printing, which manifests have no say in.
PyTensor widen(const PyTensor& self) {
  const ManifestScope unrestricted(std::nullopt);
  return {cast(on_cpu(self), DType::float32)};
}

}  // namespace

void Library::allocate(const Job& job, size_t index, Result& result) const {
  const Call& call = job.call;
  const Adapter* home = job.leader.home;
  Tensor tensor = home ? home->allocate_on_gpu(call.dtype(index), call.shape(index), call.device())
                       : Tensor(call.dtype(index), call.shape(index));
  static_cast<View&>(result) = tensor;
  result.array = nb::cast(PyTensor{std::move(tensor), home});
}

nb::object to_python(Tensor&& tensor) { return nb::cast(PyTensor{std::move(tensor)}); }

const Library& tensors() {
  static constexpr Tensors kTensors;
  return kTensors;
}

void bind_tensor(nb::module_& module) {
  static const PyType_Slot slots[] = {{Py_tp_traverse, reinterpret_cast<void*>(traverse)}, {}};
  nb::class_<PyTensor> type(module, "Tensor", nb::type_slots(slots),
                            R"(A row-major array of any dtype.

A result is a Tensor where the caller's library lacks its dtype. Every operator takes one.

>>> ndops.cast(numpy.array([0.3, 17, -100]), "hifloat8")
Tensor([0.3125, 16.0, -96.0], dtype=hifloat8)
)");
  type.def_prop_ro("shape", [](const PyTensor& self) { return to_python(self.tensor.shape); })
      .def_prop_ro("dtype", [](const PyTensor& self) { return to_python(self.tensor.dtype); })
      .def_prop_ro("ndim", [](const PyTensor& self) { return self.tensor.rank(); })
      .def_prop_ro("size", [](const PyTensor& self) { return self.tensor.size(); })
      .def_prop_ro("nbytes", [](const PyTensor& self) { return self.tensor.nbytes(); })
      .def_prop_ro("device",
                   [](const PyTensor& self) { return to_python(to_string(self.tensor.device)); })
      .def("tobytes", kExitSafe<to_bytes>,
           "The elements in row-major order; float4 packed, low nibble first.")
      .def("__dlpack_device__", dlpack_device)
      .def("__dlpack__", kExitSafe<dlpack>, nb::kw_only(), "stream"_a = nb::none(),
           "max_version"_a = nb::none(), "dl_device"_a = nb::none(), "copy"_a = nb::none())
      .def("_widen", widen)
      .def("_bytes", [](const PyTensor& self) {
        Tensor bytes = on_cpu(self);
        bytes.shape = {bytes.nbytes()};
        bytes.strides = {1};
        bytes.dtype = DType::uint8;
        return PyTensor{std::move(bytes)};
      });
  type.attr("__hash__") = nb::none();
  type.attr("__module__") = "ndops";

  module.def("frombuffer", kExitSafe<from_buffer>, "data"_a, "dtype"_a, "shape"_a,
             R"(A Tensor over the bytes of `data`, which are not copied.

The bytes are the elements in row-major order, with float4 packed low nibble first.

>>> ndops.frombuffer(b"\x21\x0f", "float4_e2m1", 3)
Tensor([0.5, 1.0, -6.0], dtype=float4_e2m1)
)");
}

}  // namespace ndops::python
