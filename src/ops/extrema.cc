// The larger or smaller of each pair, and clipping.

#include <limits>

#include "ndops/shape.h"
#include "ops/family.h"
#include "ops/shape_rules.h"

namespace ndops {
namespace {

class Pairwise final : public Elementwise {
 public:
  constexpr Pairwise(Extremum which, const Info& info) : Elementwise(info), which_(which) {}

  std::optional<DType> result_dtype(DType x, DType) const override { return if_real(x); }
  Value emit(Builder& program, const Operands& x) const override {
    return program.extremum(which_, x[0], x[1]);
  }
  std::optional<Extremum> extremum_at(size_t) const override { return which_; }

 private:
  Extremum which_;
};

constexpr Pairwise kMaximum(
    Extremum::maximum,
    {"Maximum", "maximum", "The larger of each pair, with broadcasting",
     R"(NaN wins, and +0 beats -0. A Python number takes the dtype of the array; -inf suits any.

>>> ndops.maximum(numpy.array([-2, 7], "int8"), 0)
array([0, 7], dtype=int8)
)",
     kBinary});

constexpr Pairwise kMinimum(
    Extremum::minimum,
    {"Minimum", "minimum", "The smaller of each pair, with broadcasting",
     R"(NaN wins, and -0 beats +0. A Python number takes the dtype of the array; inf suits any.

>>> ndops.minimum(numpy.array([-2, 7], "int8"), 0)
array([-2,  0], dtype=int8)
)",
     kBinary});

constexpr double kInf = std::numeric_limits<double>::infinity();
constexpr auto kClipParams =
    signature({{"x", Param::Kind::tensor},
               {"clip_value_min", Param::Kind::tensor, false, -kInf, "min"},
               {"clip_value_max", Param::Kind::tensor, false, kInf, "max"}});

constexpr struct Clip final : Elementwise {
  constexpr Clip()
      : Elementwise(
            {"ClipByValueV2", "clip", "Keeps each element between two bounds",
             R"(It is `minimum(maximum(x, min), max)`, so NaN wins. Either bound may be missing.

>>> ndops.clip(numpy.array([-9, 3, 9], "int8"), 0, 6)
array([0, 3, 6], dtype=int8)
)",
             kClipParams}) {}

  std::optional<DType> result_dtype(DType x, DType) const override { return if_real(x); }
  Value emit(Builder& program, const Operands& x) const override {
    return program.extremum(Extremum::minimum, program.extremum(Extremum::maximum, x[0], x[1]),
                            x[2]);
  }
  std::optional<Extremum> extremum_at(size_t operand) const override {
    return operand < 2 ? Extremum::maximum : Extremum::minimum;
  }
} kClip;

const View& or_else(Bound bound, const Scalar& none) {
  return bound.view != nullptr ? *bound.view : none;
}

}  // namespace

NDOPS_BINARY(maximum, kMaximum)
NDOPS_BINARY(minimum, kMinimum)
NDOPS_LIST(clip, kClip)

Tensor clip(const View& x, Bound min, Bound max) {
  return evaluate(kClip, {}, x, or_else(min, Scalar(-kInf)), or_else(max, Scalar(kInf)));
}
void clip(const View& x, Bound min, Bound max, const View& out) {
  evaluate_into(out, kClip, {}, x, or_else(min, Scalar(-kInf)), or_else(max, Scalar(kInf)));
}
Expr clip(const Expr& x, const std::optional<Expr>& min, const std::optional<Expr>& max) {
  return trace(kClip, {}, x, min.value_or(-kInf), max.value_or(kInf));
}

Dims maximum_shape(Ints x1, Ints x2) {
  const bool known1 = has_known_rank("maximum", x1), known2 = has_known_rank("maximum", x2);
  Dims shape = {kUnknownRank};
  if (known1 && known2) broadcast("maximum", x1, x2, shape);
  return shape;
}

}  // namespace ndops
