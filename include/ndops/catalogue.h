#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "ndops/tensor.h"

// Operators as data, for front ends that serve them all with one piece of code.
namespace ndops {

/// An input or attribute, under the manifests' name for it.
struct Param {
  enum class Kind : uint8_t {
    tensor,   ///< A data input. These come first.
    indices,  ///< An input of int32 or int64 values that the host reads.
    list,     ///< An attribute: a list of integers.
    flag,     ///< An attribute: a bool.
    dtype,    ///< An attribute: the result's dtype.
    integer,  ///< An attribute: an int64.
    real,     ///< An attribute: a float64.
  };
  std::string_view name;
  Kind kind;
  bool required = true;
  /// Of a flag, integer or real that is not required. For such a tensor, it is the plain number
  /// that the caller passes in its place.
  double default_value = 0;
  std::string_view alias = {};  ///< NumPy's name for it, where that differs. Either is accepted.
  bool is_condition = false;    ///< A first input that must be bool, and is not promoted.
  int slot = 0;                 ///< Its place in the array of `Args` that holds its kind.

  /// What Python's signatures and all messages call it.
  constexpr std::string_view label() const { return alias.empty() ? name : alias; }
  constexpr bool is_list() const { return kind == Kind::indices || kind == Kind::list; }
};

/// The borrowed arguments of one call. Each array follows the order of the operator's `params`.
struct Args {
  static constexpr int kMaxLists = 4, kMaxFlags = 4, kMaxNumbers = 2;

  std::span<const View* const> tensors;
  std::optional<Ints> lists[kMaxLists] = {};  ///< Both `indices` and `list`; unset where omitted.
  bool flags[kMaxFlags] = {};
  DType dtype = DType::float32;
  /// The type in which `indices` arrived. Only manifests look at it; unset matches either.
  std::optional<DType> index_dtype = {};
  int64_t integers[kMaxNumbers] = {};
  double reals[kMaxNumbers] = {};

  /// Gives a flag, integer or real its default value.
  constexpr void set_default(const Param& param) {
    if (param.kind == Param::Kind::flag) flags[param.slot] = param.default_value != 0;
    if (param.kind == Param::Kind::real) reals[param.slot] = param.default_value;
    if (param.kind == Param::Kind::integer) {
      integers[param.slot] = static_cast<int64_t>(param.default_value);
    }
  }
};

/// One of an operator's results.
struct Output {
  std::string_view name = "y";
  /// For a reduction: the function that makes the result for a whole from those for its parts.
  std::string_view joiner = {};
  /// It counts where an element lies. `joiner` then chooses among the elements that parts found.
  bool is_index = false;
};
inline constexpr Output kOneOutput[1] = {};

/// What checking a call finds out about a result.
struct Inferred {
  DType dtype;
  Dims shape;
  const View* like = nullptr;  ///< An input whose memory order suits the result.
  uint32_t dropped_axes = 0;   ///< The axes of `like` that the result lacks, one bit each.
  DType operands = {};         ///< The dtype in which the inputs meet.
  const void* note = nullptr;  ///< Whatever the operator wants back when it runs.
};

/// Index `i` on an axis of a selection's result is index `start + i * step` on `axis` of its input.
struct AxisSource {
  int axis;
  int64_t start, step;
};

class NDOPS_API Operator {
 public:
  /// Which elements of the inputs an element of the result depends on.
  enum class Family : uint8_t {
    elementwise,  ///< Those at its own index, after broadcasting.
    selection,    ///< One, which it copies; see `Call::source`.
    reduction,    ///< A box of them; see `Call::group`.
    other,        ///< Any, as in a fused function that is not elementwise.
  };

  struct Info {
    std::string_view name;      ///< As in manifests: "ReduceMax".
    std::string_view function;  ///< As in C++ and Python: "reduce_max".
    std::string_view summary;
    std::string_view details = {};  ///< The rest of the Python function's docstring.
    std::span<const Param> params;
    std::span<const Output> outputs = kOneOutput;
    std::string_view special_method = {};  ///< "add" if Python's `__add__` means this operator.
    std::string_view synonym = {};         ///< Another name that manifests have for it: "AddV2".
  };

