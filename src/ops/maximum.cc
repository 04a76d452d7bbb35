#include "ndops/shape.h"
#include "ops/family.h"
#include "ops/shape_rules.h"

namespace ndops {
namespace {

constexpr const char* kDetails =
    R"(NaN wins, and +0 beats -0. A Python number takes the dtype of the array; -inf suits any.

>>> ndops.maximum(numpy.array([-2, 7], "int8"), 0)
array([0, 7], dtype=int8)
)";

constexpr PairwiseExtremum kOperator(Extremum::maximum,
                                     {"Maximum", "maximum",
                                      "The larger of each pair, with broadcasting", kDetails,
                                      kBinary});

}  // namespace

constinit const Operator& kMaximum = kOperator;

Tensor maximum(const View& x1, const View& x2) { return evaluate(kOperator, {}, x1, x2); }
void maximum(const View& x1, const View& x2, const View& out) {
  evaluate_into(out, kOperator, {}, x1, x2);
}
Expr maximum(const Expr& x1, const Expr& x2) { return trace(kOperator, {}, x1, x2); }

Dims maximum_shape(Ints x1, Ints x2) {
  const bool known1 = has_known_rank("maximum", x1), known2 = has_known_rank("maximum", x2);
  Dims shape = {kUnknownRank};
  if (known1 && known2) broadcast("maximum", x1, x2, shape);
  return shape;
}

}  // namespace ndops
