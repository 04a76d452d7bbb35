#include "function.h"

#include <forward_list>

#include "arguments.h"
#include "library.h"
#include "ndops/cuda.h"

namespace ndops::python {
namespace {

// From about here a kernel takes long enough to hide the cost of handing over the GIL.
constexpr int64_t kLargeElements = 16384;

nb::object intern(nb::handle text) {
  PyObject* string = nb::str(text).release().ptr();
  PyUnicode_InternInPlace(&string);
  return nb::steal(string);
}

bool is_large(const Dims& shape) {
  uint64_t size = 1;
  for (const int64_t extent : shape) size *= extent;
  return size >= kLargeElements;
}

}  // namespace

/// The state of one call. For up to two arrays none of it is on the heap.
class Function::Invocation {
 public:
  explicit Invocation(const Function& function)
      : function_(function), parameters_(function.parameters_) {
    if (function.inputs_ > std::size(few_)) many_ = std::make_unique<Operand[]>(function.inputs_);
    inputs_ = {many_ ? many_.get() : few_, function.inputs_};
  }

  void bind(PyObject* const* values, size_t positional, PyObject* keywords) {
    const size_t size = parameters_.size();
    if (positional > function_.positional_) {
      refuse(PyExc_TypeError, "%s takes at most %zu positional arguments, not %zu",
             function_.signature().c_str(), function_.positional_, positional);
    }
    // A store each: the masked stores of `memset` would stall the loads that follow.
    for (size_t i = 0; i < size; ++i) {
      static_cast<PyObject* volatile&>(values_[i]) = i < positional ? values[i] : nullptr;
    }
    for (Py_ssize_t k = 0; keywords && k < PyTuple_GET_SIZE(keywords); ++k) {
      bind_keyword(PyTuple_GET_ITEM(keywords, k), values[positional + k]);
    }
    for (size_t i = positional; i < size; ++i) {
      if (!values_[i] && parameters_[i].param.required) {
        refuse(PyExc_TypeError, "%s lacks the argument %R", function_.signature().c_str(),
               parameters_[i].name.ptr());
      }
    }
    if (out() == Py_None) values_[size - 1] = nullptr;
  }

  void bind(const nb::dict& arguments) {
    const nb::list values(arguments.values());
    bind(PySequence_Fast_ITEMS(values.ptr()), 0, nb::tuple(arguments.keys()).ptr());
  }

  void read_options() {
    size_t lists = 0, flags = 0;
    for (size_t i = inputs_.size(); i + 1 < parameters_.size(); ++i) {
      const Param& param = parameters_[i].param;
      PyObject* value = values_[i];
      on_argument(i, [&] {
        if (param.kind == Param::Kind::flag) {
          args_.flags[flags++] = value ? to_flag(value) : param.flag_default;
        } else if (param.kind == Param::Kind::dtype) {
          args_.dtype = to_dtype(value);
        } else if (const size_t list = lists++; param.required || (value && value != Py_None)) {
          const std::optional<DType> dtype = to_ints(value, lists_[list]);
          if (dtype && param.kind == Param::Kind::indices) args_.index_dtype = dtype;
          args_.lists[list] = Ints(lists_[list]);
        }
      });
    }
  }

  /// Finds each input's library. If an input has no values yet, its library is returned.
  const Adapter* classify() {
    const Adapter* deferred = nullptr;
    for (size_t i = 0; i < inputs_.size(); ++i) {
      Operand& x = inputs_[i];
      x.source = values_[i];
      on_argument(i, [&] { x.library = &library_of(Py_TYPE(x.source)); });
      if (x.library->kind == Library::Kind::deferred) {
        deferred = static_cast<const Adapter*>(x.library);
      }
    }
    return deferred;
  }

