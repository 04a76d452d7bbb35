#include "ops/family.h"

namespace ndops {
namespace {

constexpr Param kParams[] = {{"x", Param::Kind::tensor}};

constexpr struct Neg final : Builtin {
  constexpr Neg() : Builtin({"Neg", "neg", "Negates each element", kParams, Role::neg, true}) {}

  std::optional<DType> result_dtype(DType x, DType) const override {
    if (x == DType::bool_ || x == DType::float8_e8m0) return std::nullopt;
    return x;
  }
  void launch(const Args& args, const View& out) const override {
    assign(*args.tensors[0], out, Sign::neg);
  }
} kOperator;

}  // namespace

constinit const Operator& kNeg = kOperator;

Tensor neg(const View& x) { return evaluate(kNeg, {}, x); }
void neg(const View& x, const View& out) { evaluate_into(out, kNeg, {}, x); }
Expr neg(const Expr& x) { return trace(kNeg, {}, x); }

}  // namespace ndops