  constexpr Operator(const Info& info, Family family)
      : info(info),
        family(family),
        num_inputs(std::ranges::count(info.params, Param::Kind::tensor, &Param::kind)),
        num_conditions(std::ranges::count(info.params, true, &Param::is_condition)) {}

  /// The results' dtype for data inputs of dtype `x`, or nothing if the operator refuses them. A
  /// condition is not among those. `requested` is the value of a `dtype` parameter, if the operator
  /// has one.
  virtual std::optional<DType> result_dtype(DType x, DType requested = DType::float32) const = 0;

  constexpr bool has(Param::Kind kind) const {
    return std::ranges::count(info.params, kind, &Param::kind) > 0;
  }

  const Info info;
  const Family family;
  const size_t num_inputs;      ///< The data inputs.
  const size_t num_conditions;  ///< Those of them that are conditions.

 protected:
  ~Operator() = default;

  /// Checks the arguments. It reads only the dtypes and shapes of tensors, and plain numbers.
  virtual void infer(const Args& args, std::span<Inferred> results) const = 0;
  /// Runs a checked call, given what `infer` found about its first result. Writing to `outs` is
  /// safe.
  virtual void launch(const Args& args, const Inferred& first,
                      std::span<const View* const> outs) const = 0;
  /// Checks the call against the active manifests, and returns the entry's `bin_filename`.
  virtual std::string_view match(const Args& args, std::span<const Inferred> results) const = 0;

  friend class Call;
};

NDOPS_API std::span<const Operator* const> catalogue();

/// By any of its names, ignoring case; null if there is none.
NDOPS_API const Operator* find_operator(std::string_view name);

/// A call whose arguments are checked, so that the caller can allocate the results.
///
/// It borrows `op`, `args` and all that they point to. It can run many times, and reads each
/// view's `data` afresh, but nothing else about the arguments may change.
class NDOPS_API Call {
 public:
  Call(const Operator& op, const Args& args);
  Call(const Operator& op, const Args&& args) = delete;

  size_t num_results() const { return op_.info.outputs.size(); }
  DType dtype(size_t result = 0) const { return results()[result].dtype; }
  const Dims& shape(size_t result = 0) const { return results()[result].shape; }
  /// The inputs' device. A CPU tensor of rank 0 goes with inputs on any device.
  Device device() const { return device_; }
  /// Dense strides that follow the input's memory order, as NumPy and PyTorch give their results.
  Dims natural_strides(size_t result = 0) const;
  /// The matching entry's `bin_filename`; empty when no manifests are active. It lives as long as
  /// the manifests do.
  std::string_view kernel() const { return kernel_; }

  /// For a reduction: the extents of the box of input elements that one result takes in. The last
  /// box on an axis may be smaller. `kWholeAxis` marks a reduced axis, of any extent.
  Dims group() const;
  static constexpr int64_t kWholeAxis = 0;
  /// For a selection: where an axis of the result comes from.
  AxisSource source(int axis) const;
  /// For a selection: the same selection of any view of the input's shape, with no copy.
  View select(const View& x) const;

  Tensor run() const;
  /// Checks `out`, then runs as if the inputs had been copied first.
  void run(const View& out) const;
  /// Skips the checks: `out` is fresh dense memory of the right dtype, shape and device.
  void run_into_fresh(const View& out) const;

  /// The same three for any number of results.
  std::vector<Tensor> run_all() const;
  void run_all(std::span<const View* const> outs) const;
  void run_all_into_fresh(std::span<const View* const> outs) const {
    op_.launch(args_, *results(), outs);
  }

 private:
  const Inferred* results() const { return many_.empty() ? few_ : many_.data(); }

  const Operator& op_;
  const Args& args_;
  Device device_;
  std::string_view kernel_;
  std::vector<Inferred> many_;
  Inferred few_[2];
  View::Reach reaches_[3];  ///< Of the first inputs.
};

}  // namespace ndops