  /// Hands the call to `library`, with each option in its plainest form.
  nb::object defer(const Adapter& library, nb::handle self) const {
    if (out()) {
      refuse(PyExc_TypeError, "%U: out: Dask arrays and traced tensors take no out", name());
    }
    nb::dict arrays, options;
    size_t lists = 0, flags = 0;
    for (size_t i = 0; i + 1 < parameters_.size(); ++i) {
      const auto& [key, param] = parameters_[i];
      if (param.kind == Param::Kind::tensor) {
        arrays[key] = nb::handle(values_[i]);
      } else if (param.kind == Param::Kind::flag) {
        options[key] = args_.flags[flags++];
      } else if (param.kind == Param::Kind::dtype) {
        options[key] = to_python(args_.dtype);
      } else {
        const std::optional<Ints>& list = args_.lists[lists++];
        options[key] = list ? to_python(*list) : nb::none();
      }
    }
    return library.description().attr("defer")(self, arrays, options);
  }

  void import_inputs() {
    const Operand* first = nullptr;
    bool numbers = false;
    for (size_t i = 0; i < inputs_.size(); ++i) {
      Operand& x = inputs_[i];
      views_[i] = &x;
      if (x.library->kind == Library::Kind::number) {
        numbers = true;
        continue;
      }
      on_argument(i, [&] { x.library->import(x); });
      large_ |= is_large(x.shape);
      if (!first) leader_ = first = &x;
      if (precedence(x) > precedence(*leader_)) leader_ = &x;
    }
    for (size_t i = 0; numbers && i < inputs_.size(); ++i) {
      Operand& x = inputs_[i];
      if (x.library->kind != Library::Kind::number) continue;
      on_argument(i, [&] {
        if (!first) x.library->import(x);
        views_[i] = scalar_ ? &scalars_.emplace_front(to_number(x.source), first->dtype)
                            : &scalar_.emplace(to_number(x.source), first->dtype);
      });
    }
    args_.tensors = {views_, inputs_.size()};
  }

  nb::object run() {
    const Call call(function_.op_, args_);
    const Job job{call, function_.op_, args_, inputs_, *leader_, large_ || is_large(call.shape())};
    if (call.device().is_cuda()) [[unlikely]]
      return run_on_gpu(job);
    if (!out()) return leader_->library->compute(job);
    Operand target;
    import_out(target);
    return write(job, target);
  }

  const Args& args() const { return args_; }

 private:
  PyObject* name() const { return function_.name_.ptr(); }
  PyObject* out() const { return values_[parameters_.size() - 1]; }

  // The result is an array of the first input that has the highest precedence.
  static int precedence(const Operand& x) {
    return 2 * x.device.is_cuda() + (x.library->kind == Library::Kind::array);
  }

  template <class Read>
  void on_argument(size_t index, const Read& read) const {
    try {
      read();
    } catch (...) {
      blame(name(), parameters_[index].name.ptr());
    }
  }

  void bind_keyword(PyObject* key, PyObject* value) {
    const auto is_key = [&](const Parameter& p) { return p.name.ptr() == key; };
    const auto equals_key = [&](const Parameter& p) { return p.name.equal(nb::handle(key)); };
    auto found = std::ranges::find_if(parameters_, is_key);
    if (found == parameters_.end()) found = std::ranges::find_if(parameters_, equals_key);
    if (found == parameters_.end()) {
      refuse(PyExc_TypeError, "%s has no parameter %R", function_.signature().c_str(), key);
    }
    if (std::exchange(values_[found - parameters_.begin()], value)) {
      refuse(PyExc_TypeError, "%s got two values for %R", function_.signature().c_str(), key);
    }
  }

  void import_out(Operand& target) const {
    on_argument(parameters_.size() - 1, [&] { import(out(), target); });
  }

  static nb::object write(const Job& job, const Operand& target) {
    target.library->write(job, target);
    return nb::borrow(target.source);
  }

