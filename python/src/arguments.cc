#include "arguments.h"

#include <nanobind/stl/string_view.h>

#include <cstring>

#include "library.h"

namespace ndops::python {
namespace {

int64_t to_int(PyObject* object) {
  if (PyBool_Check(object) || !PyIndex_Check(object)) {
    refuse(PyExc_TypeError, "expected an integer, not %.100R", object);
  }
  int overflow = 0;
  const int64_t value = PyLong_AsLongLongAndOverflow(object, &overflow);
  if (overflow) refuse(PyExc_ValueError, "%.100R does not fit in int64", object);
  if (value == -1 && PyErr_Occurred()) nb::raise_python_error();
  return value;
}

DType read_array(PyObject* object, Dims& values) {
  Operand array;
  import(object, array);
  if (array.device.is_cuda()) {
    refuse(PyExc_ValueError, "reading it on the host would wait for the GPU; pass its tolist()");
  }
  const int64_t size = array.size();
  if (array.rank() > 1 || (size > 0 && !is_integer(array.dtype))) {
    refuse(PyExc_TypeError, "expected integers in at most one axis, not %S of shape %s",
           to_python(array.dtype).ptr(), to_string(array.shape).c_str());
  }
  const int width = bits(array.dtype) / 8, unused = 64 - bits(array.dtype);
  const int64_t step = array.rank() == 0 ? 0 : array.strides[0] * width;
  for (int64_t i = 0; i < size; ++i) {
    int64_t value = 0;
    std::memcpy(&value, static_cast<const char*>(array.data) + i * step, width);
    if (is_signed_integer(array.dtype)) {
      value = value << unused >> unused;
    } else if (value < 0) {
      refuse(PyExc_ValueError, "%llu does not fit in int64",
             static_cast<unsigned long long>(value));
    }
    values.push_back(value);
  }
  return array.dtype;
}

}  // namespace

std::optional<DType> to_ints(PyObject* object, Dims& values) {
  if (PyTuple_Check(object)) {
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(object); ++i) {
      values.push_back(to_int(PyTuple_GET_ITEM(object, i)));
    }
  } else if (PyList_Check(object)) {
    // An item's `__index__` may change the list.
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(object); ++i) {
      values.push_back(to_int(nb::borrow(PyList_GET_ITEM(object, i)).ptr()));
    }
  } else if (!PyLong_Check(object) && nb::hasattr(object, "__dlpack__")) {
    const DType dtype = read_array(object, values);
    if (dtype == DType::int32 || dtype == DType::int64) return dtype;
  } else if (PySequence_Check(object) && !PyUnicode_Check(object) && !PyBytes_Check(object)) {
    for (nb::handle item : nb::handle(object)) values.push_back(to_int(item.ptr()));
  } else {
    values.push_back(to_int(object));
  }
  return std::nullopt;
}

bool to_flag(PyObject* object) {
  if (PyBool_Check(object)) return object == Py_True;
  if (PyNumber_Check(object) && !PySequence_Check(object)) {
    for (const bool flag : {false, true}) {
      if (nb::handle(object).equal(nb::bool_(flag))) return flag;
    }
  }
  refuse(PyExc_TypeError, "expected True or False, not %.100R", object);
}

DType to_dtype(PyObject* object) {
  static PyObject* const known = PyDict_New();
  if (PyObject* code = PyDict_GetItem(known, object)) return DType(PyLong_AsLong(code));
  const nb::str spelling(
      nb::module_::import_("ndops._dtypes").attr("spelling")(nb::handle(object)));
  const DType dtype = parse_dtype(nb::cast<std::string_view>(spelling));
  constexpr Py_ssize_t kMostKnown = 64;  // A program may make new classes that name a dtype.
  if (PyDict_Size(known) == kMostKnown) PyDict_Clear(known);
  nb::handle cache(known);
  cache[nb::handle(object)] = static_cast<int>(dtype);
  return dtype;
}

Number to_number(PyObject* object) {
  if (PyFloat_Check(object)) return PyFloat_AS_DOUBLE(object);
  int overflow = 0;
  const int64_t value = PyLong_AsLongLongAndOverflow(object, &overflow);
  if (!overflow) return value;
  const uint64_t large = PyLong_AsUnsignedLongLong(object);
  if (!PyErr_Occurred()) return large;
  PyErr_Clear();
  refuse(PyExc_ValueError, "%.100R does not fit in 64 bits; write it as a float", object);
}

void read_option(const Param& param, PyObject* value, std::span<Dims> lists, Args& args) {
  if (param.kind == Param::Kind::flag) {
    args.flags[param.slot] = to_flag(value);
  } else if (param.kind == Param::Kind::dtype) {
    args.dtype = to_dtype(value);
  } else if (param.kind == Param::Kind::integer) {
    args.integers[param.slot] = to_int(value);
  } else if (param.kind == Param::Kind::real) {
    args.reals[param.slot] = PyFloat_AsDouble(value);
    if (PyErr_Occurred()) nb::raise_python_error();
  } else if (param.required || value != Py_None) {
    const std::optional<DType> dtype = to_ints(value, lists[param.slot]);
    if (dtype && param.kind == Param::Kind::indices) args.index_dtype = dtype;
    args.lists[param.slot] = Ints(lists[param.slot]);
  }
}

nb::object to_python(const Param& param, const Args& args) {
  if (param.kind == Param::Kind::flag) return nb::bool_(args.flags[param.slot]);
  if (param.kind == Param::Kind::dtype) return to_python(args.dtype);
  if (param.kind == Param::Kind::integer) return nb::int_(args.integers[param.slot]);
  if (param.kind == Param::Kind::real) return nb::float_(args.reals[param.slot]);
  const std::optional<Ints>& list = args.lists[param.slot];
  return list ? to_python(*list) : nb::none();
}

void* to_stream(intptr_t number) {
  constexpr intptr_t kLegacyDefault = 1;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): Python's GPU libraries pass streams as integers.
  return number == kLegacyDefault ? nullptr : reinterpret_cast<void*>(number);
}

nb::object to_python(Ints values) {
  nb::object tuple = checked(PyTuple_New(std::ssize(values)));
  for (Py_ssize_t i = 0; i < std::ssize(values); ++i) {
    PyTuple_SET_ITEM(tuple.ptr(), i, checked(PyLong_FromLongLong(values[i])).release().ptr());
  }
  return tuple;
}

std::shared_ptr<void> share(nb::object object) {
  return {object.release().ptr(), [](PyObject* held) {
            if (!nb::is_alive()) return;
            exit_safe([held] {
              const PyGILState_STATE state = PyGILState_Ensure();
              Py_DECREF(held);
              PyGILState_Release(state);
            });
          }};
}

}  // namespace ndops::python
