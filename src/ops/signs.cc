// Neg and Abs, which seldom take a step of their own.

#include "ops/family.h"

namespace ndops {
namespace {

constexpr struct Neg final : Elementwise {
  constexpr Neg()
      : Elementwise({"Neg", "neg", "Negates each element",
                     R"(The lowest signed integer stays itself, and unsigned integers wrap.

>>> ndops.neg(numpy.array([1.5, -0.0]))
array([-1.5,  0. ])
)",
                     kUnary, kOneOutput, "neg"}) {}

  std::optional<DType> result_dtype(DType x, DType) const override {
    if (x == DType::bool_ || x == DType::float8_e8m0) return std::nullopt;
    return x;
  }
  Value emit(Builder& program, const Operands& x) const override { return program.neg(x[0]); }
} kNeg;

constexpr struct Abs final : Elementwise {
  constexpr Abs()
      : Elementwise({"Abs", "abs", "The magnitude of each element",
                     R"(A complex number gives its modulus; the lowest signed integer stays itself.

>>> ndops.abs(numpy.array([3 - 4j], "complex64"))
array([5.], dtype=float32)
)",
                     kUnary, kOneOutput, "abs"}) {}

  std::optional<DType> result_dtype(DType x, DType) const override { return real_part(x); }
  Value emit(Builder& program, const Operands& x) const override { return program.abs(x[0]); }
} kAbs;

}  // namespace

NDOPS_UNARY(neg, kNeg)
NDOPS_UNARY(abs, kAbs)

}  // namespace ndops
