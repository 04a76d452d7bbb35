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
};

const Library& adapter_for(nb::handle description) {
  static auto& adapters = *new std::unordered_map<PyObject*, const Adapter*>;
  if (auto found = adapters.find(description.ptr()); found != adapters.end()) return *found->second;
  const nb::object path = description.attr("path");
  const auto kind =
      path.equal(nb::str("deferred")) ? Library::Kind::deferred : Library::Kind::array;
  const Adapter* adapter = path.equal(nb::str("torch")) ? new_torch_adapter(description)
                                                        : new Adapter(description, kind);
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
  struct Entry {
    const Library* library;
    nb::object watch;  ///< Erases the entry when the type dies, as its address may be reused.
  };
  static auto& known = *new std::unordered_map<PyTypeObject*, Entry>;  // The GIL guards it.
  if (auto found = known.find(type); found != known.end()) return *found->second.library;
  const nb::handle object(reinterpret_cast<PyObject*>(type));
  const Library& library = classify(object);
  const nb::object forget = nb::cpp_function([type](nb::handle) { known.erase(type); });
  known.emplace(type, Entry{&library, nb::weakref(object, forget)});
  return library;
}

void check_original(const Job& job, const Operand& out, Ints strides, int64_t item_size) {
  if (out.size() == 0) return;
  View units(out.data, DType::uint8, {item_size});
  for (int axis = 0; axis < out.rank(); ++axis) {
    if (out.shape[axis] == 1) continue;
    units.shape.push_back(out.shape[axis]);
    units.strides.push_back(strides[axis]);
  }
  if (units.overlaps_itself()) {
    refuse(PyExc_ValueError, "%s: out overlaps itself, with shape %s and strides %s",
           std::string(job.op.info.function).c_str(), to_string(out.shape).c_str(),
           to_string(strides).c_str());
  }
}

void import(PyObject* source, Operand& x) {
  x.source = source;
  x.library = &library_of(Py_TYPE(source));
  x.library->import(x);
}

}  // namespace ndops::python
