#include "verify/reference.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "ndops/error.h"

namespace ndops::verify {
namespace {

Code exactly(DType dtype, Value value) {
  return is_float(dtype) ? code_of(dtype, value) : wrapped(dtype, value);
}

Array neg(Array x) {
  const DType part = real_part(x.dtype);
  for (Code& code : x.codes) code = exactly(part, -value_of(part, code));
  return x;
}

Array abs(const Array& x) {
  const DType part = real_part(x.dtype);
  Array y{part, x.shape, {}};
  for (size_t i = 0; i < x.codes.size(); i += parts(x.dtype)) {
    const Value real = value_of(part, x.codes[i]);
    y.codes.push_back(exactly(part, is_complex(x.dtype)
                                        ? std::hypot(real, value_of(part, x.codes[i + 1]))
                                        : std::fabs(real)));
  }
  return y;
}

Code larger(DType dtype, Code a, Code b) {
  return is_below(value_of(dtype, a), value_of(dtype, b)) ? b : a;
}

Code smaller(DType dtype, Code a, Code b) {
  return is_below(-value_of(dtype, a), -value_of(dtype, b)) ? b : a;
}

Code sum(DType dtype, Code a, Code b) {
  if (is_integer(dtype)) return (a + b) & code_mask(dtype);
  const Value x = value_of(dtype, a), y = value_of(dtype, b), rounded = x + y;
  const Value lost = std::fabs(x) >= std::fabs(y) ? y - (rounded - x) : x - (rounded - y);
  if (!std::isfinite(rounded) || lost == 0) return code_of(dtype, rounded);
  // The exact sum lies between two neighbours, and rounds as the one with the odd last digit does.
  const Value neighbour = std::nextafter(rounded, lost * kInf);
  return code_of(dtype, std::fmod(rounded / (neighbour - rounded), 2) != 0 ? rounded : neighbour);
}

Array cast(const Array& x, DType dtype, bool saturate);

/// Promotes and broadcasts, and applies `rule` to each pair.
Array combine(Array a, Array b, Code (*rule)(DType, Code, Code)) {
  const DType common = promoted(a.dtype, b.dtype).value();
  for (Array* x : {&a, &b}) {
    if (x->dtype != common) *x = cast(*x, common, false);
  }
  const size_t rank = std::max(a.shape.size(), b.shape.size());
  for (List* shape : {&a.shape, &b.shape}) shape->insert(shape->begin(), rank - shape->size(), 1);
  Array y{a.dtype, {}, {}};
  for (size_t k = 0; k < rank; ++k) y.shape.push_back(a.shape[k] == 1 ? b.shape[k] : a.shape[k]);
  const auto sources = [&](const List& shape) {
    const List strides = dense_strides(shape);
    return sums_over(y.shape,
                     [&](size_t k, int64_t i) { return shape[k] == 1 ? 0 : i * strides[k]; });
  };
  const List in_a = sources(a.shape), in_b = sources(b.shape);
  for (size_t i = 0; i < in_a.size(); ++i) {
    y.codes.push_back(rule(y.dtype, a.codes[in_a[i]], b.codes[in_b[i]]));
  }
  return y;
}

constexpr int64_t kWhole = 0;

/// The maximum of each block, whose extent on an axis is a number or `kWhole`.
Array block_max(const Array& x, const List& block, Code lowest) {
  Array y{x.dtype, {}, {}};
  for (size_t k = 0; k < block.size(); ++k) {
    y.shape.push_back(block[k] == kWhole ? 1 : (x.shape[k] + block[k] - 1) / block[k]);
  }
  y.codes.assign(product(y.shape), lowest);
  const List strides = dense_strides(y.shape);
  const List targets = sums_over(x.shape, [&](size_t k, int64_t i) {
    return block[k] == kWhole ? 0 : i / block[k] * strides[k];
  });
  for (size_t i = 0; i < targets.size(); ++i) {
    y.codes[targets[i]] = larger(x.dtype, y.codes[targets[i]], x.codes[i]);
  }
  return y;
}

Array reduce(const Array& x, const std::optional<List>& axes, bool keep_dims, bool noop,
             Code lowest) {
  const auto rank = static_cast<int64_t>(x.shape.size());
  const bool all = !axes || (axes->empty() && !noop);
  List block(rank, all ? kWhole : 1);
  if (!all && rank > 0) {
    for (int64_t axis : *axes) block[(axis + rank) % rank] = kWhole;
  }
  Array y = block_max(x, block, lowest);
  for (int64_t k = rank - 1; k >= 0 && !keep_dims; --k) {
    if (block[k] == kWhole) y.shape.erase(y.shape.begin() + k);
  }
  return y;
}

Array reduce_max(const Array& x, const Attributes& attributes) {
  const bool has_inf = value_of(x.dtype, code_of(x.dtype, -kInf)) == -kInf;
  const Code lowest = x.dtype == DType::bool_ ? 0 : code_of(x.dtype, -kInf, !has_inf);
  return reduce(x, attributes.lists[0], attributes.flags[0], attributes.flags[1], lowest);
}

Array absmax(const Array& x, const Attributes& attributes) {
  Array magnitudes = abs(x);
  for (DType t : {DType::uint8, DType::uint16, DType::uint32, DType::uint64}) {
    if (is_integer(x.dtype) && bits(t) == bits(x.dtype)) magnitudes.dtype = t;
  }
  if (!attributes.lists[1]) {
    return reduce(magnitudes, attributes.lists[0], attributes.flags[0], true, 0);
  }
  List block = *attributes.lists[1];
  block.insert(block.begin(), x.shape.size() - 2, 1);
  return block_max(magnitudes, block, 0);
}

Array slice(const Array& x, const List& offsets, const List& size) {
  Array y{x.dtype, size, {}};
  for (size_t k = 0; k < size.size(); ++k) {
    if (size[k] == -1) y.shape[k] = x.shape[k] - offsets[k];
  }
  const List strides = dense_strides(x.shape);
  const auto term = [&](size_t k, int64_t i) { return (offsets[k] + i) * strides[k]; };
  for (int64_t source : sums_over(y.shape, term)) {
    for (int p = 0; p < parts(x.dtype); ++p)
      y.codes.push_back(x.codes[source * parts(x.dtype) + p]);
  }
  return y;
}

Array cast(const Array& x, DType dtype, bool saturate) {
  const DType from = real_part(x.dtype), to = real_part(dtype);
  const bool wraps = is_integer(from) && is_integer(to) && !saturate;
  Array y{dtype, x.shape, {}};
  for (Code code : x.codes) {
    const Value value = value_of(from, code);
    y.codes.push_back(wraps ? wrapped(to, value) : code_of(to, value, saturate));
    if (parts(dtype) > parts(x.dtype)) y.codes.push_back(0);
  }
  return y;
}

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
  if (holds(a, b)) return a;
  if (holds(b, a)) return b;
  if (std::min(a, b) == DType::float16 && std::max(a, b) == DType::bfloat16) return DType::float32;
  if (!is_integer(a) || !is_integer(b)) return std::nullopt;
  for (const DType wider : {DType::int16, DType::int32, DType::int64}) {
    if (holds(wider, a) && holds(wider, b)) return wider;
  }
  return std::nullopt;
}

Array reference(std::string_view op, std::span<const Array> inputs, const Attributes& attributes) {
  const Array& x = inputs[0];
  if (op == "Neg") return neg(x);
  if (op == "Abs") return abs(x);
  if (op == "Maximum") return combine(x, inputs[1], larger);
  if (op == "Minimum") return combine(x, inputs[1], smaller);
  if (op == "Add") return combine(x, inputs[1], sum);
  if (op == "ReduceMax") return reduce_max(x, attributes);
  if (op == "AbsMax") return absmax(x, attributes);
  if (op == "Slice") return slice(x, attributes.lists[0].value(), attributes.lists[1].value());
  if (op == "Cast") return cast(x, attributes.dtype, attributes.flags[0]);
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
