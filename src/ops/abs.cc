#include "ops/family.h"

namespace ndops {
namespace {

constexpr Param kParams[] = {{"x", Param::Kind::tensor}};

constexpr struct Abs final : Builtin {
  constexpr Abs()
      : Builtin({"Abs", "abs", "The magnitude of each element", kParams, Role::abs, true}) {}

  std::optional<DType> result_dtype(DType x, DType) const override { return real_part(x); }

  void launch(const Args& args, const View& out) const override {
    const View& x = *args.tensors[0];
    if (is_complex(x.dtype)) return convert(x, out);
    assign(x, out, then(Sign::keep, Sign::abs, x.dtype));
  }
} kOperator;

}  // namespace

constinit const Operator& kAbs = kOperator;

Tensor abs(const View& x) { return evaluate(kAbs, {}, x); }
void abs(const View& x, const View& out) { evaluate_into(out, kAbs, {}, x); }
Expr abs(const Expr& x) { return trace(kAbs, {}, x); }

}  // namespace ndops
