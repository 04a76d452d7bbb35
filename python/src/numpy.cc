// NumPy through its C API.

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION

#include "library.h"
// Python.h must come first.
#include <numpy/arrayobject.h>

#include <array>
#include <bit>

#include "arguments.h"
#include "core/nibbles.h"
#include "ndops/ops.h"
#include "numpy_memory.h"

namespace ndops::python {
namespace {

static_assert(std::is_same_v<npy_intp, long> && sizeof(long) == sizeof(int64_t));

PyArrayObject* as_array(PyObject* object) { return reinterpret_cast<PyArrayObject*>(object); }
nb::handle as_object(PyArray_Descr* descr) { return reinterpret_cast<PyObject*>(descr); }

DType dtype_of(PyArray_Descr* descr) {
  // NumPy's own types count from 0 and those of ml_dtypes from 256, each in order of registration.
  static std::array<std::optional<DType>, 512> known;
  const auto number = static_cast<size_t>(descr->type_num);
  if (number < known.size() && known[number]) return *known[number];
  const std::string spelling = nb::str(as_object(descr).attr("name")).c_str();
  const std::optional<DType> dtype = find_dtype(spelling);
  if (!dtype || (bits(*dtype) + 7) / 8 != PyDataType_ELSIZE(descr)) {
    refuse(PyExc_TypeError, "ndops has no dtype %S; use astype first", descr);
  }
  if (number < known.size()) known[number] = dtype;
  return *dtype;
}

// A new reference; null where neither NumPy nor ml_dtypes has the type.
PyArray_Descr* descr_for(DType dtype, const Operand& like) {
  static std::array<PyObject*, kNumDTypes> known;
  PyObject* descr = nullptr;
  if (dtype == like.dtype) {
    descr = as_object(PyArray_DESCR(as_array(like.plain ? like.plain.ptr() : like.source))).ptr();
  } else {
    PyObject*& slot = known[static_cast<int>(dtype)];
    if (!slot) {
      const nb::module_ dtypes = nb::module_::import_("ndops._dtypes");
      slot = dtypes.attr("numpy_dtype")(to_python(dtype)).release().ptr();
    }
    descr = slot;
  }
  return descr == Py_None ? nullptr : reinterpret_cast<PyArray_Descr*>(Py_NewRef(descr));
}

// Results own their data as any array does, through an allocator of ours.
PyObject* handler_capsule = nullptr;

// Takes over `descr`. `strides` count elements.
nb::object new_array(PyArray_Descr* descr, const Dims& shape, const Dims& strides) {
  const int64_t item = PyDataType_ELSIZE(descr);
  int64_t bytes = item;
  npy_intp steps[kMaxRank];
  for (int axis = 0; axis < shape.size(); ++axis) {
    bytes *= shape[axis];
    steps[axis] = strides[axis] * item;
  }
  void* data = numpy_memory::malloc(nullptr, bytes);
  if (!data) {
    Py_DECREF(descr);
    refuse(PyExc_MemoryError, "cannot allocate %lld bytes for a result of shape %s",
           static_cast<long long>(bytes), to_string(shape).c_str());
  }
  PyObject* array = PyArray_NewFromDescr(&PyArray_Type, descr, shape.size(), shape.data(), steps,
                                         data, NPY_ARRAY_WRITEABLE, nullptr);
  if (!array) {
    numpy_memory::free(nullptr, data, 0);
  } else {
    reinterpret_cast<PyArrayObject_fields*>(array)->mem_handler = Py_NewRef(handler_capsule);
    PyArray_ENABLEFLAGS(as_array(array), NPY_ARRAY_OWNDATA);
  }
  return checked(array);
}

// False where no view can describe the array: it is byte-swapped, or a field of packed records.
// ml_dtypes keeps float4 in the low half of each byte, which is a view of every other nibble.
bool view_array(PyArrayObject* array, View& view) {
  view.dtype = dtype_of(PyArray_DESCR(array));
  view.data = PyArray_DATA(array);
  const int rank = PyArray_NDIM(array);
  const int shift = std::countr_zero(static_cast<unsigned>(bits(view.dtype)));
  view.shape.resize(rank);
  view.strides.resize(rank);
  int64_t misfit = 0;
  for (int axis = 0; axis < rank; ++axis) {
    const int64_t stride_bits = PyArray_STRIDE(array, axis) * 8;
    view.shape[axis] = PyArray_DIM(array, axis);
    view.strides[axis] = stride_bits >> shift;
    misfit |= stride_bits;
  }
  return (misfit & (bits(view.dtype) - 1)) == 0 && PyArray_ISNOTSWAPPED(array);
}

// The bytes of a float4 array, one for each element.
View bytes_of(View padded) {
  padded.dtype = DType::uint8;
  for (int64_t& stride : padded.strides) stride /= 2;
  return padded;
}

void new_result(PyArray_Descr* descr, DType dtype, const Dims& shape, Result& result) {
  result.dtype = dtype;
  result.shape = shape;
  result.array = new_array(descr, shape, result.strides);
  result.data = PyArray_DATA(as_array(result.array.ptr()));
}

class NumPy : public Library {
 public:
  constexpr explicit NumPy(Kind kind) : Library(kind) {}

