#pragma once

#include <array>
#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>

#include "ndops/catalogue.h"
#include "ndops/ops.h"
#include "ndops/scalar.h"

// Fusion: a function of the operators, traced once and then run in one pass over memory.
//
//   auto f = fuse([](Expr a, Expr b) { return reduce_max(abs(a - b) * 2, {1}); });
//   Tensor y = f(x1, x2);
namespace ndops {

/// A traced tensor: it has no shape, dtype or values until the fused function is called.
class NDOPS_API Expr {
 public:
  struct Node;

  /// The same as `constant`, so that `x * 2` and `clip(x, -1, 1)` can be written.
  template <class T>
  requires std::is_arithmetic_v<T> Expr(T number)
      : Expr(constant(std::conditional_t<
                      std::is_floating_point_v<T>, double,
                      std::conditional_t<std::is_signed_v<T> || sizeof(T) < 8, int64_t, uint64_t>>(
            number))) {}

  /// The fused function's argument number `index`.
  static Expr input(int index);
  /// A plain number, which takes the dtype of the operands that it meets.
  static Expr constant(Number value);
  /// A result of any operator that is not itself fused. `args` is copied, but for its `tensors`.
  static Expr apply(const Operator& op, std::span<const Expr> inputs, const Args& args,
                    size_t result = 0);

 private:
  friend class Fused;
  explicit Expr(std::shared_ptr<const Node> node) : node_(std::move(node)) {}
  std::shared_ptr<const Node> node_;
};

NDOPS_API Expr neg(const Expr& x);
NDOPS_API Expr abs(const Expr& x);
NDOPS_API Expr add(const Expr& x1, const Expr& x2);
NDOPS_API Expr subtract(const Expr& x1, const Expr& x2);
NDOPS_API Expr multiply(const Expr& x1, const Expr& x2);
NDOPS_API Expr divide(const Expr& x1, const Expr& x2);
NDOPS_API Expr sqrt(const Expr& x);
NDOPS_API Expr sign(const Expr& x);
NDOPS_API Expr round(const Expr& x);
NDOPS_API Expr floor(const Expr& x);
NDOPS_API Expr ceil(const Expr& x);
NDOPS_API Expr trunc(const Expr& x);
NDOPS_API Expr equal(const Expr& x1, const Expr& x2);
NDOPS_API Expr not_equal(const Expr& x1, const Expr& x2);
NDOPS_API Expr less(const Expr& x1, const Expr& x2);
NDOPS_API Expr less_equal(const Expr& x1, const Expr& x2);
NDOPS_API Expr greater(const Expr& x1, const Expr& x2);
NDOPS_API Expr greater_equal(const Expr& x1, const Expr& x2);
NDOPS_API Expr isnan(const Expr& x);
NDOPS_API Expr isinf(const Expr& x);
NDOPS_API Expr isfinite(const Expr& x);
NDOPS_API Expr logical_and(const Expr& x1, const Expr& x2);
NDOPS_API Expr logical_or(const Expr& x1, const Expr& x2);
NDOPS_API Expr logical_not(const Expr& x);
NDOPS_API Expr bitwise_and(const Expr& x1, const Expr& x2);
NDOPS_API Expr bitwise_or(const Expr& x1, const Expr& x2);
NDOPS_API Expr bitwise_invert(const Expr& x);
NDOPS_API Expr where(const Expr& condition, const Expr& x1, const Expr& x2);
NDOPS_API Expr maximum(const Expr& x1, const Expr& x2);
NDOPS_API Expr minimum(const Expr& x1, const Expr& x2);
NDOPS_API Expr clip(const Expr& x, const std::optional<Expr>& min,
                    const std::optional<Expr>& max = {});
NDOPS_API Expr reduce_max(const Expr& x, Axes axes = kAllAxes, bool keep_dims = false,
                          bool noop_with_empty_axes = true);
NDOPS_API Expr reduce_min(const Expr& x, Axes axes = kAllAxes, bool keep_dims = false,
                          bool noop_with_empty_axes = true);
NDOPS_API std::pair<Expr, Expr> minmax(const Expr& x, Axes axes = kAllAxes, bool keep_dims = false);
NDOPS_API Expr argmax(const Expr& x, std::optional<int64_t> axis = {}, bool keep_dims = false);
NDOPS_API Expr argmin(const Expr& x, std::optional<int64_t> axis = {}, bool keep_dims = false);
NDOPS_API Expr absmax(const Expr& x, Axes axes = kAllAxes, bool keep_dims = false);
template <std::same_as<Block> B>
NDOPS_API Expr absmax(const Expr& x, B block);
NDOPS_API Expr slice(const Expr& x, Ints offsets, Ints size);
NDOPS_API Expr strided_slice(const Expr& x, Ints begin, Ints end, Axes axes = kAllAxes,
                             Axes strides = std::nullopt);
NDOPS_API Expr transpose(const Expr& x, Axes axes = kAllAxes);
NDOPS_API Expr cast(const Expr& x, DType dtype, bool saturate = false);

inline Expr operator-(const Expr& x) { return neg(x); }
inline Expr operator~(const Expr& x) { return bitwise_invert(x); }
inline Expr operator+(const Expr& a, const Expr& b) { return add(a, b); }
inline Expr operator-(const Expr& a, const Expr& b) { return subtract(a, b); }
inline Expr operator*(const Expr& a, const Expr& b) { return multiply(a, b); }
inline Expr operator/(const Expr& a, const Expr& b) { return divide(a, b); }
inline Expr operator&(const Expr& a, const Expr& b) { return bitwise_and(a, b); }
inline Expr operator|(const Expr& a, const Expr& b) { return bitwise_or(a, b); }
inline Expr operator==(const Expr& a, const Expr& b) { return equal(a, b); }
inline Expr operator!=(const Expr& a, const Expr& b) { return not_equal(a, b); }
inline Expr operator<(const Expr& a, const Expr& b) { return less(a, b); }
inline Expr operator<=(const Expr& a, const Expr& b) { return less_equal(a, b); }
inline Expr operator>(const Expr& a, const Expr& b) { return greater(a, b); }
inline Expr operator>=(const Expr& a, const Expr& b) { return greater_equal(a, b); }

/// A fused function, for any shapes and dtypes. Copies are cheap, and calls are thread-safe.
class NDOPS_API Fused {
 public:
  Fused(const Expr& result, int num_inputs) : Fused({&result, 1}, num_inputs) {}
  Fused(std::span<const Expr> results, int num_inputs);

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

/// A fused function with `N` results: `auto [low, high] = f(x);`.
template <size_t N>
class FusedTuple : public Fused {
 public:
  FusedTuple(const std::array<Expr, N>& results, int num_inputs) : Fused(results, num_inputs) {}

