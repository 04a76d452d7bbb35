// PyTorch. Ordinary tensors go through DLPack's C exchange API. The others, and all those of a
// release before 2.10, go to ndops/_torch.py, which resolves, refuses or describes them.

#include <array>

#include "arguments.h"
#include "dlpack.h"
#include "library.h"
#include "openmp.h"

namespace ndops::python {
namespace {

// These objects live as long as the process.
PyObject* hold(const nb::object& object) { return object.inc_ref().ptr(); }
PyObject* intern(const char* text) { return hold(checked(PyUnicode_InternFromString(text))); }

bool is_true(PyObject* result) { return checked(result).ptr() == Py_True; }
bool ask(PyObject* x, PyObject* method) { return is_true(PyObject_CallMethodNoArgs(x, method)); }

class Torch final : public Adapter {
 public:
  Torch(nb::handle description, const nb::module_& torch, const DLPackExchangeAPI* api)
      : Adapter(description),
        api_(api),
        is_grad_enabled_(hold(torch.attr("is_grad_enabled"))),
        is_tracing_(hold(description.attr("is_tracing"))),
        forward_ad_(hold(torch.attr("autograd").attr("forward_ad").attr("__dict__"))),
        python_dispatch_(hold(torch.attr("utils").attr("_python_dispatch").attr("__dict__"))),
        increment_version_(hold(torch.attr("autograd").attr("graph").attr("increment_version"))),
        empty_strided_(hold(torch.attr("empty_strided"))),
        keywords_(hold(nb::make_tuple(nb::handle(intern("dtype")), nb::handle(intern("device"))))) {
    for (DType dtype : all_dtypes()) {
      dtypes_[static_cast<int>(dtype)] = hold(description.attr("dtype")(to_python(dtype)));
    }
  }

  void import(Operand& x) const override {
    if (api_ == nullptr || !import_ordinary(x)) {
      nb::object plain = description().attr("plain")(nb::handle(x.source));
      describe(plain, x);
      if (plain.ptr() != x.source) x.plain = std::move(plain);
    }
    if (x.device.is_cuda()) {
      x.home = this;
      x.stream = stream(x.device);
    }
  }

  void allocate(const Job& job, size_t index, Result& result) const override {
    const Call& call = job.call;
    PyObject* dtype = dtypes_[static_cast<int>(call.dtype(index))];
    const bool pairs = forms_pairs(call.dtype(index), call.shape(index));
    if (dtype == Py_None || (bits(call.dtype(index)) == 4 && !pairs)) {
      Library::allocate(job, index, result);
    } else if (call.device().is_cuda() || api_ == nullptr) {
      allocate_theirs(call, index, dtype, pairs, result);
    } else {
      allocate_ours(call, index, pairs, result);
    }
  }
  nb::object finish(const Job& job, Result& result) const override {
    return Library::finish(job, result);  // NOLINT(bugprone-parent-virtual-call): nothing to wrap.
  }

  void check_out(const Job& job, const Operand& out) const override {
    if (!out.plain) return;
    Dims strides;
    to_ints(nb::handle(out.source).attr("stride")().ptr(), strides);
    check_original(job, out, strides, 1);
  }
  void written(const Operand& out) const override {
    if (out.plain) nb::handle(out.source).attr("copy_")(out.plain);
    checked(PyObject_CallOneArg(increment_version_, out.source));
  }

  void* stream(Device device) const override {
    if (api_ == nullptr) return Adapter::stream(device);
    void* current = nullptr;
    if (api_->current_work_stream(kDLCUDA, device.index, &current) != 0) nb::raise_python_error();
    return current;
  }

  // PyTorch's allocator reuses memory in stream order.
  void retain(const Operand&) const override {}

  Team team() const override { return torch_team(); }

 private:
  bool import_ordinary(Operand& x) const {
    if (is_recorded(x.source) || ask(x.source, is_neg_)) return false;
    DLTensor tensor;
    if (api_->dltensor_from_py_object_no_sync(x.source, &tensor) != 0) {
      PyErr_Clear();
      return false;
    }
    if (lacks_memory(x.source, tensor)) return false;
    from_dlpack(tensor, 0, x);
    return !is_complex(x.dtype) || !ask(x.source, is_conj_);
  }

  // A wrapper of torch.func, or a tensor whose storage was freed, lies at its offset from null.
  bool lacks_memory(PyObject* source, const DLTensor& tensor) const {
    const uintptr_t address = reinterpret_cast<uintptr_t>(tensor.data) + tensor.byte_offset;
    if (address >> 44 != 0) return false;  // No offset is that large, and most addresses are.
    const nb::object offset = checked(PyObject_CallMethodNoArgs(source, storage_offset_));
    return address == nb::cast<uintptr_t>(offset) * (tensor.dtype.bits * tensor.dtype.lanes / 8);
  }

