#include "verify/reference.h"

#include <algorithm>
#include <string>

#include "ndops/error.h"
#include "verify/rules.h"

namespace ndops::verify {
namespace {

/// Whether the values at the ends of `narrow`'s range and precision survive in `wide`.
bool holds(DType wide, DType narrow) {
  if (is_complex(narrow) && !is_complex(wide)) return false;
  const DType from = real_part(narrow), to = real_part(wide);
  std::vector<Code> codes = {0, 1};
  for (const Value value : {kInf, -kInf, kNan, Value(-0.0), Value(1)}) {
    codes.insert(codes.end(), {code_of(from, value), code_of(from, value, true)});
  }
  if (is_float(from)) codes.push_back(codes.back() + 1);
  return std::ranges::all_of(codes, [&](Code code) {
    const Value value = value_of(from, code), back = value_of(to, code_of(to, value));
    return !is_below(value, back) && !is_below(back, value);
  });
}

}  // namespace

std::optional<DType> promoted(DType a, DType b) {
  if (a == b || holds(a, b)) return a;
  if (holds(b, a)) return b;
  if (std::min(a, b) == DType::float16 && std::max(a, b) == DType::bfloat16) return DType::float32;
  if (!is_integer(a) || !is_integer(b)) return std::nullopt;
  for (const DType wider : {DType::int16, DType::int32, DType::int64}) {
    if (holds(wider, a) && holds(wider, b)) return wider;
  }
  return std::nullopt;
}

std::vector<Array> reference(std::string_view op, std::span<const Array> inputs,
                             const Attributes& attributes) {
  std::vector<Array> results = reduction(op, inputs[0], attributes);
  if (auto y = selection(op, inputs[0], attributes)) results.push_back(std::move(*y));
  if (auto y = elementwise(op, inputs, attributes)) results.push_back(std::move(*y));
  if (!results.empty()) return results;
  throw Error(Error::Kind::value, "the reference has no operator " + std::string(op));
}

int64_t product(const List& shape) {
  int64_t n = 1;
  for (int64_t extent : shape) n *= extent;
  return n;
}

List dense_strides(const List& shape) {
  List strides(shape.size(), 1);
  for (size_t k = shape.size(); k > 1; --k) strides[k - 2] = strides[k - 1] * shape[k - 1];
  return strides;
}

}  // namespace ndops::verify
