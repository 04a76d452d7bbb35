#include "ndops/catalogue.h"
#include "core/text.h"

// The list of operators. A file of this folder defines each, with `NDOPS_LIST`.
// clang-format off
#define NDOPS_OPERATORS(X) \
  X(neg) X(abs) X(add) X(subtract) X(multiply) X(divide) X(sqrt) X(sign) \
  X(round) X(floor) X(ceil) X(trunc) \
  X(equal) X(not_equal) X(less) X(less_equal) X(greater) X(greater_equal) \
  X(isnan) X(isinf) X(isfinite) X(logical_and) X(logical_or) X(logical_not) \
  X(bitwise_and) X(bitwise_or) X(bitwise_invert) X(where) X(maximum) X(minimum) X(clip) \
  X(reduce_max) X(reduce_min) X(minmax) X(absmax) X(argmax) X(argmin) \
  X(slice) X(strided_slice) X(transpose) X(cast)
// clang-format on

namespace ndops {

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name.
#define NDOPS_DECLARE(name) extern const Operator& name;
#define NDOPS_ADDRESS(name) &listed::name,
// NOLINTEND(bugprone-macro-parentheses)

namespace listed {
NDOPS_OPERATORS(NDOPS_DECLARE)
}  // namespace listed

std::span<const Operator* const> catalogue() {
  static const Operator* const kAll[] = {NDOPS_OPERATORS(NDOPS_ADDRESS)};
  return kAll;
}

const Operator* find_operator(std::string_view name) {
  for (const Operator* op : catalogue()) {
    for (const std::string_view own : {op->info.name, op->info.function, op->info.synonym}) {
      if (!own.empty() && equal_ignoring_case(name, own)) return op;
    }
  }
  return nullptr;
}

}  // namespace ndops
