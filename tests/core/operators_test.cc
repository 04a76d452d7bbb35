// The named C++ functions of arithmetic, comparison, order and movement, with their answers written
// out. These also hold the reference to the rules, since it must agree with the same kernels.

#include <cmath>

#include "support.h"

namespace ndops::test {
namespace {

using enum DType;
using Values = std::vector<Value>;

Tensor matrix(DType dtype, int64_t rows, const Values& values) {
  Array x = array_of(dtype, values);
  x.shape = {rows, x.shape[0] / rows};
  return tensor_of(x);
}

/// Whether the three overloads of a function all give `expected`: on views, with `out`, and fused.
template <class... Inputs>
testing::AssertionResult overloads_give(
    const Values& expected, Tensor (*direct)(const Inputs&...),
    void (*into)(const Inputs&..., const View&),
    Expr (*traced)(const std::conditional_t<true, Expr, Inputs>&...), const Inputs&... inputs) {
  const Tensor y = direct(inputs...), out = reserve_zeros(y.dtype, y.shape);
  into(inputs..., out);
  for (const Tensor& result : {y, out, fuse(traced)(inputs...)}) {
    if (auto same = holds(result, expected); !same) return same;
  }
  return testing::AssertionSuccess();
}

#define EXPECT_UNARY(f, x, ...) EXPECT_TRUE(overloads_give<View>(__VA_ARGS__, f, f, f, x))
#define EXPECT_BINARY(f, a, b, ...) \
  EXPECT_TRUE((overloads_give<View, View>(__VA_ARGS__, f, f, f, a, b)))

TEST(Operators, Arithmetic) {
  const Tensor a = tensor_of(float16, {1, -0.0, 6, kInf}), b = tensor_of(float16, {0, 0, -4, kInf});
  EXPECT_BINARY(subtract, a, b, {1, -0.0, 10, kNan});
  EXPECT_BINARY(multiply, a, b, {0, -0.0, -24, kInf});
  EXPECT_BINARY(divide, a, b, {kInf, kNan, -1.5, kNan});
  EXPECT_UNARY(ndops::sqrt, tensor_of(float32, {2.25, -0.0, -1}), {1.5, -0.0, kNan});
  EXPECT_UNARY(sign, tensor_of(bfloat16, {-3, -0.0, kInf, kNan}), {-1, 0, 1, kNan});
  const Tensor n = tensor_of(int8, {-128, 100});
  EXPECT_BINARY(subtract, n, tensor_of(int8, {1}), {127, 99});
  EXPECT_BINARY(multiply, n, tensor_of(int8, {3}), {-128, 44});
  // float4 has neither inf nor NaN.
  EXPECT_BINARY(divide, tensor_of(float4_e2m1, {-1, 0}), tensor_of(float4_e2m1, {0}), {-6, 6});
}

TEST(Operators, Rounding) {
  const Tensor x = tensor_of(float32, {-0.5, 0.5, 1.5, 2.5, -2.75, 8388607.5});
  EXPECT_UNARY(ndops::round, x, {-0.0, 0, 2, 2, -3, 8388608});
  EXPECT_UNARY(ndops::floor, x, {-1, 0, 1, 2, -3, 8388607});
  EXPECT_UNARY(ndops::ceil, x, {-0.0, 1, 2, 3, -2, 8388608});
  EXPECT_UNARY(ndops::trunc, x, {-0.0, 0, 1, 2, -2, 8388607});
  EXPECT_UNARY(ndops::round, tensor_of(complex64, {2.5, -3.5}), {2, -4});
  EXPECT_UNARY(ndops::ceil, tensor_of(float4_e1m2, {1.25}), {1.75});
  EXPECT_UNARY(ndops::floor, tensor_of(int64, {INT64_MAX}), {INT64_MAX});
}

TEST(Operators, Comparisons) {
  const Tensor a = tensor_of(float8_e4m3fn, {1, 2, -0.0, kNan});
  const Tensor b = tensor_of(float8_e4m3fn, {2, 1, 0, kNan});
  EXPECT_BINARY(equal, a, b, {0, 0, 1, 0});
  EXPECT_BINARY(not_equal, a, b, {1, 1, 0, 1});
  EXPECT_BINARY(less, a, b, {1, 0, 0, 0});
  EXPECT_BINARY(less_equal, a, b, {1, 0, 1, 0});
  EXPECT_BINARY(greater, a, b, {0, 1, 0, 0});
  EXPECT_BINARY(greater_equal, a, b, {0, 1, 1, 0});
  const Tensor z = tensor_of(complex64, {1, 2, kInf, kNan, 0, -kInf});
  EXPECT_BINARY(equal, z, z, {1, 0, 1});
  EXPECT_UNARY(ndops::isnan, z, {0, 1, 0});
  EXPECT_UNARY(ndops::isinf, z, {0, 1, 1});
  EXPECT_UNARY(ndops::isfinite, z, {1, 0, 0});
}

TEST(Operators, LogicAndBits) {
  const Tensor a = tensor_of(float32, {kNan, -0.0, 0x1p-149, 0}),
               b = tensor_of(float32, {1, 0, 0, 2});
  EXPECT_BINARY(logical_and, a, b, {1, 0, 0, 0});
  EXPECT_BINARY(logical_or, a, b, {1, 0, 1, 1});
  EXPECT_UNARY(logical_not, a, {0, 1, 0, 1});
  const Tensor m = tensor_of(int16, {12, -1}), n = tensor_of(int16, {10}),
               flags = tensor_of(bool_, {1, 0});
  EXPECT_BINARY(bitwise_and, m, n, {8, 10});
  EXPECT_BINARY(bitwise_or, m, n, {14, -1});
  EXPECT_UNARY(bitwise_invert, m, {-13, 0});
  EXPECT_UNARY(bitwise_invert, flags, {0, 1});
  EXPECT_TRUE((overloads_give<View, View, View>({12, 10}, where, where, where, flags, m, n)));
}

TEST(Operators, ClipTakesEitherBoundOrNone) {
  for (const DType dtype : {int8, float4_e2m1, float8_e4m3fn, hifloat8, float32}) {
    const Tensor x = tensor_of(dtype, {-4, 0, 4}), out(dtype, {3});
    const Scalar low(-1.0), high(2.0);
    EXPECT_TRUE(holds(clip(x, low, high), {-1, 0, 2}));
    EXPECT_TRUE(holds(clip(x, high, low), {-1, -1, -1}));
    EXPECT_TRUE(holds(clip(x, low), {-1, 0, 4}));
    EXPECT_TRUE(holds(clip(x, std::nullopt), {-4, 0, 4}));
    EXPECT_TRUE(holds(clip(x, Scalar(-INFINITY), Scalar(INFINITY)), {-4, 0, 4}));
    clip(x, std::nullopt, high, out);
    EXPECT_TRUE(holds(out, {-4, 0, 2}));
    const auto [above, below, all] = fuse([](const Expr& a) {
      return std::tuple(clip(a, -1), clip(a, std::nullopt, 2), clip(a, std::nullopt));
    })(x);
    EXPECT_TRUE(holds(above, {-1, 0, 4}) && holds(below, {-4, 0, 2}) && holds(all, {-4, 0, 4}));
  }
  const Tensor x = tensor_of(float16, {kNan, -0.0, 1});
  EXPECT_TRUE(holds(clip(x, Scalar(0.0)), {kNan, 0, 1}));
  EXPECT_TRUE(holds(clip(x, std::nullopt, Scalar(NAN)), Values(3, kNan)));
}

TEST(Operators, ThreeInputsBroadcastAndPromote) {
  const Tensor x = tensor_of(int8, {-9, 0, 9}), high = matrix(uint8, 2, {5, 200});
  const Fused fused = fuse([](const Expr& a, const Expr& b) { return clip(a, -3, b); });
  for (const Tensor& y : {clip(x, Scalar(int64_t{-3}), high), fused(x, high)}) {
    EXPECT_EQ(y.dtype, int16);
    EXPECT_TRUE(holds(y, {-3, 0, 5, -3, 0, 9}));
  }
  // The number takes the dtype of the other choice, not that of the condition.
  EXPECT_TRUE(holds(where(matrix(bool_, 2, {1, 0}), Scalar(-7.0), x), {-7, -7, -7, -9, 0, 9}));
}

TEST(Operators, Minima) {
  const Tensor x = matrix(float16, 2, {0, -0.0, 3, 1, kNan, -2}), low(float16, {2}),
               high(float16, {2});
  EXPECT_TRUE(holds(reduce_min(x, {0}), {0, kNan, -2}));
  reduce_min(x, {1}, false, true, low);
  EXPECT_TRUE(holds(low, {-0.0, kNan}));
  minmax(x, {1}, false, high, low);
  EXPECT_TRUE(holds(high, {-0.0, kNan}) && holds(low, {3, kNan}));

  const auto [least, most] = minmax(Tensor(float8_e4m3fn, {0}));
  EXPECT_TRUE(holds(least, {448}) && holds(most, {-448}));
  const Fused range = fuse([](const Expr& a) {
    const auto [smallest, largest] = minmax(a);
    return largest - smallest + reduce_min(a);
  });
  EXPECT_TRUE(holds(range(tensor_of(int8, {-128, -5, -20})), {-5}));
}

TEST(Operators, ASearchFindsTheFirstWinner) {
  const Tensor x = matrix(float32, 3, {-0.0, 0, -1, 5, 5, -1, kInf, kNan, kNan}),
               out(int64, {3, 1});
  EXPECT_TRUE(holds(argmax(x, 1), {0, 0, 1}));
  EXPECT_TRUE(holds(argmin(x, 0), {0, 2, 2}));
  argmin(x, -1, true, out);
  EXPECT_TRUE(holds(out, {2, 2, 1}));
  argmax(x, -1, true, out);
  EXPECT_TRUE(holds(out, {0, 0, 1}));
  EXPECT_TRUE(holds(argmax(x), {7}));
  EXPECT_TRUE(holds(argmax(View(x.data, float32, {3, 3}, {1, 3})), {5}));
  EXPECT_TRUE(holds(argmax(Tensor(int8, {0, 2}), 1), {}));
  const Fused f = fuse([](const Expr& a) { return argmax(-a) * 10 + argmin(a, 0); });
  EXPECT_TRUE(holds(f(tensor_of(int8, {3, -128, -2})), {21}));
}

TEST(Operators, ASearchOfAllElementsCountsThoseThatABroadcastRepeats) {
  for (const int64_t rows : {3, 3000}) {
    std::vector<Value> values(rows, 0);
    values[rows - 2] = 5;
    const Tensor x = tensor_of(float32, values);
    EXPECT_TRUE(holds(argmax(View(x.data, float32, {rows, 4}, {1, 0})), {Value(4 * (rows - 2))}));
    EXPECT_TRUE(holds(argmax(View(x.data, float32, {4, rows}, {0, 1})), {Value(rows - 2)}));
  }
}

TEST(Operators, AMissingBoundLeavesAPlainIntegerExact) {
  const Fused f = fuse([](const Expr& a, const Expr& number) { return a + clip(number, 0); });
  constexpr int64_t kOdd = (int64_t{1} << 53) + 1;
  EXPECT_TRUE(holds(f(tensor_of(int64, {0}), Scalar(kOdd)), {kOdd}));
}

TEST(Operators, StridedSliceAndTranspose) {
  const Tensor x = matrix(int16, 2, {1, 2, 3, 4, 5, 6}), out(int16, {3, 2});
  EXPECT_TRUE(holds(strided_slice(x, {-1}, {99}), {4, 5, 6}));
  EXPECT_TRUE(holds(strided_slice(x, {99}, {INT64_MIN}, {-1}, {-2}), {3, 1, 6, 4}));
  transpose(x, kAllAxes, out);
  EXPECT_TRUE(holds(out, {1, 4, 2, 5, 3, 6}));
  strided_slice(out, {-1}, {-4}, kAllAxes, {-1}, out);
  EXPECT_TRUE(holds(out, {3, 6, 2, 5, 1, 4}));
  EXPECT_TRUE(holds(transpose(x, {0, -1}), {1, 2, 3, 4, 5, 6}));
  const Fused f = fuse([](const Expr& a, const Expr& row) {
    return strided_slice(transpose(a + row), {1}, {-4}, {0}, {-1});
  });
  EXPECT_TRUE(holds(f(x, tensor_of(int16, {10, 20, 30})), {22, 25, 11, 14}));
}

TEST(Operators, CppOperatorsAndNumbersOnExpr) {
  const Tensor x = tensor_of(float16, {1, 2, 4}), n = tensor_of(uint64, {6});
  const auto on = [](const View& input, const std::function<Expr(Expr)>& f) {
    return fuse(f)(input);
  };
  const Tensor y = on(x, [](const Expr& a) { return (3 - a) * 0.5F + 8U / -a; });
  EXPECT_EQ(y.dtype, float16);
  EXPECT_TRUE(holds(y, {-7, -3.5, -2.5}));
  EXPECT_TRUE(holds(on(x, [](const Expr& a) { return (a < 2) | (a > 2); }), {1, 0, 1}));
  EXPECT_TRUE(holds(on(x, [](const Expr& a) { return (a <= 2) & (a >= 2); }), {0, 1, 0}));
  EXPECT_TRUE(holds(on(x, [](const Expr& a) { return ~(1 == a) & (a != 4); }), {0, 1, 0}));
  EXPECT_TRUE(holds(on(x, [](const Expr& a) { return where(a > 1, a, -0.25); }), {-0.25, 2, 4}));
  EXPECT_TRUE(holds(on(n, [](const Expr& a) { return UINT64_MAX - (a & 3); }), {UINT64_MAX - 2}));
}

// With a fused multiply-add, the product's last bit would survive.
TEST(Operators, EachFusedStepRounds) {
  const Fused f = fuse([](const Expr& a, const Expr& b) { return a * a - b; });
  on_each_target([&] {
    for (const auto& [dtype, ulp] : {std::pair<DType, Value>{bfloat16, 0x1p-7},
                                     {float16, 0x1p-10},
                                     {float32, 0x1p-23},
                                     {float64, 0x1p-52}}) {
      const Tensor a = tensor_of(dtype, Values(99, 1 + ulp)), b = tensor_of(dtype, {1 + 2 * ulp});
      EXPECT_TRUE(holds(f(a, b), Values(99, 0)));
    }
  });
}

}  // namespace
}  // namespace ndops::test
