#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include "ndops/catalogue.h"
#include "ndops/ops.h"
#include "ndops/scalar.h"

// Fusion: a function of the operators, traced once and then run in one pass over memory.
//
//   auto f = fuse([](Expr a, Expr b) { return reduce_max(maximum(neg(a), abs(b)), {1}); });
//   Tensor y = f(x1, x2);
namespace ndops {

/// A traced tensor: it has no shape, dtype or values until the fused function is called.
class NDOPS_API Expr {
 public:
  struct Node;

  /// The fused function's argument number `index`.
  static Expr input(int index);
  /// A number that takes the dtype of the other operand of Maximum.
  static Expr constant(Number value);
  /// Any operator of the catalogue. `args` is copied, and its `tensors` are ignored.
  static Expr apply(const Operator& op, std::span<const Expr> inputs, const Args& args);

 private:
  friend struct Fusion;
  explicit Expr(std::shared_ptr<const Node> node) : node_(std::move(node)) {}
  std::shared_ptr<const Node> node_;
};

NDOPS_API Expr neg(const Expr& x);
NDOPS_API Expr abs(const Expr& x);
NDOPS_API Expr maximum(const Expr& x1, const Expr& x2);
NDOPS_API Expr reduce_max(const Expr& x, Axes axes = kAllAxes, bool keep_dims = false,
                          bool noop_with_empty_axes = true);
NDOPS_API Expr slice(const Expr& x, Ints offsets, Ints size);
NDOPS_API Expr absmax(const Expr& x, Axes axes = kAllAxes, bool keep_dims = false);
template <std::same_as<Block> B>
NDOPS_API Expr absmax(const Expr& x, B block);
NDOPS_API Expr cast(const Expr& x, DType dtype, bool saturate = false);

/// A fused function, for any shapes and dtypes. Copies are cheap, and calls are thread-safe.
class NDOPS_API Fused {
 public:
  Fused(const Expr& result, int num_inputs);

  /// For `Call`, with the inputs in `Args::tensors`: that is how to pass `out`.
  const Operator& op() const { return *op_; }

  template <std::derived_from<View>... Views>
  Tensor operator()(const Views&... inputs) const {
    const View* tensors[] = {&inputs...};
    const Args args{tensors};
    return Call(op(), args).run();
  }

 private:
  std::shared_ptr<const Operator> op_;
};

/// Traces `function`, which takes one or more `Expr` and returns one.
template <class Function, class... Inputs>
Fused fuse(const Function& function, const Inputs&... inputs) {
  constexpr int kCount = sizeof...(Inputs);
  static_assert(kCount <= 64, "fuse takes a function whose parameters are all Expr");
  if constexpr (std::is_invocable_v<Function, Inputs...>) {
    return Fused(function(inputs...), kCount);
  } else {
    return fuse(function, inputs..., Expr::input(kCount));
  }
}

}  // namespace ndops
