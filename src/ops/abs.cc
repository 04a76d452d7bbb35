#include "ops/family.h"

namespace ndops {
namespace {

constexpr const char* kDetails =
    R"(A complex number gives its modulus; the lowest signed integer stays itself.

>>> ndops.abs(numpy.array([3 - 4j], "complex64"))
array([5.], dtype=float32)
)";

constexpr struct Abs final : Elementwise {
  constexpr Abs()
      : Elementwise(
            {"Abs", "abs", "The magnitude of each element", kDetails, kUnary, kOneOutput, "abs"}) {}

  std::optional<DType> result_dtype(DType x, DType) const override { return real_part(x); }
  Value emit(Builder& program, const Operands& x) const override { return program.abs(x[0]); }
} kOperator;

}  // namespace

constinit const Operator& kAbs = kOperator;

Tensor abs(const View& x) { return evaluate(kOperator, {}, x); }
void abs(const View& x, const View& out) { evaluate_into(out, kOperator, {}, x); }
Expr abs(const Expr& x) { return trace(kOperator, {}, x); }

}  // namespace ndops