  void import(Operand& x) const override {
    PyArrayObject* array = as_array(x.source);
    x.read_only = !PyArray_ISWRITEABLE(array);
    if (view_array(array, x)) [[likely]]
      return;
    PyArray_Descr* native = PyArray_DescrFromType(PyArray_TYPE(array));
    x.plain =
        checked(PyArray_FromArray(array, native, NPY_ARRAY_ENSURECOPY | NPY_ARRAY_ENSUREARRAY));
    view_array(as_array(x.plain.ptr()), x);
  }

  // float4 is computed packed, and then unpacked.
  void allocate(const Job& job, size_t index, Result& result) const final {
    const DType dtype = job.call.dtype(index);
    PyArray_Descr* descr = bits(dtype) == 4 ? nullptr : descr_for(dtype, job.leader);
    if (!descr) return Library::allocate(job, index, result);
    result.strides = job.call.natural_strides(index);
    new_result(descr, dtype, job.call.shape(index), result);
  }
  nb::object finish(const Job& job, Result& result) const final {
    PyArray_Descr* descr = bits(result.dtype) == 4 ? descr_for(result.dtype, job.leader) : nullptr;
    if (!descr) return std::move(result.array);
    nb::object array = new_array(descr, result.shape, result.strides);
    void* const bytes = PyArray_DATA(as_array(array.ptr()));
    job.unlocked([&] { unpack_nibbles(result.data, bytes, result.size()); });
    return array;
  }

  void check_out(const Job& job, const Operand& out) const final {
    if (PyArrayObject* array = as_array(out.source); out.plain) {
      check_original(job, out, Ints(PyArray_STRIDES(array), out.rank()), PyArray_ITEMSIZE(array));
    }
  }
  void written(const Operand& out) const final {
    if (bits(out.dtype) == 4) {
      // ml_dtypes reads any bit of the high half as a sign.
      const nb::object bytes = nb::handle(out.source).attr("view")("uint8");
      checked(PyNumber_InPlaceAnd(bytes.ptr(), nb::int_(0x0F).ptr()));
    }
    if (out.plain && PyArray_CopyInto(as_array(out.source), as_array(out.plain.ptr())) != 0) {
      nb::raise_python_error();
    }
  }
};

class NumPyScalars final : public NumPy {
 public:
  constexpr NumPyScalars() : NumPy(Kind::guest) {}

  void import(Operand& x) const override {
    x.plain = checked(PyArray_FromScalar(x.source, nullptr));
    x.read_only = true;
    view_array(as_array(x.plain.ptr()), x);
  }
};

constexpr NumPy kArrays(Library::Kind::array);
constexpr NumPyScalars kScalars;

}  // namespace

nb::object select_float4_bytes(const Job& job, const Operand* out) {
  const Call& call = job.call;
  if (job.leader.library != &kArrays) return {};
  Result result;
  if (out == nullptr) {
    result.strides = call.natural_strides();
    new_result(descr_for(call.dtype(), job.leader), DType::uint8, call.shape(), result);
  } else if (out->library == &kArrays && out->dtype == call.dtype() && out->shape == call.shape() &&
             !out->read_only) {
    static_cast<View&>(result) = bytes_of(*out);
    result.array = nb::borrow(out->source);
  } else {
    return {};  // An `out` that does not suit the call is refused in the usual way.
  }
  job.unlocked([&] { copy(call.select(bytes_of(job.leader)), result); });
  return std::move(result.array);
}

void init_numpy() {
  if (PyArray_ImportNumPyAPI() != 0) nb::raise_python_error();
  using namespace numpy_memory;
  static PyDataMem_Handler handler = {"ndops", 1, {nullptr, malloc, calloc, realloc, free}};
  handler_capsule = checked(PyCapsule_New(&handler, "mem_handler", nullptr)).release().ptr();
}

PyTypeObject* ndarray_type() { return &PyArray_Type; }
const Library& numpy_arrays() { return kArrays; }
const Library& numpy_scalars() { return kScalars; }

}  // namespace ndops::python
