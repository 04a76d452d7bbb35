#include "ops/family.h"

namespace ndops {
namespace {

constexpr const char* kDetails = R"(The exact sum is rounded once, as `cast` rounds. Integers wrap.

>>> ndops.add(numpy.array([-2, 127], "int8"), 1)
array([  -1, -128], dtype=int8)
)";

constexpr struct Add final : Elementwise {
  constexpr Add()
      : Elementwise({"Add", "add", "The sum of each pair, with broadcasting", kDetails, kBinary,
                     kOneOutput, "add"}) {}

  std::optional<DType> result_dtype(DType x, DType) const override {
    if (x == DType::bool_ || x == DType::float8_e8m0 || is_complex(x)) return std::nullopt;
    return x;
  }
  Value emit(Builder& program, const Operands& x) const override {
    return program.arithmetic(Opcode::add, x[0], x[1]);
  }
} kOperator;

}  // namespace

constinit const Operator& kAdd = kOperator;

Tensor add(const View& x1, const View& x2) { return evaluate(kOperator, {}, x1, x2); }
void add(const View& x1, const View& x2, const View& out) {
  evaluate_into(out, kOperator, {}, x1, x2);
}
Expr add(const Expr& x1, const Expr& x2) { return trace(kOperator, {}, x1, x2); }

}  // namespace ndops