  template <std::derived_from<View>... Views>
  std::array<Tensor, N> operator()(const Views&... inputs) const {
    const View* tensors[] = {&inputs...};
    const Args args{tensors};
    std::array<Tensor, N> results;
    std::ranges::move(Call(op(), args).run_all(), results.begin());
    return results;
  }
};

/// Traces `function`, which takes one or more `Expr`. It returns one, for a `Fused`, or a tuple,
/// pair or array of them, for a `FusedTuple`.
template <class Function, class... Inputs>
auto fuse(const Function& function, const Inputs&... inputs) {
  constexpr int kCount = sizeof...(Inputs);
  static_assert(kCount <= 64, "fuse takes a function whose parameters are all Expr");
  if constexpr (!std::is_invocable_v<Function, Inputs...>) {
    return fuse(function, inputs..., Expr::input(kCount));
  } else if constexpr (std::is_invocable_r_v<Expr, Function, Inputs...>) {
    return Fused(function(inputs...), kCount);
  } else {
    const auto gather = [](const auto&... results) { return std::array{results...}; };
    return FusedTuple(std::apply(gather, function(inputs...)), kCount);
  }
}

/// What a step of a fused function gives if all its inputs are plain numbers: another such number,
/// computed in float64 or exactly in integers; or a tensor of rank 0 if the step names a dtype.
NDOPS_API std::variant<Number, Tensor> apply_to_numbers(const Operator& op, const Args& args,
                                                        size_t result = 0);

}  // namespace ndops
