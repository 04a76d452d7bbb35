#pragma once

#include "errors.h"
#include "ndops/catalogue.h"
#include "ndops/scalar.h"

// Arguments other than arrays, from and to Python.
namespace ndops::python {

/// Reads an int, a sequence of them or an integer array. An array's dtype is returned.
std::optional<DType> to_ints(PyObject* object, Dims& values);
bool to_flag(PyObject* object);
/// A name, or a dtype of NumPy, PyTorch or JAX.
DType to_dtype(PyObject* object);
Number to_number(PyObject* object);
/// Reads any parameter but a tensor into `args`, whose lists then borrow from `lists`.
void read_option(const Param& param, PyObject* value, std::span<Dims> lists, Args& args);
/// The `cudaStream_t` that an integer names, in DLPack's numbering or CUDA's.
void* to_stream(intptr_t number);

nb::object to_python(Ints values);
/// The plainest form of what `read_option` read.
nb::object to_python(const Param& param, const Args& args);
inline nb::str to_python(std::string_view text) { return nb::str(text.data(), text.size()); }
inline nb::str to_python(DType dtype) { return to_python(name(dtype)); }

/// Holds a Python object on behalf of a `Tensor`, which any thread may drop.
std::shared_ptr<void> share(nb::object object);

}  // namespace ndops::python
