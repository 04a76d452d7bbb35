#pragma once

#include <nanobind/nanobind.h>

namespace ndops::python {

namespace nb = nanobind;

/// Throws a Python exception. `format` is `PyErr_Format`'s, so `%R` is an object's repr.
template <class... Values>
[[noreturn]] void refuse(PyObject* type, const char* format, Values... values) {
  PyErr_Format(type, format, values...);
  throw nb::python_error();
}

/// Takes over what a function of Python's C API returned, and throws if that is null.
inline nb::object checked(PyObject* result) {
  if (!result) nb::raise_python_error();
  return nb::steal(result);
}

/// Turns the C++ exception being handled into Python's current one.
void set_python_error() noexcept;

/// Rethrows the exception being handled, with "function: argument: " before its message.
[[noreturn]] void blame(PyObject* function, PyObject* argument);

void bind_errors(nb::module_& module);

}  // namespace ndops::python
