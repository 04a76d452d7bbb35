#include "ops/family.h"

namespace ndops {
namespace {

constexpr Param kParams[] = {{"x", Param::Kind::tensor},
                             {"dtype", Param::Kind::dtype},
                             {"saturate", Param::Kind::flag, false, false}};

constexpr struct Cast final : Builtin {
  constexpr Cast()
      : Builtin({"Cast", "cast", "Converts to another dtype, rounding once", kParams, Role::other,
                 true}) {}

  std::optional<DType> result_dtype(DType x, DType requested) const override {
    if (is_complex(x) && !is_complex(requested)) return std::nullopt;
    return requested;
  }

  void launch(const Args& args, const View& out) const override {
    const View& x = *args.tensors[0];
    const bool saturate = args.flags[0];
    if (x.dtype == out.dtype && !saturate) return assign(x, out);
    convert(x, out, saturate);
  }
} kOperator;

}  // namespace

constinit const Operator& kCast = kOperator;

Tensor cast(const View& x, DType dtype, bool saturate) {
  return evaluate(kCast, {.flags = {saturate}, .dtype = dtype}, x);
}
void cast(const View& x, const View& out, bool saturate) {
  evaluate_into(out, kCast, {.flags = {saturate}, .dtype = out.dtype}, x);
}
Expr cast(const Expr& x, DType dtype, bool saturate) {
  return trace(kCast, {.flags = {saturate}, .dtype = dtype}, x);
}

}  // namespace ndops
