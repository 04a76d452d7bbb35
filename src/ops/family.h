#pragma once

#include <string_view>

#include "core/fail.h"
#include "ndops/catalogue.h"
#include "ndops/fuse.h"
#include "ndops/ops.h"
#include "ops/lower.h"

// What operators have in common. An operator picks a family and supplies only its own rules.
namespace ndops {

/// An operator of the catalogue. Its data inputs share one dtype.
class Builtin : public Operator {
 protected:
  using Operator::Operator;
  ~Builtin() = default;

  /// Starts `result` as an elementwise operator's: the checked dtype, and the first input's shape.
  void infer(const Args& args, Inferred& result) const override;
};

/// Broadcasts two tensors and keeps the winner of each pair by some order.
class Combiner : public Builtin {
 public:
  static constexpr Param kParams[] = {{"x1", Param::Kind::tensor}, {"x2", Param::Kind::tensor}};

  constexpr Combiner(std::string_view name, std::string_view function, std::string_view summary,
                     Order (*order)(DType))
      : Builtin({name, function, summary, kParams, Role::combine, true}), order(order) {}

  std::optional<DType> result_dtype(DType x, DType) const final {
    return is_complex(x) ? std::nullopt : std::optional(x);
  }

  Order (*const order)(DType);

 private:
  void infer(const Args& args, Inferred& result) const final;
  void launch(const Args& args, const View& out) const final;
};

/// Reduces its input, which fusion may replace with a whole program.
class Reducer : public Builtin {
 public:
  /// Finishes and runs `plan`, whose loops are the input's shape and whose `result` is the input.
  virtual void reduce(Plan& plan, const Args& args, const View& out) const = 0;

 protected:
  using Builtin::Builtin;
  ~Reducer() = default;

  void launch(const Args& args, const View& out) const override;

  /// The part of `infer` for reducing `axes`, a bit each.
  static void drop_axes(uint32_t axes, bool keep_dims, Inferred& result);
  /// Reduces `axes` by `plan.order`. A reduction of nothing gives the stored bits `identity`.
  static void reduce_axes(Plan& plan, uint32_t axes, const View& out, uint64_t identity);
};

/// The catalogue, one object in each operator's file.
extern const Operator &kNeg, &kAbs, &kMaximum, &kReduceMax, &kSlice, &kAbsMax, &kCast;

/// The arguments of a named C++ function, with the storage that `Args` borrows.
template <size_t N>
struct Pack : Args {
  template <class... Views>
  explicit Pack(Args attributes, const Views&... inputs) : Args(attributes), views{&inputs...} {
    tensors = views;
  }
  Pack(const Pack&) = delete;
  const View* views[N];
};

template <class... Views>
Tensor evaluate(const Operator& op, const Args& attributes, const Views&... inputs) {
  const Pack<sizeof...(Views)> args(attributes, inputs...);
  return Call(op, args).run();
}

template <class... Views>
void evaluate_into(const View& out, const Operator& op, const Args& attributes,
                   const Views&... inputs) {
  const Pack<sizeof...(Views)> args(attributes, inputs...);
  Call(op, args).run(out);
}

template <class... Exprs>
Expr trace(const Operator& op, const Args& attributes, const Exprs&... inputs) {
  const Expr list[] = {inputs...};
  return Expr::apply(op, list, attributes);
}

/// The name of data input number `index`, for messages.
std::string_view input_name(const Operator& op, size_t index);

}  // namespace ndops
