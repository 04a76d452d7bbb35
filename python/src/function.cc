#include "function.h"

#include <memory>

#include "arguments.h"
#include "core/number.h"
#include "library.h"
#include "ndops/cuda.h"
#include "ndops/fuse.h"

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

/// `size` objects, which are on the stack if there are at most `kFew`. No others are constructed.
template <class T, size_t kFew>
class SmallArray : public std::span<T> {
 public:
  explicit SmallArray(size_t size)
      : std::span<T>(size > kFew ? std::allocator<T>().allocate(size) : few_, size) {
    std::uninitialized_default_construct_n(this->data(), size);
  }
  SmallArray(const SmallArray&) = delete;
  SmallArray& operator=(const SmallArray&) = delete;
  ~SmallArray() {
    std::destroy_n(this->data(), this->size());
    if (this->size() > kFew) std::allocator<T>().deallocate(this->data(), this->size());
  }

 private:
  union {
    T few_[kFew];
  };
};

}  // namespace

/// The state of one call. For up to three inputs and two results, none of it is on the heap.
class Function::Invocation {
 public:
  explicit Invocation(const Function& function)
      : function_(function), parameters_(function.parameters_), inputs_(function.inputs_) {}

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
    for (size_t i = function_.required_inputs_; i < inputs_.size(); ++i) {
      if (!values_[i] || values_[i] == Py_None) values_[i] = parameters_[i].stand_in.ptr();
    }
    if (out() == Py_None) values_[size - 1] = nullptr;
  }

  void bind(const nb::dict& arguments) {
    const nb::list values(arguments.values());
    bind(PySequence_Fast_ITEMS(values.ptr()), 0, nb::tuple(arguments.keys()).ptr());
  }

  void read_options() {
    for (size_t i = inputs_.size(); i + 1 < parameters_.size(); ++i) {
      const Param& param = parameters_[i].param;
      if (PyObject* value = values_[i]) {
        on_argument(i, [&] { read_option(param, value, lists_, args_); });
      } else {
        args_.set_default(param);
      }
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
    for (size_t i = 0; i + 1 < parameters_.size(); ++i) {
      const Parameter& parameter = parameters_[i];
      if (i < inputs_.size()) {
        arrays[parameter.name] = nb::handle(values_[i]);
      } else {
        options[parameter.name] = to_python(parameter.param, args_);
      }
    }
    return library.description().attr("defer")(self, arrays, options);
  }

  /// Returns whether any input is an array.
  bool import_inputs() {
    for (size_t i = 0; i < inputs_.size(); ++i) {
      Operand& x = inputs_[i];
      views_[i] = &x;
      on_argument(i, [&] {
        if (x.library->kind == Library::Kind::number) {
          return hold_number(to_number(x.source), &x.number, x);
        }
        x.library->import(x);
        large_ |= is_large(x.shape);
        if (!leader_ || precedence(x) > precedence(*leader_)) leader_ = &x;
      });
    }
    args_.tensors = {views_, inputs_.size()};
    return leader_ != nullptr;
  }
  void import_some_arrays() {
    if (!import_inputs()) on_argument(0, [&] { inputs_[0].library->import(inputs_[0]); });
  }

  nb::object run() const {
    const Call call(function_.op_, args_);
    const Job job{call, function_.op_, inputs_, *leader_, large_ || is_large(call.shape())};
    if (!out()) return with_stream(job, {}, [&] { return compute(job); });
    SmallArray<Operand, 2> targets(call.num_results());
    on_argument(parameters_.size() - 1, [&] { import_out(targets); });
    return with_stream(job, targets, [&] { return write(job, targets); });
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
    const auto is_key = [&](const Parameter& p) {
      return p.name.ptr() == key || p.manifest_name.ptr() == key;
    };
    const auto equals_key = [&](const Parameter& p) {
      return p.name.equal(nb::handle(key)) || p.manifest_name.equal(nb::handle(key));
    };
    auto found = std::ranges::find_if(parameters_, is_key);
    if (found == parameters_.end()) found = std::ranges::find_if(parameters_, equals_key);
    if (found == parameters_.end()) {
      refuse(PyExc_TypeError, "%s has no parameter %R", function_.signature().c_str(), key);
    }
    if (std::exchange(values_[found - parameters_.begin()], value)) {
      refuse(PyExc_TypeError, "%s got two values for %R", function_.signature().c_str(),
             found->name.ptr());
    }
  }

  void import_out(std::span<Operand> targets) const {
    if (!function_.returns_tuple_) return import(out(), targets[0]);
    if (!PyTuple_Check(out()) || PyTuple_GET_SIZE(out()) != std::ssize(targets)) {
      refuse(PyExc_TypeError, "expected a tuple of %zu arrays, one for each result",
             targets.size());
    }
    for (size_t i = 0; i < targets.size(); ++i) import(PyTuple_GET_ITEM(out(), i), targets[i]);
  }

  static nb::object try_float4_bytes(const Job& job, const Operand* out) {
    const bool may_suit =
        job.op.family == Operator::Family::selection && bits(job.call.dtype()) == 4;
    return may_suit ? select_float4_bytes(job, out) : nb::object();
  }

  nb::object compute(const Job& job) const {
    if (nb::object array = try_float4_bytes(job, nullptr)) return array;
    const Library& library = *leader_->library;
    SmallArray<Result, 2> results(job.call.num_results());
    SmallArray<const View*, 2> views(results.size());
    for (size_t i = 0; i < results.size(); ++i) {
      library.allocate(job, i, results[i]);
      results[i].is_index = function_.outputs_[i].is_index;
      views[i] = &results[i];
    }
    job.unlocked([&] { job.call.run_all_into_fresh(views); });
    if (!function_.returns_tuple_) return library.finish(job, results[0]);
    nb::list arrays;
    for (Result& result : results) arrays.append(library.finish(job, result));
    return nb::tuple(arrays);
  }

  nb::object write(const Job& job, std::span<const Operand> targets) const {
    if (nb::object array = try_float4_bytes(job, targets.data())) return array;
    SmallArray<const View*, 2> views(targets.size());
    for (size_t i = 0; i < targets.size(); ++i) {
      targets[i].library->check_out(job, targets[i]);
      views[i] = &targets[i];
    }
    job.unlocked([&] { job.call.run_all(views); });
    for (const Operand& target : targets) target.library->written(target);
    return nb::borrow(out());
  }

  /// Calls `work` on the arrays' stream, if they are on a GPU.
  template <class Work>
  nb::object with_stream(const Job& job, std::span<const Operand> targets, const Work& work) const {
    if (!job.call.device().is_cuda()) [[likely]]
      return work();
    const auto for_each_on_gpu = [&](const auto& visit) {
      for (const std::span<const Operand> arrays : {job.inputs, targets}) {
        for (const Operand& x : arrays) {
          if (x.home) visit(x);
        }
      }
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
    nb::object result = work();
    for_each_on_gpu([](const Operand& x) { x.home->retain(x); });
    return result;
  }

  const Function& function_;
  const std::span<const Parameter> parameters_;
  Args args_;
  SmallArray<Operand, 3> inputs_;
  const Operand* leader_ = nullptr;
  bool large_ = false;
  Dims lists_[Args::kMaxLists];
  PyObject* values_[kMaxInputs + 1];
  const View* views_[kMaxInputs];
};

Function::Function(const Operator& op)
    : op_(op),
      name_(to_python(op.info.function)),
      outputs_(op.info.outputs),
      returns_tuple_(outputs_.size() > 1) {
  for (const Param& param : op.info.params) {
    add(to_python(param.label()), param);
  }
  add_out();
  positional_ = parameters_.size();
}

Function::Function(const Operator& op, nb::handle name, nb::handle inputs,
                   std::span<const Output> outputs, bool returns_tuple)
    : op_(op), name_(nb::str(name)), outputs_(outputs), returns_tuple_(returns_tuple) {
  if (nb::len(inputs) > kMaxInputs) {
    refuse(PyExc_ValueError, "fuse: %zu inputs are more than the limit of %zu", nb::len(inputs),
           kMaxInputs);
  }
  for (nb::handle input : inputs) add(input, {{}, Param::Kind::tensor});
  add_out();
  // An array meant for a parameter that kept its default must not be overwritten as `out`.
  positional_ = inputs_;
}

void Function::add(nb::handle name, const Param& param) {
  const nb::object key = intern(name);
  parameters_.push_back({key, param.alias.empty() ? key : intern(to_python(param.name)), param});
  if (param.kind != Param::Kind::tensor) return;
  ++inputs_;
  required_inputs_ += param.required;
  if (!param.required) parameters_.back().stand_in = nb::float_(param.default_value);
}

void Function::add_out() {
  const nb::object key = intern(nb::str("out"));
  parameters_.push_back({key, key, {{}, Param::Kind::tensor, false}});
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
    invocation.import_some_arrays();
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
  invocation.import_some_arrays();
  const Call call(op_, invocation.args());
  nb::list results, axes;
  for (size_t i = 0; i < call.num_results(); ++i) {
    results.append(nb::make_tuple(to_python(call.shape(i)), to_python(call.dtype(i))));
  }
  if (op_.family == Operator::Family::reduction) axes.extend(to_python(call.group()));
  for (int i = 0; op_.family == Operator::Family::selection && i < call.shape().size(); ++i) {
    const auto [axis, start, step] = call.source(i);
    axes.append(nb::make_tuple(axis, start, step));
  }
  return nb::make_tuple(results, axes);
}

nb::object Function::apply_to_numbers(const nb::dict& arguments, size_t result) const {
  Invocation invocation(*this);
  invocation.bind(arguments);
  invocation.read_options();
  invocation.classify();
  invocation.import_inputs();
  auto value = ndops::apply_to_numbers(op_, invocation.args(), result);
  if (Tensor* tensor = std::get_if<Tensor>(&value)) return to_python(std::move(*tensor));
  return std::visit([](auto number) { return nb::cast(number); }, std::get<Number>(value));
}

void Function::with_options(const nb::dict& arguments,
                            const std::function<void(const Args&)>& use) const {
  Invocation invocation(*this);
  invocation.bind(arguments);
  invocation.read_options();
  use(invocation.args());
}

nb::object default_of(const Param& param) {
  Args args;
  args.set_default(param);
  return param.kind == Param::Kind::tensor || param.kind == Param::Kind::dtype
             ? nb::none()
             : to_python(param, args);
}

std::string Function::signature() const {
  std::string text = nb::str(name_).c_str();
  for (size_t i = 0; i < parameters_.size(); ++i) {
    const Param& param = parameters_[i].param;
    text += i == 0 ? "(" : i == positional_ ? ", *, " : ", ";
    text += nb::str(parameters_[i].name).c_str();
    if (param.required) continue;
    text.append("=").append(nb::repr(default_of(param)).c_str());
  }
  return text + ")";
}

}  // namespace ndops::python
