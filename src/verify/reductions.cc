#include <cmath>

#include "verify/rules.h"

namespace ndops::verify {
namespace {

/// Which elements of an input meet in each element of the result.
struct Groups {
  List shape;    ///< Of the result.
  List targets;  ///< For each element of the input, the result's element that it goes to.
};

constexpr int64_t kWhole = 0;

/// A block's extent on each axis is a number or `kWhole`.
Groups in_blocks(const List& shape, const List& block) {
  Groups groups;
  for (size_t k = 0; k < block.size(); ++k) {
    groups.shape.push_back(block[k] == kWhole ? 1 : (shape[k] + block[k] - 1) / block[k]);
  }
  const List strides = dense_strides(groups.shape);
  groups.targets = sums_over(shape, [&](size_t k, int64_t i) {
    return block[k] == kWhole ? 0 : i / block[k] * strides[k];
  });
  return groups;
}

/// Along the axes in the first list. The first flag keeps them, with extent 1.
Groups along_axes(const List& shape, const Attributes& attributes,
                  bool noop_with_empty_axes = true) {
  const std::optional<List>& axes = attributes.lists[0];
  const int64_t rank = std::ssize(shape);
  const bool all = !axes || (axes->empty() && !noop_with_empty_axes);
  List block(rank, all ? kWhole : 1);
  if (!all && rank > 0) {
    for (int64_t axis : *axes) block[(axis + rank) % rank] = kWhole;
  }
  Groups groups = in_blocks(shape, block);
  for (int64_t k = rank - 1; k >= 0 && !attributes.flags[0]; --k) {
    if (block[k] == kWhole) groups.shape.erase(groups.shape.begin() + k);
  }
  return groups;
}

Array fold(const Array& x, const Groups& groups, Code start, Code (*rule)(DType, Code, Code)) {
  Array y{x.dtype, groups.shape, std::vector<Code>(product(groups.shape), start)};
  for (size_t i = 0; i < x.codes.size(); ++i) {
    Code& result = y.codes[groups.targets[i]];
    result = rule(x.dtype, result, x.codes[i]);
  }
  return y;
}

Array largest(const Array& x, const Groups& groups) {
  return fold(x, groups, lowest_code(x.dtype), larger);
}

Array smallest(const Array& x, const Groups& groups) {
  return fold(x, groups, highest_code(x.dtype), smaller);
}

Array absmax(const Array& x, const Attributes& attributes) {
  Array magnitudes = abs(x);
  for (DType t : {DType::uint8, DType::uint16, DType::uint32, DType::uint64}) {
    if (is_integer(x.dtype) && bits(t) == bits(x.dtype)) magnitudes.dtype = t;
  }
  if (!attributes.lists[1]) return fold(magnitudes, along_axes(x.shape, attributes), 0, larger);
  List block = *attributes.lists[1];
  block.insert(block.begin(), x.shape.size() - 2, 1);
  return fold(magnitudes, in_blocks(x.shape, block), 0, larger);
}

/// The position in each group of its first NaN, or else of its first largest value times `sign`.
Array first_largest(const Array& x, const Groups& groups, Value sign) {
  const int64_t count = product(groups.shape);
  Array y{DType::int64, groups.shape, std::vector<Code>(count)};
  std::vector<Value> best(count, -kInf);
  std::vector<Code> seen(count);
  for (size_t i = 0; i < x.codes.size(); ++i) {
    const int64_t group = groups.targets[i];
    const Value value = sign * value_of(x.dtype, x.codes[i]);
    if (!std::isnan(best[group]) && (std::isnan(value) || value > best[group])) {
      best[group] = value;
      y.codes[group] = seen[group];
    }
    ++seen[group];
  }
  return y;
}

}  // namespace

std::vector<Array> reduction(std::string_view op, const Array& x, const Attributes& attributes) {
  if (op == "ReduceMax") return {largest(x, along_axes(x.shape, attributes, attributes.flags[1]))};
  if (op == "ReduceMin") return {smallest(x, along_axes(x.shape, attributes, attributes.flags[1]))};
  if (op == "MinMax") {
    const Groups groups = along_axes(x.shape, attributes);
    return {smallest(x, groups), largest(x, groups)};
  }
  if (op == "ArgMaxV2") return {first_largest(x, along_axes(x.shape, attributes), 1)};
  if (op == "ArgMin") return {first_largest(x, along_axes(x.shape, attributes), -1)};
  if (op == "AbsMax") return {absmax(x, attributes)};
  return {};
}

}  // namespace ndops::verify
