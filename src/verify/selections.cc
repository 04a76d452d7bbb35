#include <algorithm>
#include <numeric>

#include "verify/rules.h"

namespace ndops::verify {
namespace {

Array slice(const Array& x, const List& offsets, List size) {
  for (size_t k = 0; k < size.size(); ++k) {
    if (size[k] == -1) size[k] = x.shape[k] - offsets[k];
  }
  const List strides = dense_strides(x.shape);
  return take(x, size, [&](size_t k, int64_t i) { return (offsets[k] + i) * strides[k]; });
}

/// Python's `range(extent)[begin:end:step]`. In Values, no sum overflows.
List python_slice(int64_t extent, Value begin, Value end, Value step) {
  const Value least = step > 0 ? 0 : -1;
  for (Value* bound : {&begin, &end}) {
    *bound = std::clamp(*bound < 0 ? *bound + extent : *bound, least, least + extent);
  }
  List indices;
  while (step > 0 ? begin < end : begin > end) {
    indices.push_back(static_cast<int64_t>(begin));
    begin += step;
  }
  return indices;
}

Array strided_slice(const Array& x, const Attributes& attributes) {
  const auto& [begin, end, axes, steps] = attributes.lists;
  const int64_t rank = std::ssize(x.shape);
  std::vector<List> indices;
  for (const int64_t extent : x.shape) indices.push_back(python_slice(extent, 0, extent, 1));
  List shape = x.shape;
  for (int64_t i = 0; i < std::ssize(*begin); ++i) {
    const int64_t k = axes ? ((*axes)[i] + rank) % rank : i;
    indices[k] = python_slice(x.shape[k], (*begin)[i], (*end)[i], steps ? (*steps)[i] : 1);
    shape[k] = std::ssize(indices[k]);
  }
  const List strides = dense_strides(x.shape);
  return take(x, shape, [&](size_t k, int64_t i) { return indices[k][i] * strides[k]; });
}

Array transpose(const Array& x, const std::optional<List>& axes) {
  const int64_t rank = std::ssize(x.shape);
  List order(rank), shape;
  std::iota(order.rbegin(), order.rend(), 0);
  if (axes) order = *axes;
  for (int64_t& axis : order) {
    if (axis < 0) axis += rank;
    shape.push_back(x.shape[axis]);
  }
  const List strides = dense_strides(x.shape);
  return take(x, shape, [&](size_t k, int64_t i) { return i * strides[order[k]]; });
}

}  // namespace

std::optional<Array> selection(std::string_view op, const Array& x, const Attributes& attributes) {
  if (op == "Slice") return slice(x, attributes.lists[0].value(), attributes.lists[1].value());
  if (op == "StridedSliceV3") return strided_slice(x, attributes);
  if (op == "Transpose") return transpose(x, attributes.lists[0]);
  return std::nullopt;
}

}  // namespace ndops::verify
