#include "ndops/catalogue.h"
#include "core/text.h"

// The list of operators. Each is an object in a file of this folder.
#define NDOPS_OPERATORS(X) \
  X(kNeg)                  \
  X(kAbs)                  \
  X(kMaximum)              \
  X(kMinimum)              \
  X(kAdd)                  \
  X(kReduceMax)            \
  X(kSlice)                \
  X(kAbsMax)               \
  X(kCast)

namespace ndops {

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name.
#define NDOPS_DECLARE(name) extern const Operator& name;
#define NDOPS_ADDRESS(name) &name,
// NOLINTEND(bugprone-macro-parentheses)

NDOPS_OPERATORS(NDOPS_DECLARE)

std::span<const Operator* const> catalogue() {
  static const Operator* const kAll[] = {NDOPS_OPERATORS(NDOPS_ADDRESS)};
  return kAll;
}

const Operator* find_operator(std::string_view name) {
  for (const Operator* op : catalogue()) {
    if (equal_ignoring_case(name, op->info.name) || equal_ignoring_case(name, op->info.function)) {
      return op;
    }
  }
  return nullptr;
}

}  // namespace ndops
