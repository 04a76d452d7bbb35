#pragma once

#include <functional>
#include <string>
#include <vector>

#include "errors.h"
#include "ndops/catalogue.h"

namespace ndops::python {

/// An operator as a Python function: the one path from Python's arguments to a result.
class Function {
 public:
  static constexpr size_t kMaxInputs = 64;

  /// An operator of the catalogue.
  explicit Function(const Operator& op);
  /// A fused operator, with inputs of these names. It borrows `outputs`, which are those of the
  /// steps that give its results. A tuple may have one result.
  Function(const Operator& op, nb::handle name, nb::handle inputs, std::span<const Output> outputs,
           bool returns_tuple);

  /// A vectorcall. `self` is what a Dask array or traced tensor is asked to call later.
  PyObject* call(PyObject* self, PyObject* const* values, size_t positional,
                 PyObject* keywords) const noexcept;
  /// What checking a call with `arguments`, which are by name, finds out. Nothing is computed.
  /// It is the shape and dtype of each result, and then a reduction's group or a selection's
  /// sources.
  nb::object infer(const nb::dict& arguments) const;
  /// `apply_to_numbers`, for inputs that are all Python numbers.
  nb::object apply_to_numbers(const nb::dict& arguments, size_t result) const;
  /// Reads `arguments` without their arrays, and passes them to `use`.
  void with_options(const nb::dict& arguments, const std::function<void(const Args&)>& use) const;

  /// As `inspect.signature` reads it from the start of a docstring.
  std::string signature() const;
  const Operator& op() const { return op_; }

 private:
  class Invocation;

  struct Parameter {
    nb::object name;  ///< The one that signatures show: the alias, if there is one. Interned.
    nb::object manifest_name;  ///< Accepted too. Interned.
    Param param;
    nb::object stand_in = {};  ///< The number that takes the place of an omitted array.
  };

  void add(nb::handle name, const Param& param);
  void add_out();

  const Operator& op_;
  nb::object name_;
  std::vector<Parameter> parameters_;  ///< The last is `out`.
  size_t inputs_ = 0;                  ///< The arrays, which come first.
  size_t required_inputs_ = 0;         ///< Optional arrays follow these.
  size_t positional_ = 0;
  std::span<const Output> outputs_;
  bool returns_tuple_;
};

/// The Python value of a flag, integer or real; None for any other parameter.
nb::object default_of(const Param& param);

/// The function of an operator of the catalogue, by name.
const Function& find_function(const char* name);

}  // namespace ndops::python
