#include <array>

#include "function.h"
#include "gil.h"
#include "module.h"

namespace ndops::python {
namespace {

struct Binding {
  const char* name;
  const char* doc;
};

// The parameters, and all that is done with them, come from the catalogue.
constexpr Binding kBindings[] = {
    {"neg", R"(-x. The lowest signed integer stays itself, and unsigned integers wrap.

>>> ndops.neg(numpy.array([1.5, -0.0]))
array([-1.5,  0. ])
)"},
    {"abs", R"(|x|. A complex number gives its modulus; the lowest signed integer stays itself.

>>> ndops.abs(numpy.array([3 - 4j], "complex64"))
array([5.], dtype=float32)
)"},
    {"maximum", R"(The larger of each pair, with broadcasting. NaN wins, and +0 beats -0.

Both arrays must have one dtype. A Python number takes the dtype of the array.

>>> ndops.maximum(numpy.array([-2, 7], "int8"), 0)
array([0, 7], dtype=int8)
)"},
    {"reduce_max",
     R"(The maximum over `axes`: an int, a sequence, an integer array, or None for all.

NaN wins, and an axis of length 0 gives the lowest value. Empty `axes` give a copy, or mean all
axes if `noop_with_empty_axes` is false.

>>> ndops.reduce_max(numpy.array([[1, 9], [4, 3]]), 1)
array([9, 4])
)"},
    {"slice", R"(A copy of `size` elements from `offsets` on, along each axis.

A size of -1 means to the end. Anything out of bounds is an error.

>>> ndops.slice(numpy.arange(12).reshape(3, 4), (1, 2), (1, -1))
array([[6, 7]])
)"},
    {"absmax", R"(The largest magnitude, in one pass: of all, over `axes`, or in each `block`.

`block` is (rows, columns) over the last two axes, and blocks at the edges may be ragged. A signed
integer gives the unsigned type of its width, and no elements give 0.

>>> ndops.absmax(numpy.array([[1.0, -3.0, 2.0], [0.5, 0.0, -8.0]]), block=(1, 2))
array([[3. , 2. ],
       [0.5, 8. ]])
)"},
    {"cast", R"(`x` as `dtype`: a name, or a dtype of NumPy, ml_dtypes, PyTorch or JAX.

Rounds once, to nearest. Overflow gives inf, else NaN, else the largest value, whichever `dtype`
has first; `saturate` clamps instead. Floats become integers by truncating and clamping.

>>> ndops.cast(numpy.array([1.9, 1e9]), "int8")
array([  1, 127], dtype=int8)
)"},
};
constexpr size_t kCount = std::size(kBindings);

const Function* functions[kCount];

// Python gives a function no context but its module, so each has an entry point of its own.
template <size_t I>
PyObject* enter(PyObject* module, PyObject* const* values, Py_ssize_t count, PyObject* keywords) {
  return functions[I]->call(module, values, count, keywords);
}

constexpr auto kEntries = []<size_t... I>(std::index_sequence<I...>) {
  return std::array{enter<I>...};
}
(std::make_index_sequence<kCount>());

}  // namespace

const Function& find_function(const char* name) {
  for (const Function* function : functions) {
    if (function->op().info.function == name) return *function;
  }
  refuse(PyExc_ValueError, "ndops has no operator %s", name);
}

void bind_operators(nb::module_& module) {
  static std::string docs[kCount];
  static PyMethodDef methods[kCount + 1];
  for (size_t i = 0; i < kCount; ++i) {
    functions[i] = new Function(*find_operator(kBindings[i].name));
    docs[i] = functions[i]->signature() + "\n--\n\n" + kBindings[i].doc;
    methods[i] = {kBindings[i].name,
                  reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(kEntries[i])),
                  METH_FASTCALL | METH_KEYWORDS, docs[i].c_str()};
  }
  if (PyModule_AddFunctions(module.ptr(), methods) != 0) nb::raise_python_error();
  module.def("infer", [](const char* name, const nb::dict& arguments) {
    return exit_safe([&] { return find_function(name).infer(arguments); });
  });
}

}  // namespace ndops::python
