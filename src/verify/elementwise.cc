#include <algorithm>
#include <cmath>
#include <complex>
#include <functional>

#include "verify/rules.h"

namespace ndops::verify {
namespace {

using Complex = std::complex<Value>;

/// Integers wrap, and floats round as in Cast.
Code encoded(DType dtype, Value value) {
  return is_float(dtype) ? code_of(dtype, value) : wrapped(dtype, value);
}

/// The code of an exact result, given the `nearest` Value and a function with the sign of the
/// exact result less that. Rounding twice is harmless where a Value has over twice the dtype's
/// digits, so only float64 needs the function.
template <class Excess>
Code rounded_once(DType dtype, Value nearest, const Excess& excess) {
  const Value lost = dtype == DType::float64 && std::isfinite(nearest) ? excess() : 0;
  if (!std::islessgreater(lost, 0)) return code_of(dtype, nearest);
  // The exact result lies between two neighbours, and rounds as the one with an odd last digit
  // does.
  const Value neighbour = std::nextafter(nearest, lost * kInf);
  return code_of(dtype, std::fmod(nearest / (neighbour - nearest), 2) != 0 ? nearest : neighbour);
}

Code float_sum(DType dtype, Value x, Value y) {
  const Value sum = x + y;
  return rounded_once(dtype, sum,
                      [&] { return std::fabs(x) >= std::fabs(y) ? y - (sum - x) : x - (sum - y); });
}

Code add(DType dtype, Code a, Code b) {
  if (is_integer(dtype)) return (a + b) & code_mask(dtype);
  return float_sum(dtype, value_of(dtype, a), value_of(dtype, b));
}

Code subtract(DType dtype, Code a, Code b) {
  if (is_integer(dtype)) return (a - b) & code_mask(dtype);
  return float_sum(dtype, value_of(dtype, a), -value_of(dtype, b));
}

Code multiply(DType dtype, Code a, Code b) {
  if (is_integer(dtype)) return (a * b) & code_mask(dtype);
  const Value x = value_of(dtype, a), y = value_of(dtype, b), product = x * y;
  return rounded_once(dtype, product, [&] { return std::fma(x, y, -product); });
}

Code divide(DType dtype, Code a, Code b) {
  const Value x = value_of(dtype, a), y = value_of(dtype, b), quotient = x / y;
  return rounded_once(dtype, quotient, [&] { return std::fma(-quotient, y, x) / y; });
}

Code square_root(DType dtype, Code a) {
  const Value x = value_of(dtype, a), root = std::sqrt(x);
  return rounded_once(dtype, root, [&] { return std::fma(-root, root, x); });
}

Code invert(DType dtype, Code a) { return a ^ (dtype == DType::bool_ ? 1 : code_mask(dtype)); }

Value sign(Value x) { return std::isnan(x) ? x : Value((x > 0) - (x < 0)); }

Array each_code(Array x, Code (*rule)(DType, Code)) {
  for (Code& code : x.codes) code = rule(x.dtype, code);
  return x;
}

/// A complex element has two values.
Array each_value(Array x, Value (*rule)(Value)) {
  const DType part = real_part(x.dtype);
  for (Code& code : x.codes) code = encoded(part, rule(value_of(part, code)));
  return x;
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

/// The inputs, broadcast to one shape. All but the first `conditions` are promoted to one dtype.
std::vector<Array> aligned(std::span<const Array> inputs, size_t conditions = 0) {
  DType common = inputs.back().dtype;
  for (const Array& x : inputs.subspan(conditions)) common = promoted(common, x.dtype).value();
  List shape;
  for (const Array& x : inputs) {
    if (x.shape.size() > shape.size())
      shape.insert(shape.begin(), x.shape.size() - shape.size(), 1);
    std::transform(x.shape.rbegin(), x.shape.rend(), shape.rbegin(), shape.rbegin(),
                   [](int64_t own, int64_t other) { return own == 1 ? other : own; });
  }
  std::vector<Array> arrays;
  for (const Array& input : inputs) {
    const bool keeps_dtype = arrays.size() < conditions || input.dtype == common;
    Array& x = arrays.emplace_back(keeps_dtype ? input : cast(input, common, false));
    x.shape.insert(x.shape.begin(), shape.size() - x.shape.size(), 1);
    if (x.shape == shape) continue;
    const List strides = dense_strides(x.shape);
    x = take(x, shape, [&](size_t k, int64_t i) { return x.shape[k] == 1 ? 0 : i * strides[k]; });
  }
  return arrays;
}

Array each_pair(std::span<const Array> inputs, Code (*rule)(DType, Code, Code)) {
  std::vector<Array> x = aligned(inputs);
  Array& y = x[0];
  for (size_t i = 0; i < y.codes.size(); ++i) y.codes[i] = rule(y.dtype, y.codes[i], x[1].codes[i]);
  return std::move(y);
}

Array clip(std::span<const Array> inputs) {
  std::vector<Array> x = aligned(inputs);
  Array& y = x[0];
  for (size_t i = 0; i < y.codes.size(); ++i) {
    y.codes[i] = smaller(y.dtype, larger(y.dtype, y.codes[i], x[1].codes[i]), x[2].codes[i]);
  }
  return std::move(y);
}

Array where(std::span<const Array> inputs) {
  std::vector<Array> x = aligned(inputs, 1);
  Array& y = x[1];
  for (size_t i = 0; i < y.codes.size(); ++i) {
    if (x[0].codes[i / parts(y.dtype)] == 0) y.codes[i] = x[2].codes[i];
  }
  return std::move(y);
}

Complex element(const Array& x, size_t i) {
  if (!is_complex(x.dtype)) return value_of(x.dtype, x.codes[i]);
  const DType part = real_part(x.dtype);
  return {value_of(part, x.codes[2 * i]), value_of(part, x.codes[2 * i + 1])};
}

/// The truth of `rule` for each element of one input, or for each pair from two.
template <class Rule>
Array truth(std::span<const Array> inputs, const Rule& rule) {
  const std::vector<Array> x = aligned(inputs);
  Array y{DType::bool_, x[0].shape, std::vector<Code>(product(x[0].shape))};
  for (size_t i = 0; i < y.codes.size(); ++i) {
    if constexpr (std::is_invocable_v<Rule, Complex>) {
      y.codes[i] = rule(element(x[0], i));
    } else {
      y.codes[i] = rule(element(x[0], i), element(x[1], i));
    }
  }
  return y;
}

template <class Order>
Array ordered(std::span<const Array> inputs, Order order) {
  return truth(inputs, [&](Complex a, Complex b) { return order(a.real(), b.real()); });
}

bool is_true(Complex z) { return z != Complex(); }
bool is_nan(Complex z) { return std::isnan(z.real()) || std::isnan(z.imag()); }
bool is_inf(Complex z) { return std::isinf(z.real()) || std::isinf(z.imag()); }

}  // namespace

Array abs(const Array& x) {
  Array y{real_part(x.dtype), x.shape, std::vector<Code>(product(x.shape))};
  for (size_t i = 0; i < y.codes.size(); ++i) {
    const Complex z = element(x, i);
    y.codes[i] = encoded(y.dtype, is_complex(x.dtype) ? std::abs(z) : std::fabs(z.real()));
  }
  return y;
}

Code larger(DType dtype, Code a, Code b) {
  return is_below(value_of(dtype, a), value_of(dtype, b)) ? b : a;
}

Code smaller(DType dtype, Code a, Code b) {
  return is_below(-value_of(dtype, a), -value_of(dtype, b)) ? b : a;
}

std::optional<Array> elementwise(std::string_view op, std::span<const Array> inputs,
                                 const Attributes& attributes) {
  const Array& x = inputs[0];
  if (op == "Neg") return each_value(x, [](Value v) { return -v; });
  if (op == "Abs") return abs(x);
  if (op == "Add") return each_pair(inputs, add);
  if (op == "Sub") return each_pair(inputs, subtract);
  if (op == "Mul") return each_pair(inputs, multiply);
  if (op == "RealDiv") return each_pair(inputs, divide);
  if (op == "Sqrt") return each_code(x, square_root);
  if (op == "Sign") return each_value(x, sign);
  if (op == "Rint") return each_value(x, [](Value v) { return std::rint(v); });
  if (op == "Floor") return each_value(x, [](Value v) { return std::floor(v); });
  if (op == "Ceil") return each_value(x, [](Value v) { return std::ceil(v); });
  if (op == "Trunc") return each_value(x, [](Value v) { return std::trunc(v); });

  if (op == "Equal") return truth(inputs, std::equal_to());
  if (op == "NotEqual") return truth(inputs, std::not_equal_to());
  if (op == "Less") return ordered(inputs, std::less());
  if (op == "LessEqual") return ordered(inputs, std::less_equal());
  if (op == "Greater") return ordered(inputs, std::greater());
  if (op == "GreaterEqual") return ordered(inputs, std::greater_equal());
  if (op == "IsNan") return truth(inputs, is_nan);
  if (op == "IsInf") return truth(inputs, is_inf);
  if (op == "IsFinite") return truth(inputs, [](Complex z) { return !is_nan(z) && !is_inf(z); });
  if (op == "LogicalNot") return truth(inputs, [](Complex z) { return !is_true(z); });
  if (op == "LogicalAnd") {
    return truth(inputs, [](Complex a, Complex b) { return is_true(a) && is_true(b); });
  }
  if (op == "LogicalOr") {
    return truth(inputs, [](Complex a, Complex b) { return is_true(a) || is_true(b); });
  }
  if (op == "BitwiseAnd") return each_pair(inputs, [](DType, Code a, Code b) { return a & b; });
  if (op == "BitwiseOr") return each_pair(inputs, [](DType, Code a, Code b) { return a | b; });
  if (op == "Invert") return each_code(x, invert);
  if (op == "SelectV2") return where(inputs);

  if (op == "Maximum") return each_pair(inputs, larger);
  if (op == "Minimum") return each_pair(inputs, smaller);
  if (op == "ClipByValueV2") return clip(inputs);
  if (op == "Cast") return cast(x, attributes.dtype, attributes.flags[0]);
  return std::nullopt;
}

}  // namespace ndops::verify