  void describe(nb::handle tensor, View& x) const {
    const nb::tuple facts(description().attr("describe")(tensor));
    x.data = PyLong_AsVoidPtr(nb::object(facts[0]).ptr());
    x.dtype = to_dtype(nb::object(facts[1]).ptr());
    x.shape = x.strides = {};
    to_ints(nb::object(facts[2]).ptr(), x.shape);
    to_ints(nb::object(facts[3]).ptr(), x.strides);
    x.device = facts[4].is_none() ? Device::cpu() : Device::cuda(nb::cast<int>(facts[4]));
    if (bits(x.dtype) == 4) split_pairs(x);
  }

  // Whether autograd, in either direction, or a tracer may expect to see what is done to it.
  bool is_recorded(PyObject* tensor) const {
    PyObject* dual_level = PyDict_GetItem(forward_ad_, current_level_);
    return (dual_level && PyLong_AsLong(dual_level) >= 0) ||
           PyDict_GetItem(python_dispatch_, in_dispatch_mode_) != Py_False ||
           (is_tracing_ != Py_None && is_true(PyObject_CallNoArgs(is_tracing_))) ||
           (is_true(PyObject_GetAttr(tensor, requires_grad_)) &&
            is_true(PyObject_CallNoArgs(is_grad_enabled_)));
  }

  // The memory is ours, for its huge pages and the result cache.
  void allocate_ours(const Call& call, size_t index, bool pairs, Result& result) const {
    Tensor tensor(call.dtype(index), call.shape(index));
    if (!pairs) tensor.strides = call.natural_strides(index);
    static_cast<View&>(result) = tensor;
    DLManagedTensorVersioned* managed = to_dlpack(std::move(tensor));
    void* object = nullptr;
    if (api_->managed_tensor_to_py_object_no_sync(managed, &object) != 0) nb::raise_python_error();
    result.array = nb::steal(static_cast<PyObject*>(object));
  }

  // A tensor that PyTorch made itself, as `record_stream` ignores memory lent through DLPack.
  void allocate_theirs(const Call& call, size_t index, PyObject* dtype, bool pairs,
                       Result& result) const {
    Dims shape = call.shape(index);
    if (pairs) shape.end()[-1] /= 2;
    const Dims strides = pairs ? row_major_strides(shape) : call.natural_strides(index);
    const nb::object shape_tuple = to_python(shape), strides_tuple = to_python(strides);
    const nb::object device = call.device().is_cuda() ? nb::object(nb::int_(call.device().index))
                                                      : nb::object(nb::str("cpu"));
    PyObject* arguments[] = {shape_tuple.ptr(), strides_tuple.ptr(), dtype, device.ptr()};
    result.array = checked(PyObject_Vectorcall(empty_strided_, arguments, 2, keywords_));

    Operand view;
    view.source = result.array.ptr();
    if (api_ == nullptr || !import_ordinary(view)) describe(result.array, view);
    static_cast<View&>(result) = view;
  }

  const DLPackExchangeAPI* const api_;  ///< Null where PyTorch lacks it.
  PyObject* const is_grad_enabled_;
  PyObject* const is_tracing_;
  PyObject* const forward_ad_;
  PyObject* const python_dispatch_;
  PyObject* const increment_version_;
  PyObject* const empty_strided_;
  PyObject* const keywords_;
  PyObject* const requires_grad_ = intern("requires_grad");
  PyObject* const is_neg_ = intern("is_neg");
  PyObject* const is_conj_ = intern("is_conj");
  PyObject* const current_level_ = intern("_current_level");
  PyObject* const storage_offset_ = intern("storage_offset");
  PyObject* const in_dispatch_mode_ = intern("_is_in_torch_dispatch_mode");
  std::array<PyObject*, kNumDTypes> dtypes_{};  ///< None where PyTorch has no such dtype.
};

const DLPackExchangeAPI* exchange_api(const nb::module_& torch) {
  const nb::object capsule =
      nb::getattr(torch.attr("Tensor"), "__dlpack_c_exchange_api__", nb::none());
  constexpr const char* kName = "dlpack_exchange_api";
  if (!PyCapsule_IsValid(capsule.ptr(), kName)) return nullptr;
  const auto* api = static_cast<DLPackExchangeAPI*>(PyCapsule_GetPointer(capsule.ptr(), kName));
  const bool usable =
      api->header.version.major == DLPACK_MAJOR_VERSION && api->dltensor_from_py_object_no_sync;
  return usable ? api : nullptr;
}

}  // namespace

const Adapter* new_torch_adapter(nb::handle description) {
  const nb::module_ torch = nb::module_::import_("torch");
  return new Torch(description, torch, exchange_api(torch));
}

}  // namespace ndops::python
