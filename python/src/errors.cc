#include "errors.h"

#include "gil.h"
#include "ndops/error.h"

namespace ndops::python {
namespace {

PyObject* axis_error = nullptr;
PyObject* no_kernel_error = nullptr;

PyObject* exception_type(Error::Kind kind) {
  switch (kind) {
    case Error::Kind::value:
      return PyExc_ValueError;
    case Error::Kind::dtype:
      return PyExc_TypeError;
    case Error::Kind::axis:
      return axis_error;
    case Error::Kind::no_kernel:
      return no_kernel_error;
    case Error::Kind::file:
      return PyExc_OSError;
    case Error::Kind::memory:
      return PyExc_MemoryError;
    case Error::Kind::device:
      break;
  }
  return PyExc_RuntimeError;
}

// A message may quote a path that is not UTF-8, which `%s` tolerates and PyErr_SetString does not.
void set_error(const Error& error) {
  PyErr_Format(exception_type(error.kind()), "%s", error.what());
}

}  // namespace

void set_python_error() noexcept {
  try {
    exit_safe([] { throw; });
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const Error& error) {
    set_error(error);
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_Format(PyExc_RuntimeError, "%s", error.what());
  }
}

void blame(PyObject* function, PyObject* argument) {
  set_python_error();
  nb::python_error error;
  PyObject* type = error.type().ptr();
  if (type == PyExc_TypeError || type == PyExc_ValueError || type == PyExc_BufferError) {
    refuse(type, "%U: %U: %S", function, argument, error.value().ptr());
  }
  error.restore();
  throw nb::python_error();
}

void bind_errors(nb::module_& module) {
  axis_error = nb::getattr(nb::module_::import_("numpy.exceptions"), "AxisError").release().ptr();
  no_kernel_error = PyErr_NewExceptionWithDoc("ndops.NoKernelError",
                                              "The active manifests have no entry for a call.",
                                              PyExc_TypeError, nullptr);
  module.attr("NoKernelError") = nb::handle(no_kernel_error);
  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& error) {
      set_error(error);
    }
  });
}

}  // namespace ndops::python
