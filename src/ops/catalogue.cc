#include <algorithm>
#include <cctype>

#include "ops/family.h"

namespace ndops {

std::span<const Operator* const> catalogue() {
  static const Operator* const kAll[] = {&kNeg,   &kAbs,    &kMaximum, &kReduceMax,
                                         &kSlice, &kAbsMax, &kCast};
  return kAll;
}

const Operator* find_operator(std::string_view name) {
  const auto matches = [&](std::string_view known) {
    return std::ranges::equal(name, known, [](unsigned char a, unsigned char b) {
      return std::tolower(a) == std::tolower(b);
    });
  };
  for (const Operator* op : catalogue()) {
    if (matches(op->info.name) || matches(op->info.function)) return op;
  }
  return nullptr;
}

}  // namespace ndops
