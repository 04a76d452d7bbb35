#include "ndops/shape.h"
#include "ops/family.h"
#include "ops/shape_rules.h"

namespace ndops {
namespace {
constexpr Combiner kOperator("Maximum", "maximum", "The larger of each pair, with broadcasting",
                             ascending);
}

constinit const Operator& kMaximum = kOperator;

Tensor maximum(const View& x1, const View& x2) { return evaluate(kMaximum, {}, x1, x2); }
void maximum(const View& x1, const View& x2, const View& out) {
  evaluate_into(out, kMaximum, {}, x1, x2);
}
Expr maximum(const Expr& x1, const Expr& x2) { return trace(kMaximum, {}, x1, x2); }

Dims maximum_shape(Ints x1, Ints x2) {
  const bool known1 = has_known_rank("maximum", x1), known2 = has_known_rank("maximum", x2);
  Dims shape = {kUnknownRank};
  if (known1 && known2) broadcast("maximum", x1, x2, shape);
  return shape;
}

}  // namespace ndops
