#include "ops/family.h"

namespace ndops {
namespace {

constexpr const char* kDetails =
    R"(The lowest signed integer stays itself, and unsigned integers wrap.

>>> ndops.neg(numpy.array([1.5, -0.0]))
array([-1.5,  0. ])
)";

constexpr struct Neg final : Elementwise {
  constexpr Neg()
      : Elementwise({"Neg", "neg", "Negates each element", kDetails, kUnary, kOneOutput, "neg"}) {}

  std::optional<DType> result_dtype(DType x, DType) const override {
    if (x == DType::bool_ || x == DType::float8_e8m0) return std::nullopt;
    return x;
  }
  Value emit(Builder& program, const Operands& x) const override { return program.neg(x[0]); }
} kOperator;

}  // namespace

constinit const Operator& kNeg = kOperator;

Tensor neg(const View& x) { return evaluate(kOperator, {}, x); }
void neg(const View& x, const View& out) { evaluate_into(out, kOperator, {}, x); }
Expr neg(const Expr& x) { return trace(kOperator, {}, x); }

}  // namespace ndops
