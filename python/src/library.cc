#include "library.h"

#include <unordered_map>

namespace ndops::python {
namespace {

class Numbers final : public Library {
 public:
  constexpr Numbers() : Library(Kind::number) {}

  void import(Operand& x) const override {
    refuse(PyExc_TypeError, "expected an array, not the number %R", x.source);
  }
  nb::object compute(const Job& job) const override { return tensors().compute(job); }
};

const Library& adapter_for(nb::handle description) {
  static auto& adapters = *new std::unordered_map<PyObject*, const Adapter*>;
  if (auto found = adapters.find(description.ptr()); found != adapters.end()) return *found->second;
  const nb::object path = description.attr("path");
  const Adapter* adapter = path.equal(nb::str("torch")) ? new_torch_adapter(description) : nullptr;
  if (!adapter) {
    const bool deferred = path.equal(nb::str("deferred"));
    adapter = new Adapter(description, deferred ? Library::Kind::deferred : Library::Kind::array);
  }
  description.inc_ref();
  return *adapters.emplace(description.ptr(), adapter).first->second;
}

const Library& classify(nb::handle type) {
  static constexpr Numbers kNumbers;
  const nb::object found = nb::module_::import_("ndops._adapters").attr("classify")(type);
  if (found.equal(nb::str("number"))) return kNumbers;
  if (found.equal(nb::str("numpy"))) return numpy_arrays();
  if (found.equal(nb::str("numpy scalar"))) return numpy_scalars();
  if (found.equal(nb::str("tensor"))) return tensors();
  return adapter_for(found);
}

}  // namespace

const Library& library_of(PyTypeObject* type) {
  if (type == ndarray_type()) return numpy_arrays();
  // The GIL guards this. It holds each type, so that no address comes to mean another one.
  static auto& known = *new std::unordered_map<PyTypeObject*, const Library*>;
  if (auto found = known.find(type); found != known.end()) return *found->second;
  const nb::handle object(reinterpret_cast<PyObject*>(type));
  const Library& library = classify(object);
  object.inc_ref();
  known.emplace(type, &library);
  return library;
}

void import(PyObject* source, Operand& x) {
  x.source = source;
  x.library = &library_of(Py_TYPE(source));
  x.library->import(x);
}

}  // namespace ndops::python