  nb::object run_on_gpu(const Job& job) const {
    Operand target;
    if (out()) import_out(target);
    const auto for_each_on_gpu = [&](const auto& visit) {
      for (const Operand& x : inputs_) {
        if (x.home) visit(x);
      }
      if (target.home) visit(target);
    };
    for_each_on_gpu([&](const Operand& x) {
      if (x.device == leader_->device && x.stream != leader_->stream) {
        refuse(PyExc_ValueError,
               "%U: the arrays belong to libraries whose current streams differ; convert one with "
               "the other's from_dlpack",
               name());
      }
    });
    const cuda::StreamScope scope(leader_->stream);
    nb::object result = out() ? write(job, target) : leader_->library->compute(job);
    for_each_on_gpu([](const Operand& x) { x.home->retain(x); });
    return result;
  }

  const Function& function_;
  const std::span<const Parameter> parameters_;
  Args args_;
  std::span<Operand> inputs_;
  const Operand* leader_ = nullptr;
  bool large_ = false;
  std::unique_ptr<Operand[]> many_;
  std::forward_list<Scalar> scalars_;
  Operand few_[2];
  Dims lists_[2];
  std::optional<Scalar> scalar_;
  PyObject* values_[kMaxInputs + 1];
  const View* views_[kMaxInputs];
};

Function::Function(const Operator& op) : op_(op), name_(to_python(op.info.function)) {
  for (const Param& param : op.info.params) add(to_python(param.name), param);
  add(nb::str("out"), {{}, Param::Kind::tensor, false});
  positional_ = parameters_.size();
}

Function::Function(const Operator& op, nb::handle name, nb::handle inputs)
    : op_(op), name_(nb::str(name)) {
  if (nb::len(inputs) > kMaxInputs) {
    refuse(PyExc_ValueError, "fuse: %zu inputs are more than the limit of %zu", nb::len(inputs),
           kMaxInputs);
  }
  for (nb::handle input : inputs) add(input, {{}, Param::Kind::tensor});
  add(nb::str("out"), {{}, Param::Kind::tensor, false});
  // An array meant for a parameter that kept its default must not be overwritten as `out`.
  positional_ = inputs_;
}

void Function::add(nb::handle name, const Param& param) {
  parameters_.push_back({intern(name), param});
  inputs_ += param.kind == Param::Kind::tensor && param.required;
}

PyObject* Function::call(PyObject* self, PyObject* const* values, size_t positional,
                         PyObject* keywords) const noexcept {
  try {
    Invocation invocation(*this);
    invocation.bind(values, positional, keywords);
    invocation.read_options();
    if (const Adapter* library = invocation.classify()) [[unlikely]] {
      const bool in_module = PyModule_Check(self);
      return invocation.defer(*library, in_module ? nb::getattr(self, name_) : nb::borrow(self))
          .release()
          .ptr();
    }
    invocation.import_inputs();
    return invocation.run().release().ptr();
  } catch (...) {
    set_python_error();
    return nullptr;
  }
}

nb::object Function::infer(const nb::dict& arguments) const {
  Invocation invocation(*this);
  invocation.bind(arguments);
  invocation.read_options();
  invocation.classify();
  invocation.import_inputs();
  const Call call(op_, invocation.args());
  return nb::make_tuple(to_python(call.shape()), to_python(call.dtype()));
}

void Function::with_options(const nb::dict& arguments,
                            const std::function<void(const Args&)>& use) const {
  Invocation invocation(*this);
  invocation.bind(arguments);
  invocation.read_options();
  use(invocation.args());
}

std::string Function::signature() const {
  std::string text = nb::str(name_).c_str();
  for (size_t i = 0; i < parameters_.size(); ++i) {
    const Param& param = parameters_[i].param;
    text += i == 0 ? "(" : i == positional_ ? ", *, " : ", ";
    text += nb::str(parameters_[i].name).c_str();
    if (param.required) continue;
    text += param.kind != Param::Kind::flag ? "=None" : param.flag_default ? "=True" : "=False";
  }
  return text + ")";
}

}  // namespace ndops::python
