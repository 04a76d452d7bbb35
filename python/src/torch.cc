// PyTorch through DLPack's C exchange API. Tensors that are out of the ordinary take the
// `Adapter`'s way, where ndops/_torch.py resolves or refuses them.

#include <array>
#include <typeinfo>

#include "arguments.h"
#include "dlpack.h"
#include "library.h"

namespace ndops::python {
namespace {

// These objects live as long as the process.
PyObject* hold(const nb::object& object) { return object.inc_ref().ptr(); }
PyObject* intern(const char* text) { return hold(checked(PyUnicode_InternFromString(text))); }

bool is_true(PyObject* result) { return checked(result).ptr() == Py_True; }
bool ask(PyObject* x, PyObject* method) { return is_true(PyObject_CallMethodNoArgs(x, method)); }

class Torch final : public Adapter {
 public:
  Torch(nb::handle description, const nb::module_& torch, const DLPackExchangeAPI& api)
      : Adapter(description),
        api_(api),
        is_grad_enabled_(hold(torch.attr("is_grad_enabled"))),
        is_tracing_(hold(description.attr("is_tracing"))),
        forward_ad_(hold(torch.attr("autograd").attr("forward_ad").attr("__dict__"))),
        increment_version_(hold(torch.attr("autograd").attr("graph").attr("increment_version"))),
        empty_strided_(hold(torch.attr("empty_strided"))),
        keywords_(hold(nb::make_tuple(nb::handle(intern("dtype")), nb::handle(intern("device"))))) {
    for (DType dtype : all_dtypes()) {
      dtypes_[static_cast<int>(dtype)] = hold(description.attr("dtype")(to_python(dtype)));
    }
  }

  void import(Operand& x) const override {
    if (!import_plain(x)) {
      Adapter::import(x);
    } else if (x.device.is_cuda()) {
      x.home = this;
      x.stream = stream(x.device);
    }
  }

  nb::object compute(const Job& job) const override {
    const Call& call = job.call;
    PyObject* dtype = dtypes_[static_cast<int>(call.dtype())];
    const bool pairs = forms_pairs(call.dtype(), call.shape());
    if (dtype == Py_None || (bits(call.dtype()) == 4 && !pairs)) return tensors().compute(job);
    return call.device().is_cuda() ? compute_on_gpu(job, dtype, pairs) : compute_on_cpu(job, pairs);
  }

  void write(const Job& job, const Operand& out) const override {
    if (out.plain) return Adapter::write(job, out);
    job.unlocked([&] { job.call.run(out); });
    checked(PyObject_CallOneArg(increment_version_, out.source));
  }

  void* stream(Device device) const override {
    void* current = nullptr;
    if (api_.current_work_stream(kDLCUDA, device.index, &current) != 0) nb::raise_python_error();
    return current;
  }

  // PyTorch's allocator reuses memory in stream order.
  void retain(const Operand&) const override {}

 private:
  bool import_plain(Operand& x) const {
    if (is_recorded(x.source) || ask(x.source, is_neg_)) return false;
    DLTensor tensor;
    if (api_.dltensor_from_py_object_no_sync(x.source, &tensor) != 0) {
      PyErr_Clear();
      return false;
    }
    from_dlpack(tensor, 0, x);
    return !is_complex(x.dtype) || !ask(x.source, is_conj_);
  }

  // Whether autograd, in either direction, or the tracer may expect to see what is done to it.
  bool is_recorded(PyObject* tensor) const {
    PyObject* dual_level = PyDict_GetItem(forward_ad_, current_level_);
    return (dual_level && PyLong_AsLong(dual_level) >= 0) ||
           (is_tracing_ != Py_None && is_true(PyObject_CallNoArgs(is_tracing_))) ||
           (is_true(PyObject_GetAttr(tensor, requires_grad_)) &&
            is_true(PyObject_CallNoArgs(is_grad_enabled_)));
  }

  // The memory is ours, for its huge pages and the result cache.
  nb::object compute_on_cpu(const Job& job, bool pairs) const {
    Tensor result(job.call.dtype(), job.call.shape());
    if (!pairs) result.strides = job.call.natural_strides();
    job.fill(result);
    DLManagedTensorVersioned* managed = to_dlpack(std::move(result));
    void* object = nullptr;
    if (api_.managed_tensor_to_py_object_no_sync(managed, &object) != 0) nb::raise_python_error();
    return nb::steal(static_cast<PyObject*>(object));
  }

  // A tensor that PyTorch made itself, as `record_stream` ignores memory lent through DLPack.
  nb::object compute_on_gpu(const Job& job, PyObject* dtype, bool pairs) const {
    Dims shape = job.call.shape();
    if (pairs) shape.end()[-1] /= 2;
    const Dims strides = pairs ? row_major_strides(shape) : job.call.natural_strides();
    const nb::object shape_tuple = to_python(shape), strides_tuple = to_python(strides);
    const nb::int_ device(job.call.device().index);
    PyObject* arguments[] = {shape_tuple.ptr(), strides_tuple.ptr(), dtype, device.ptr()};
    nb::object result = checked(PyObject_Vectorcall(empty_strided_, arguments, 2, keywords_));

    DLTensor tensor;
    if (api_.dltensor_from_py_object_no_sync(result.ptr(), &tensor) != 0) nb::raise_python_error();
    Operand view;
    view.source = result.ptr();
    from_dlpack(tensor, 0, view);
    job.fill(view);
    return result;
  }

  const DLPackExchangeAPI& api_;
  PyObject* const is_grad_enabled_;
  PyObject* const is_tracing_;
  PyObject* const forward_ad_;
  PyObject* const increment_version_;
  PyObject* const empty_strided_;
  PyObject* const keywords_;
  PyObject* const requires_grad_ = intern("requires_grad");
  PyObject* const is_neg_ = intern("is_neg");
  PyObject* const is_conj_ = intern("is_conj");
  PyObject* const current_level_ = intern("_current_level");
  std::array<PyObject*, kNumDTypes> dtypes_{};  ///< None where PyTorch has no such dtype.
};

}  // namespace

bool Job::on_torch_tensors() const { return typeid(*leader.library) == typeid(Torch); }

const Adapter* new_torch_adapter(nb::handle description) {
  const nb::module_ torch = nb::module_::import_("torch");
  const nb::object capsule =
      nb::getattr(torch.attr("Tensor"), "__dlpack_c_exchange_api__", nb::none());
  constexpr const char* kName = "dlpack_exchange_api";
  if (!PyCapsule_IsValid(capsule.ptr(), kName)) return nullptr;
  const auto& api = *static_cast<DLPackExchangeAPI*>(PyCapsule_GetPointer(capsule.ptr(), kName));
  if (api.header.version.major != DLPACK_MAJOR_VERSION) return nullptr;
  return api.dltensor_from_py_object_no_sync ? new Torch(description, torch, api) : nullptr;
}

}  // namespace ndops::python
