#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "ndops/tensor.h"

// Operators as data, for front ends that serve them all with one piece of code.
namespace ndops {

/// An input or attribute, under the manifests' name for it. The output is always `y`.
struct Param {
  enum class Kind : uint8_t {
    tensor,   ///< A data input.
    indices,  ///< An input of int32 or int64 values that the host reads.
    list,     ///< An attribute: a list of integers.
    flag,     ///< An attribute: a bool.
    dtype,    ///< An attribute: the result's dtype.
  };
  std::string_view name;
  Kind kind;
  bool required = true;
  bool flag_default = false;
};

/// The borrowed arguments of one call. Each array follows the order of the operator's `params`.
struct Args {
  std::span<const View* const> tensors;
  std::optional<Ints> lists[2] = {};  ///< Both `indices` and `list`; unset where omitted.
  bool flags[2] = {};
  DType dtype = DType::float32;
  /// The type in which `indices` arrived. Only manifests look at it; unset matches either.
  std::optional<DType> index_dtype = {};
};

/// What checking a call finds out about its result.
struct Inferred {
  DType dtype;
  Dims shape;
  const View* like = nullptr;  ///< An input whose memory order suits the result.
  uint32_t dropped_axes = 0;   ///< The axes of `like` that the result lacks, one bit each.
};

class NDOPS_API Operator {
 public:
  /// The part that an operator plays in a fused function.
  enum class Role : uint8_t { other, neg, abs, combine, slice, reduce };

  struct Info {
    std::string_view name;      ///< As in manifests: "ReduceMax".
    std::string_view function;  ///< As in C++ and Python: "reduce_max".
    std::string_view summary;
    std::span<const Param> params;
    Role role = Role::other;
    bool elementwise = false;  ///< If so, an `out` that is an input needs no temporary.
  };

  constexpr explicit Operator(const Info& info) : info(info) {}

  /// The result's dtype for data inputs of dtype `x`, or nothing if the operator refuses them.
  /// `requested` is the value of a `dtype` parameter, if the operator has one.
  virtual std::optional<DType> result_dtype(DType x, DType requested = DType::float32) const = 0;

  const Info info;

 protected:
  ~Operator() = default;

 private:
  friend class Call;
  friend struct Fusion;

  /// Checks the arguments. It reads only the dtypes and shapes of the tensors.
  virtual void infer(const Args& args, Inferred& result) const = 0;
  /// Runs a checked call. `out` is not empty, and writing to it is safe.
  virtual void launch(const Args& args, const View& out) const = 0;
  /// Checks the call against the active manifests, and returns the entry's `bin_filename`.
  virtual std::string_view match(const Args& args, const Inferred& result) const;
};

NDOPS_API std::span<const Operator* const> catalogue();

/// By either name, ignoring case; null if there is none.
NDOPS_API const Operator* find_operator(std::string_view name);

/// A call whose arguments are checked, so that the caller can allocate the result.
///
/// It borrows `op`, `args` and all that they point to. It can run many times, and reads each
/// view's `data` afresh, but nothing else about the arguments may change.
class NDOPS_API Call {
 public:
  Call(const Operator& op, const Args& args);
  Call(const Operator& op, const Args&& args) = delete;

  DType dtype() const { return result_.dtype; }
  const Dims& shape() const { return result_.shape; }
  /// The inputs' device. A CPU tensor of rank 0 goes with inputs on any device.
  Device device() const { return device_; }
  /// Dense strides that follow the input's memory order, as NumPy and PyTorch give their results.
  Dims natural_strides() const;
  /// The matching entry's `bin_filename`; empty when no manifests are active. It lives as long as
  /// the manifests do.
  std::string_view kernel() const { return kernel_; }

  Tensor run() const;
  /// Checks `out`, then runs as if the inputs had been copied first.
  void run(const View& out) const;
  /// Skips the checks: `out` is fresh dense memory of the right dtype, shape and device.
  void run_into_fresh(const View& out) const;

 private:
  const Operator& op_;
  const Args& args_;
  Inferred result_;
  Device device_;
  std::string_view kernel_;
};

}  // namespace ndops
