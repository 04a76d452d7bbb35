// A Python function for each operator of the catalogue, and the catalogue itself as data.

#include <array>

#include "arguments.h"
#include "function.h"
#include "gil.h"
#include "module.h"

namespace ndops::python {
namespace {

constexpr size_t kMaxOperators = 128;

const Function* functions[kMaxOperators];

// Python gives a function no context but its module, so each has an entry point of its own.
template <size_t I>
PyObject* enter(PyObject* module, PyObject* const* values, Py_ssize_t count, PyObject* keywords) {
  return functions[I]->call(module, values, count, keywords);
}

constexpr auto kEntries = []<size_t... I>(std::index_sequence<I...>) {
  return std::array{enter<I>...};
}
(std::make_index_sequence<kMaxOperators>());

/// As `Operator` in ndops/_catalogue.py has it.
nb::tuple describe(const Operator& op) {
  constexpr const char* kFamilies[] = {"elementwise", "selection", "reduction"};
  constexpr const char* kKinds[] = {"tensor", "indices", "list", "flag",
                                    "dtype",  "integer", "real"};
  nb::list params, outputs;
  for (const Param& param : op.info.params) {
    params.append(nb::make_tuple(to_python(param.name), to_python(param.alias),
                                 kKinds[static_cast<int>(param.kind)], param.required,
                                 default_of(param)));
  }
  for (const Output& output : op.info.outputs) {
    outputs.append(nb::make_tuple(to_python(output.joiner), output.is_index));
  }
  const bool keeps_dtype =
      !op.has(Param::Kind::dtype) && op.num_conditions == 0 &&
      op.result_dtype(DType::float32).value_or(DType::float32) == DType::float32;
  return nb::make_tuple(kFamilies[static_cast<int>(op.family)], params, outputs,
                        to_python(op.info.special_method), keeps_dtype);
}

}  // namespace

const Function& find_function(const char* name) {
  for (const Function* function : std::span(functions, catalogue().size())) {
    if (function->op().info.function == name) return *function;
  }
  refuse(PyExc_ValueError, "ndops has no operator %s", name);
}

void bind_operators(nb::module_& module) {
  static std::string names[kMaxOperators], docs[kMaxOperators];
  static PyMethodDef methods[kMaxOperators + 1];
  nb::dict descriptions;
  for (size_t i = 0; const Operator* op : catalogue()) {
    const auto entry = reinterpret_cast<void (*)()>(kEntries.at(i));
    functions[i] = new Function(*op);
    names[i] = op->info.function;
    docs[i] = functions[i]->signature() + "\n--\n\n";
    docs[i].append(op->info.summary).append(".\n\n").append(op->info.details);
    methods[i] = {names[i].c_str(), reinterpret_cast<PyCFunction>(entry),
                  METH_FASTCALL | METH_KEYWORDS, docs[i].c_str()};
    descriptions[names[i++].c_str()] = describe(*op);
  }
  if (PyModule_AddFunctions(module.ptr(), methods) != 0) nb::raise_python_error();
  module.attr("catalogue") = descriptions;
  module.def("infer", [](const char* name, const nb::dict& arguments) {
    return exit_safe([&] { return find_function(name).infer(arguments); });
  });
  module.def("apply_to_numbers", [](const char* name, const nb::dict& arguments, size_t result) {
    return find_function(name).apply_to_numbers(arguments, result);
  });
}

}  // namespace ndops::python
