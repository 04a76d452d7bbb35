#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "verify/values.h"

// The operators as plain loops over decoded values. Arguments must be valid.
namespace ndops::verify {

using List = std::vector<int64_t>;

constexpr int parts(DType dtype) { return is_complex(dtype) ? 2 : 1; }

/// Row-major elements, one code for each part.
struct Array {
  DType dtype = DType::float32;
  List shape;
  std::vector<Code> codes;
};

/// The arguments other than data, in the places that they have in `Args`.
struct Attributes {
  std::optional<List> lists[4] = {};
  bool flags[4] = {};
  DType dtype = DType::float32;
};

/// The dtype in which operands of these two meet, found by trying their values in other dtypes.
std::optional<DType> promoted(DType a, DType b);

/// The results of the operator that manifests call `op`. An unknown one is an error.
std::vector<Array> reference(std::string_view op, std::span<const Array> inputs,
                             const Attributes& attributes);

int64_t product(const List& shape);
List dense_strides(const List& shape);

/// For each index of `shape` in row-major order, the sum over its axes of `term(axis, index)`.
template <class Term>
List sums_over(const List& shape, const Term& term) {
  List sums = {0};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    List longer;
    longer.reserve(sums.size() * shape[axis]);
    for (int64_t sum : sums) {
      for (int64_t i = 0; i < shape[axis]; ++i) longer.push_back(sum + term(axis, i));
    }
    sums = std::move(longer);
  }
  return sums;
}

/// The array of `shape` whose elements are those of `x` at `sums_over(shape, term)`.
template <class Term>
Array take(const Array& x, const List& shape, const Term& term) {
  const int n = parts(x.dtype);
  Array y{x.dtype, shape, {}};
  y.codes.reserve(product(shape) * n);
  for (const int64_t source : sums_over(shape, term)) {
    for (int p = 0; p < n; ++p) y.codes.push_back(x.codes[source * n + p]);
  }
  return y;
}

}  // namespace ndops::verify
