#include "ndops/fuse.h"

#include <vector>

#include "arguments.h"
#include "function.h"
#include "module.h"

namespace ndops::python {
namespace {

// `steps` are as `Step` in ndops/_trace.py says. The values are the inputs, then one for each step.
// `outputs` gets the catalogue's description of each result.
Fused build(size_t inputs, const nb::list& steps, nb::handle result, std::vector<Output>& outputs) {
  std::vector<Expr> values;
  std::vector<Output> descriptions(inputs + steps.size());
  for (size_t i = 0; i < inputs; ++i) values.push_back(Expr::input(static_cast<int>(i)));
  for (nb::handle step : steps) {
    if (!nb::isinstance<nb::tuple>(step)) {
      values.push_back(Expr::constant(to_number(step.ptr())));
      continue;
    }
    const Function& function = find_function(nb::str(step[0].attr("__name__")).c_str());
    std::vector<Expr> operands;
    nb::dict arguments;
    arguments.update(step[1]);
    for (nb::handle value : arguments.values()) {
      operands.push_back(values.at(nb::cast<size_t>(value)));
    }
    arguments.update(step[2]);
    function.with_options(arguments, [&](const Args& args) {
      const size_t which = nb::len(step) > 3 ? nb::cast<size_t>(step[3]) : 0;
      values.push_back(Expr::apply(function.op(), operands, args, which));
      descriptions[values.size() - 1] = function.op().info.outputs[which];
    });
  }
  std::vector<Expr> results;
  for (nb::handle index :
       PyTuple_Check(result.ptr()) ? nb::tuple(result) : nb::make_tuple(result)) {
    results.push_back(values.at(nb::cast<size_t>(index)));
    outputs.push_back(descriptions[nb::cast<size_t>(index)]);
  }
  return {results, static_cast<int>(inputs)};
}

struct Program {
  Program(nb::handle name, const nb::list& inputs, const nb::list& steps, nb::handle result)
      : fused(build(inputs.size(), steps, result, outputs)),
        function(fused.op(), name, inputs, outputs, PyTuple_Check(result.ptr())) {}

  std::vector<Output> outputs;
  Fused fused;
  Function function;
};

PyObject* call_program(PyObject* self, PyObject* args, PyObject* kwargs) noexcept try {
  if (!nb::inst_ready(self)) refuse(PyExc_TypeError, "only ndops.fuse makes fused functions");
  const Function& function = nb::inst_ptr<Program>(self)->function;
  const size_t positional = PyTuple_GET_SIZE(args);
  if (!kwargs) return function.call(self, PySequence_Fast_ITEMS(args), positional, nullptr);
  const auto named = nb::borrow<nb::dict>(kwargs);
  nb::list values{nb::handle(args)};
  values.extend(named.values());
  return function.call(self, PySequence_Fast_ITEMS(values.ptr()), positional,
                       nb::tuple(named.keys()).ptr());
} catch (...) {
  set_python_error();
  return nullptr;
}

/// Whether each getter still gives the very object that follows it in `guards`.
bool all_hold(PyObject* guards) {
  if (!PyTuple_Check(guards)) return false;
  for (Py_ssize_t i = 0; i + 1 < PyTuple_GET_SIZE(guards); i += 2) {
    const nb::object now = nb::steal(PyObject_CallNoArgs(PyTuple_GET_ITEM(guards, i)));
    if (!now) PyErr_Clear();
    if (now.ptr() != PyTuple_GET_ITEM(guards, i + 1)) return false;
  }
  return true;
}

/// The base of `FusedFunction` in ndops/_fuse.py, whose call would be slow in Python.
struct Guarded {};

PyObject* call_guarded(PyObject* self, PyObject* args, PyObject* kwargs) noexcept try {
  static PyObject* const kLatest = PyUnicode_InternFromString("_latest");
  const nb::tuple latest(checked(PyObject_GetAttr(self, kLatest)));
  const nb::object program = all_hold(nb::handle(latest[0]).ptr())
                                 ? nb::object(latest[1])
                                 : nb::handle(self).attr("_trace_again")();
  return PyObject_Call(program.ptr(), args, kwargs);
} catch (...) {
  set_python_error();
  return nullptr;
}

}  // namespace

void bind_fuse(nb::module_& module) {
  static const PyType_Slot slots[] = {{Py_tp_call, reinterpret_cast<void*>(call_program)}, {}};
  nb::class_<Program>(module, "Program", nb::type_slots(slots))
      .def(nb::init<nb::handle, const nb::list&, const nb::list&, nb::handle>());
  static const PyType_Slot guarded[] = {{Py_tp_call, reinterpret_cast<void*>(call_guarded)}, {}};
  nb::class_<Guarded>(module, "Guarded", nb::type_slots(guarded)).def(nb::init<>());
}

}  // namespace ndops::python
