#include "ops/family.h"

namespace ndops {
namespace {

constexpr const char* kDetails =
    R"(NaN wins, and -0 beats +0. A Python number takes the dtype of the array; inf suits any.

>>> ndops.minimum(numpy.array([-2, 7], "int8"), 0)
array([-2,  0], dtype=int8)
)";

constexpr PairwiseExtremum kOperator(Extremum::minimum,
                                     {"Minimum", "minimum",
                                      "The smaller of each pair, with broadcasting", kDetails,
                                      kBinary});

}  // namespace

constinit const Operator& kMinimum = kOperator;

Tensor minimum(const View& x1, const View& x2) { return evaluate(kOperator, {}, x1, x2); }
void minimum(const View& x1, const View& x2, const View& out) {
  evaluate_into(out, kOperator, {}, x1, x2);
}
Expr minimum(const Expr& x1, const Expr& x2) { return trace(kOperator, {}, x1, x2); }

}  // namespace ndops
