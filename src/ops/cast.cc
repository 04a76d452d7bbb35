#include "ops/family.h"

namespace ndops {
namespace {

constexpr const char* kDetails =
    R"(`dtype` is a name, or a dtype of NumPy, ml_dtypes, PyTorch or JAX.

Overflow gives inf, else NaN, else the largest value, whichever `dtype` has first; `saturate` clamps
instead. Floats become integers by truncating and clamping. NaN becomes 0 in an integer, and the
largest value in float4.

>>> ndops.cast(numpy.array([1.9, 1e9]), "int8")
array([  1, 127], dtype=int8)
)";

constexpr auto kParams = signature({{"x", Param::Kind::tensor},
                                    {"dtype", Param::Kind::dtype},
                                    {"saturate", Param::Kind::flag, false, false}});

constexpr struct Cast final : Elementwise {
  constexpr Cast()
      : Elementwise(
            {"Cast", "cast", "Converts to another dtype, rounding once", kDetails, kParams}) {}

  std::optional<DType> result_dtype(DType x, DType requested) const override {
    if (is_complex(x) && !is_complex(requested)) return std::nullopt;
    return requested;
  }
  Value emit(Builder& program, const Operands& x) const override {
    return program.cast(x[0], x.args.dtype, x.args.flags[0]);
  }
} kOperator;

}  // namespace

NDOPS_LIST(cast, kOperator)

Tensor cast(const View& x, DType dtype, bool saturate) {
  return evaluate(kOperator, {.flags = {saturate}, .dtype = dtype}, x);
}
void cast(const View& x, const View& out, bool saturate) {
  evaluate_into(out, kOperator, {.flags = {saturate}, .dtype = out.dtype}, x);
}
Expr cast(const Expr& x, DType dtype, bool saturate) {
  return trace(kOperator, {.flags = {saturate}, .dtype = dtype}, x);
}

}  // namespace ndops
