// Bad input gets an error that names the operator, the argument and its value, and changes nothing.

#include <cmath>

#include "support.h"

namespace ndops::test {
namespace {

using enum DType;
using Kind = Error::Kind;

#define EXPECT_REFUSED(call, kind, ...) \
  EXPECT_TRUE(refuses([&] { call; }, Kind::kind, {__VA_ARGS__}))

class Errors : public testing::Test {
 protected:
  float data_[10] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
  const View x_{data_, float32, {2, 5}};
};

TEST_F(Errors, DTypes) {
  EXPECT_REFUSED(neg(Tensor(bool_, {2})), dtype, "neg", "bool", "float32");
  EXPECT_REFUSED(neg(Tensor(float8_e8m0, {2})), dtype, "neg", "float8_e8m0");
  EXPECT_REFUSED(reduce_max(Tensor(complex64, {2})), dtype, "reduce_max", "complex64");
  EXPECT_REFUSED(maximum(x_, Tensor(int32, {5})), dtype, "maximum", "float32", "int32", "cast");
  EXPECT_REFUSED(add(Tensor(bool_, {2}), Tensor(bool_, {2})), dtype, "add", "bool", "int8");
  EXPECT_REFUSED(minimum(x_, Tensor(complex64, {5})), dtype, "minimum", "x2 has dtype complex64");
  EXPECT_REFUSED(cast(Tensor(complex64, {2}), float32), dtype, "cast", "complex64");
}

TEST_F(Errors, DTypesWithoutTheOperation) {
  const Tensor flags(bool_, {5}), integers(int32, {5}), scales(float8_e8m0, {5}), z(complex64, {5});
  EXPECT_REFUSED(subtract(flags, flags), dtype, "subtract", "bool");
  EXPECT_REFUSED(multiply(z, z), dtype, "multiply", "complex64");
  EXPECT_REFUSED(divide(integers, integers), dtype, "divide", "int32");
  EXPECT_REFUSED(sqrt(scales), dtype, "sqrt", "float8_e8m0");
  EXPECT_REFUSED(sign(flags), dtype, "sign", "bool");
  EXPECT_REFUSED(floor(z), dtype, "floor", "complex64");
  EXPECT_REFUSED(less(z, z), dtype, "less", "complex64");
  EXPECT_REFUSED(bitwise_and(x_, x_), dtype, "bitwise_and", "float32");
  EXPECT_REFUSED(argmax(z), dtype, "argmax", "complex64");
}

TEST_F(Errors, BadInputLeavesOutUntouched) {
  const Tensor y = reserve_zeros(float32, {2, 5}), indices = tensor_of(int64, {7, 7});
  const Tensor flags(bool_, {5}), integers(int32, {5});
  EXPECT_REFUSED(where(x_, x_, x_, y), dtype, "where", "condition", "float32", "bool");
  EXPECT_REFUSED(where(flags, x_, integers, y), dtype, "where", "float32", "int32", "cast");
  EXPECT_REFUSED(where(Tensor(bool_, {3}), x_, x_, y), value, "where", "(3,)", "(2, 5)");
  EXPECT_REFUSED(clip(x_, x_, View(data_, float32, {3}), y), value, "clip", "(3,)", "(2, 5)");
  EXPECT_REFUSED(clip(integers, Scalar(0.5), std::nullopt, y), value, "clip", "0.5", "int32");
  EXPECT_REFUSED(clip(integers, Scalar(INFINITY), std::nullopt, y), value, "clip", "inf");
  EXPECT_REFUSED(less(x_, x_, y), dtype, "less", "out", "float32", "bool");
  EXPECT_REFUSED(argmax(x_, 2, false, indices), axis, "argmax", "2", "(2, 5)");
  EXPECT_REFUSED(argmin(Tensor(int8, {2, 0}), 1, false, indices), value, "argmin", "(2, 0)");
  EXPECT_REFUSED(argmax(Tensor(int8, {2, 0})), value, "argmax", "(2, 0)");
  EXPECT_REFUSED(minmax(x_, {}, false, y, integers), dtype, "minmax", "int32");
  EXPECT_REFUSED(minmax(x_, {}, false, y, y), value, "minmax", "same out");
  EXPECT_REFUSED(strided_slice(x_, {0}, {2}, {0}, {0}, y), value, "strided_slice", "is 0");
  EXPECT_REFUSED(strided_slice(x_, {0, 0}, {2}, kAllAxes, kAllAxes, y), value, "strided_slice",
                 "end");
  EXPECT_REFUSED(strided_slice(x_, {0}, {2}, {2}, {1}, y), axis, "strided_slice", "(2, 5)");
  EXPECT_REFUSED(strided_slice(x_, {0, 0}, {2, 2}, {0, -2}, {1, 1}, y), value, "repeat");
  EXPECT_REFUSED(transpose(x_, {0}, y), value, "transpose", "(2, 5)");
  EXPECT_REFUSED(transpose(x_, {0, 0}, y), value, "transpose", "repeat");
  EXPECT_REFUSED(transpose(x_, {0, 2}, y), axis, "transpose", "(2, 5)");
  EXPECT_TRUE(holds(y, std::vector<Value>(10, 0)) && holds(indices, {7, 7}));
}

TEST_F(Errors, Axes) {
  EXPECT_REFUSED(reduce_max(x_, {3}), axis, "reduce_max", "3", "(2, 5)", "-2 to 1");
  EXPECT_REFUSED(reduce_max(x_, {-3}), axis, "-3");
  EXPECT_REFUSED(reduce_max(x_, {INT64_MIN}), axis, "reduce_max");
  EXPECT_REFUSED(reduce_max(x_, {1, -1}), value, "repeat");
  EXPECT_REFUSED(absmax(x_, {0, 0}), value, "absmax", "repeat");
  EXPECT_REFUSED(reduce_max(View(data_, float32, {}), {1}), axis, "-1 to 0");
}

TEST_F(Errors, Broadcasts) {
  EXPECT_REFUSED(maximum(x_, View(data_, float32, {2})), value, "maximum", "(2, 5)", "(2,)");
  EXPECT_REFUSED(maximum(x_, View(data_, float32, {0, 5})), value, "(0, 5)");
}

TEST_F(Errors, SliceBounds) {
  EXPECT_REFUSED(slice(x_, {0}, {1, 1}), value, "slice", "offsets");
  EXPECT_REFUSED(slice(x_, {0, 0}, {1}), value, "size");
  EXPECT_REFUSED(slice(x_, {0, -1}, {1, 1}), value, "offsets[1]", "-1");
  EXPECT_REFUSED(slice(x_, {3, 0}, {0, 1}), value, "offsets[0]", "3");
  EXPECT_REFUSED(slice(x_, {0, 3}, {1, 3}), value, "size[1]", "(2, 5)");
  EXPECT_REFUSED(slice(x_, {0, 0}, {1, -2}), value, "size[1]", "-2");
  EXPECT_REFUSED(slice(x_, {0, 1}, {1, INT64_MAX}), value, "size[1]");
  EXPECT_REFUSED(slice(x_, {0, INT64_MAX}, {1, 2}), value, "offsets[1]");
}

TEST_F(Errors, Blocks) {
  EXPECT_REFUSED(absmax(x_, Block{0, 2}), value, "absmax", "block", "(0, 2)");
  EXPECT_REFUSED(absmax(x_, Block{1, -1}), value, "block");
  EXPECT_REFUSED(absmax(View(data_, float32, {10}), Block{1, 2}), value, "(10,)");
  EXPECT_TRUE(holds(absmax(x_, Block{INT64_MAX, INT64_MAX}), {10}));
}

TEST_F(Errors, ABadOutIsLeftUntouched) {
  float y[10] = {};
  EXPECT_REFUSED(neg(x_, View(static_cast<void*>(y), int32, {2, 5})), dtype, "neg", "out", "int32",
                 "float32");
  EXPECT_REFUSED(neg(x_, View(y, float32, {10})), value, "out", "(10,)", "(2, 5)");
  EXPECT_REFUSED(neg(x_, View(+std::as_const(y), float32, {2, 5})), value, "read-only");
  EXPECT_REFUSED(neg(x_, View(y, float32, {2, 5}, {0, 1})), value, "overlaps itself");
  EXPECT_REFUSED(neg(x_, View(y, float32, {2, 5}, {4, 1})), value, "overlaps itself");
  EXPECT_REFUSED(copy(x_, View(y, float32, {2, 5}, {2, 1})), value, "overlaps itself");
  EXPECT_REFUSED(reduce_max(x_, {1}, true, true, View(y, float32, {2})), value, "(2, 1)");
  EXPECT_TRUE(holds(View(y, float32, {10}), std::vector<Value>(10, 0)));
}

TEST_F(Errors, OutIsRefusedExactlyWhenItOverlapsItself) {
  verify::Random random(next_seed());
  std::vector<int8_t> memory(2500);
  const int8_t one = 1;
  for (int i = 0; i < scaled(3000) && !has_seen_enough(); ++i) {
    const SmallLayout layout(random);
    const View x(&one, int8, layout.shape, List(layout.shape.size(), 0)),
        out(&memory[memory.size() / 2], int8, layout.shape, layout.strides);
    SCOPED_TRACE(to_string(out.shape) + " strides " + to_string(out.strides));
    if (layout.overlaps_itself) {
      EXPECT_REFUSED(neg(x, out), value, "overlaps itself");
    } else {
      std::ranges::fill(memory, 0);
      neg(x, out);
      EXPECT_TRUE(holds(out, std::vector<Value>(out.size(), -1)));
      EXPECT_EQ(std::ranges::count(memory, -1), out.size());
    }
  }
}

TEST_F(Errors, MalformedViews) {
  constexpr int64_t kHuge = int64_t{1} << 40;
  EXPECT_REFUSED(neg(View(data_, float32, {-1})), value, "-1");
  EXPECT_REFUSED(Tensor(float32, {kHuge, kHuge}), value, "1099511627776");
  EXPECT_REFUSED(Tensor(float32, List(kMaxRank + 1, 1)), value, "32");
  EXPECT_REFUSED(neg(View(data_, float32, {3}, {INT64_MAX})), value, "neg", "strides");
  EXPECT_REFUSED(neg(View(data_, float32, {2, 5}, {1})), value, "stride");
  EXPECT_REFUSED(neg(View(static_cast<void*>(nullptr), float32, {3})), value, "null");
  EXPECT_REFUSED(
      maximum(View(data_, float32, {kHuge, 1}, {0, 0}), View(data_, float32, {kHuge}, {0})), value,
      "1099511627776");
}

TEST_F(Errors, AFailedAllocation) {
  const View endless(data_, float32, {int64_t{1} << 50}, {0});
  EXPECT_REFUSED(neg(endless), memory, "bytes");
  EXPECT_TRUE(holds(reduce_max(endless), {1}));
}

TEST_F(Errors, Settings) {
  EXPECT_REFUSED(set_num_threads(-1), value, "-1");
  EXPECT_REFUSED(set_simd_target("MMX"), value, "MMX", simd_target());
}

TEST(Shapes, MaximumBroadcastsUnknownExtents) {
  EXPECT_EQ(maximum_shape({2, 1, 3}, {4, 1}), Dims({2, 4, 3}));
  EXPECT_EQ(maximum_shape({-1, -1, -1, -1, 0}, {1, 5, -1, 0, 1}), Dims({-1, 5, -1, 0, 0}));
  EXPECT_EQ(maximum_shape({1, 5, 0}, {-1, -1, -1}), Dims({-1, 5, 0}));
  EXPECT_EQ(maximum_shape({}, {3}), Dims({3}));
  EXPECT_EQ(maximum_shape({3}, {-2}), Dims({-2}));
  EXPECT_REFUSED(maximum_shape({0}, {3}), value, "(0,)", "(3,)");
  EXPECT_REFUSED(maximum_shape({2, -2}, {3}), value, "-2");
}

TEST(Shapes, ReduceMax) {
  EXPECT_EQ(reduce_max_shape({2, -1, 4}, Ints{0}), Dims({-1, 4}));
  EXPECT_EQ(reduce_max_shape({2, -1, 4}, Ints{-2}, true), Dims({2, 1, 4}));
  EXPECT_EQ(reduce_max_shape({2, 3}), Dims());
  EXPECT_EQ(reduce_max_shape({2, 3}, Ints(), true), Dims({2, 3}));
  EXPECT_EQ(reduce_max_shape({2, 3}, Ints(), true, false), Dims({1, 1}));
  EXPECT_EQ(reduce_max_shape({}, Ints{-1}, true), Dims());
  EXPECT_EQ(reduce_max_shape({-2}, Ints{5}), Dims({-2}));
  EXPECT_EQ(reduce_max_shape({2, 1, 4}, UnknownList{2}, true), Dims({-1, 1, -1}));
  EXPECT_EQ(reduce_max_shape({2, 1, 4}, UnknownList{2}), Dims({-1}));
  EXPECT_EQ(reduce_max_shape({2, 1, 4}, UnknownList{}), Dims({-2}));
  EXPECT_REFUSED(reduce_max_shape({2}, UnknownList{2}), axis, "axes");
}

TEST(Shapes, Slice) {
  EXPECT_EQ(slice_shape({5, -1, 4}, Ints{1, 1, 4}, {-1, -1, 0}), Dims({4, -1, 0}));
  EXPECT_EQ(slice_shape({5, 6}, std::nullopt, {-1, 2}), Dims({-1, 2}));
  EXPECT_EQ(slice_shape({-2}, Ints{0, 0}, {3, -1}), Dims({3, -1}));
  EXPECT_EQ(slice_shape({}, Ints(), {}), Dims());
  EXPECT_EQ(slice_shape({-2}, UnknownList{2}, UnknownList{}), Dims({-1, -1}));
  EXPECT_EQ(slice_shape({-2}, UnknownList{}, UnknownList{}), Dims({-2}));
  EXPECT_REFUSED(slice_shape({5}, Ints{3}, {3}), value, "size[0]");
}

}  // namespace
}  // namespace ndops::test
