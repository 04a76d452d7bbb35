// Corner cases with their answers written out, among them faults that other libraries have shipped.

#include <cfenv>
#include <cmath>

#include "support.h"

namespace ndops::test {
namespace {

using enum DType;
using Values = std::vector<Value>;

constexpr DType kIeee[] = {float8_e5m2, float16, bfloat16, float32, float64};

Values repeated(const Values& pattern, int times) {
  Values values;
  for (int i = 0; i < times; ++i) values.insert(values.end(), pattern.begin(), pattern.end());
  return values;
}

TEST(Corners, NanWinsFromAnyPlaceAndEitherSign) {
  on_each_target([] {
    for (DType dtype : kIeee) {
      EXPECT_TRUE(holds(reduce_max(tensor_of(dtype, {kNan, kNan, kNan, 42})), {kNan}));
      const Tensor nans = neg(tensor_of(dtype, repeated({kNan, -kNan}, 67)));
      const Tensor inf = tensor_of(dtype, {kInf});
      EXPECT_TRUE(holds(maximum(nans, inf), Values(134, kNan)));
      EXPECT_TRUE(holds(maximum(inf, nans), Values(134, kNan)));
    }
  });
}

TEST(Corners, NanSurvivesEverySplitBetweenThreads) {
  constexpr int64_t kCount = 300'007;
  std::vector<float> x(kCount, 1);
  const int before = get_num_threads();
  for (int threads : kThreadCounts) {
    set_num_threads(threads);
    for (int64_t step = 0; step <= 56; ++step) {
      float& element = x[(kCount - 1) * step / 56];
      element = -NAN;
      EXPECT_TRUE(holds(reduce_max(View(x.data(), float32, {kCount})), {kNan})) << step;
      element = 1;
    }
  }
  set_num_threads(before);
}

TEST(Corners, ReductionsStartBelowEveryValue) {
  on_each_target([] {
    for (DType dtype : kIeee) {
      for (int n : {2, 1000})
        EXPECT_TRUE(holds(reduce_max(tensor_of(dtype, Values(n, -kInf))), {-kInf}));
    }
    EXPECT_TRUE(holds(reduce_max(tensor_of(int64, Values(9, INT64_MIN))), {INT64_MIN}));
  });
}

TEST(Corners, NoElementsGiveTheIdentity) {
  const std::pair<DType, Value> lowest[] = {
      {float32, -kInf}, {hifloat8, -kInf},       {float8_e4m3fn, -448}, {float4_e2m1, -6},
      {int8, -128},     {float8_e8m0, 0x1p-127}, {uint16, 0},           {bool_, 0}};
  for (const auto& [dtype, value] : lowest) {
    EXPECT_TRUE(holds(reduce_max(Tensor(dtype, {3, 0}), {1}), Values(3, value)));
  }
  EXPECT_TRUE(holds(absmax(Tensor(float16, {0})), {0}));
  EXPECT_TRUE(holds(absmax(Tensor(complex64, {0, 2}), {0}), {0, 0}));
}

TEST(Corners, Zeros) {
  on_each_target([] {
    for (DType dtype : {float4_e2m1, float8_e4m3fn, float16, float32, float64}) {
      const Tensor a = tensor_of(dtype, {-0.0, 0, -0.0}), b = tensor_of(dtype, {0, -0.0, -0.0});
      EXPECT_TRUE(holds(maximum(a, b), {0, 0, -0.0}));
      EXPECT_TRUE(holds(reduce_max(a), {0}));
      EXPECT_TRUE(holds(neg(a), {0, -0.0, 0}));
      EXPECT_TRUE(holds(abs(a), {0, 0, 0}));
    }
    EXPECT_TRUE(holds(neg(tensor_of(hifloat8, {0, kNan})), {0, kNan}));
    EXPECT_TRUE(holds(abs(tensor_of(hifloat8, {0, kNan})), {0, kNan}));
  });
}

TEST(Corners, ValuesAreComparedExactly) {
  on_each_target([] {
    EXPECT_TRUE(holds(reduce_max(tensor_of(float16, {-2, -1, -3})), {-1}));
    EXPECT_TRUE(holds(reduce_max(tensor_of(hifloat8, {0.125, 1, 0x1p-8})), {1}));
    EXPECT_TRUE(holds(reduce_max(tensor_of(uint64, {UINT64_MAX - 2, UINT64_MAX - 1, 1})),
                      {UINT64_MAX - 1}));
    EXPECT_TRUE(holds(maximum(tensor_of(int64, {INT64_MAX - 1}), Scalar(INT64_MAX - 2, int64)),
                      {INT64_MAX - 1}));
  });
}

TEST(Corners, TheLowestIntegerWrapsExceptInAbsmax) {
  const Tensor x = tensor_of(int8, {-128, 127});
  EXPECT_TRUE(holds(neg(x), {-128, -127}));
  EXPECT_TRUE(holds(abs(x), {-128, 127}));
  EXPECT_TRUE(holds(absmax(x), {128}));
}

TEST(Corners, ComplexAbsIsHypotInBodyAndTail) {
  const auto expect = [](DType dtype, const Values& number, Value modulus) {
    EXPECT_TRUE(holds(abs(tensor_of(dtype, repeated(number, 75))), Values(75, modulus)));
  };
  on_each_target([&] {
    expect(complex64, {1e20, 1e10}, 1e20F);
    expect(complex64, {0x3p-149, -0x4p-149}, 0x5p-149);
    expect(complex64, {0x1.8p127, 0x1.8p127}, kInf);
    expect(complex32, {3 * 8192, 4 * 8192}, 5 * 8192);
    expect(complex32, {0x3p-24, 0x4p-24}, 0x5p-24);
    expect(complex32, {60000, 60000}, kInf);
    expect(complex128, {0x3p1020, 0x4p1020}, 0x5p1020);
    expect(complex128, {0x3p-1074, 0x4p-1074}, 0x5p-1074);
    expect(complex128, {0x1.8p1023, 0x1.8p1023}, kInf);
    for (DType dtype : {complex32, complex64, complex128}) {
      expect(dtype, {kNan, -kInf}, kInf);
      expect(dtype, {kInf, kNan}, kInf);
      expect(dtype, {1, kNan}, kNan);
      expect(dtype, {-0.0, -0.0}, 0);
    }
  });
}

TEST(Corners, AColumnReductionOfReversedRows) {
  const float x[] = {1, 9, 5, 2, 3, 4};
  EXPECT_TRUE(holds(reduce_max(View(x + 4, float32, {3, 2}, {-2, 1}), {0}), {5, 9}));
  EXPECT_TRUE(holds(reduce_max(View(x + 5, float32, {3, 2}, {-2, -1}), {0}), {9, 5}));
}

TEST(Corners, ASmallViewThatSpansMoreThan4GiB) {
  constexpr int64_t kStride = (int64_t{1} << 32) + 24;
  const Tensor memory = reserve_zeros(int8, {kStride + 64});
  const View x(memory.data, int8, {2, 3}, {kStride, 1});
  const View y(static_cast<int8_t*>(memory.data) + 8, int8, {3, 2}, {1, kStride});
  const int8_t values[] = {1, -7, 3, 4, 5, -6};
  on_each_target([&] {
    copy(View(values, int8, {2, 3}), x);
    EXPECT_TRUE(holds(neg(x), {-1, 7, -3, -4, -5, 6}));
    EXPECT_TRUE(holds(reduce_max(x, {0}), {4, 5, 3}));
    EXPECT_TRUE(holds(absmax(x, {1}), {7, 6}));
    EXPECT_TRUE(holds(slice(x, {1, 1}, {1, 2}), {5, -6}));
    EXPECT_TRUE(holds(cast(x, float32), {1, -7, 3, 4, 5, -6}));
    abs(View(values, int8, {3, 2}), y);
    EXPECT_TRUE(holds(y, {1, 7, 3, 4, 5, 6}));
  });
}

TEST(Corners, OutOverlapsAsIfTheInputWereCopied) {
  int32_t x[] = {1, 2, 3, 4, 5};
  neg(View(x, int32, {4}), View(x + 1, int32, {4}));
  EXPECT_TRUE(holds(View(x, int32, {5}), {1, -1, -2, -3, -4}));
  // The second input is an element of `out`.
  maximum(View(x + 1, int32, {4}), View(x + 2, int32, {}), View(x + 1, int32, {4}));
  EXPECT_TRUE(holds(View(x, int32, {5}), {1, -1, -2, -2, -2}));
  copy(View(x, int32, {2, 2}), View(x, int32, {2, 2}, {1, 2}));
  EXPECT_TRUE(holds(View(x, int32, {4}), {1, -2, -1, -2}));
}

TEST(Corners, NaturalStridesFollowTheInputsMemoryOrder) {
  const auto strides_for = [](std::string_view op, const View& x,
                              const Attributes& attributes = {}) {
    const View* tensors[] = {&x};
    Args args = args_of(attributes);
    args.tensors = tensors;
    return Call(op_named(op), args).natural_strides();
  };
  float data[48];
  const View x(data + 2, float32, {2, 3, 4}, {-2, 16, 4});
  EXPECT_EQ(strides_for("Neg", x), Dims({1, 8, 2}));
  EXPECT_EQ(strides_for("ReduceMax", x, {.lists = {List{1}}}), Dims({1, 2}));
  EXPECT_EQ(strides_for("Slice", x, {.lists = {List{0, 0, 1}, List{2, 2, 3}}}), Dims({1, 6, 2}));
  EXPECT_EQ(strides_for("Abs", View(data, float32, {2, 3}, {0, 1})), Dims({3, 1}));
}

TEST(Corners, ScalarsTakeTheDTypeIfTheyFit) {
  EXPECT_TRUE(holds(Scalar(0.3, float8_e4m3fn), {0.3125}));
  EXPECT_TRUE(holds(Scalar(int64_t{-5}, float4_e2m1), {-4}));
  EXPECT_TRUE(holds(Scalar(2.0, complex64), {2, 0}));
  EXPECT_TRUE(holds(Scalar(UINT64_MAX, uint64), {UINT64_MAX}));
  EXPECT_TRUE(holds(Scalar(-128.0, int8), {-128}));
  for (const Number number : {Number(128.0), Number(0.5), Number(NAN), Number(UINT64_MAX)}) {
    EXPECT_TRUE(
        refuses([&] { Scalar(number, int8); }, Error::Kind::value, {"int8", "-128 to 127"}));
  }
}

TEST(Corners, ANumberIsNeverClampedOrTurnedToOrFromNan) {
  const std::pair<DType, double> misfits[] = {{float8_e4m3fn, -1000},
                                              {float8_e4m3fn, 465},
                                              {float4_e2m1, NAN},
                                              {float4_e2m1, -7},
                                              {float4_e1m2, 1.875},
                                              {float8_e8m0, -1},
                                              {float8_e8m0, 0},
                                              {float8_e8m0, 1e300},
                                              {uint8, -1},
                                              {bool_, 2}};
  for (const auto& [dtype, number] : misfits) {
    const Tensor x = tensor_of(dtype, {1});
    const Number value = number;
    const auto refused = [name = name(dtype)](const std::function<void()>& action) {
      return refuses(action, Error::Kind::value, {"does not fit", name});
    };
    EXPECT_TRUE(refused([&] { Scalar(value, x.dtype); }));
    EXPECT_TRUE(refused([&] { maximum(x, Scalar(value)); }));
    EXPECT_TRUE(refused(
        [&] { fuse([&](const Expr& a) { return minimum(Expr::constant(value), a); })(x); }));
  }
  EXPECT_TRUE(holds(Scalar(464.0, float8_e4m3fn), {448}));
  EXPECT_TRUE(holds(Scalar(-6.9, float4_e2m1), {-6}));
  EXPECT_TRUE(holds(Scalar(1e6, float16), {kInf}));
}

TEST(Corners, TheLosingInfinityIsNoBoundInEveryDType) {
  for (const DType dtype : all_dtypes()) {
    if (is_complex(dtype)) continue;
    Array ends = {
        dtype, {2}, {verify::code_of(dtype, -kInf, true), verify::code_of(dtype, kInf, true)}};
    if (dtype == bool_) ends.codes[0] = 0;
    const Tensor x = tensor_of(ends);
    EXPECT_EQ(read(maximum(x, Scalar(-INFINITY, dtype))).codes, ends.codes) << name(dtype);
    EXPECT_EQ(read(minimum(Scalar(INFINITY), x)).codes, ends.codes) << name(dtype);
  }
  const Tensor x = tensor_of(float8_e4m3fn, {1});
  const Scalar inf(INFINITY, x.dtype);
  EXPECT_TRUE(refuses([&] { maximum(x, inf); }, Error::Kind::value, {"maximum", "inf"}));
  EXPECT_TRUE(refuses([&] { add(x, inf); }, Error::Kind::value, {"add", "inf"}));
  EXPECT_TRUE(refuses([&] { neg(inf); }, Error::Kind::value, {"neg", "number"}));
  EXPECT_TRUE(refuses([&] { copy(inf, Device::cpu()); }, Error::Kind::value, {"infinity"}));
}

/// Flushes subnormals and rounds upwards while it lives.
class OddFloatMode {
 public:
  OddFloatMode() {
    std::fegetenv(&saved_);
    std::fesetround(FE_UPWARD);
    std::fenv_t mode;
    std::fegetenv(&mode);
#ifdef __x86_64__
    mode.__mxcsr |= 0x8040;
#else
    mode.__fpcr |= 1 << 24;
#endif
    std::fesetenv(&mode);
  }
  ~OddFloatMode() { std::fesetenv(&saved_); }

  static bool is_on() {
    volatile float tiny = 0x1p-140F, one = 1;
    return tiny * one == 0 && one + 0x1p-30F > 1;
  }

 private:
  std::fenv_t saved_;
};

TEST(Corners, TheCallersFloatModeChangesNothingAndIsKept) {
  const Tensor tiny = tensor_of(float32, repeated({0x1p-133, -0x1p-132}, 50));
  const Tensor half = tensor_of(float32, {0.5}), zero = tensor_of(float32, {0});
  const Tensor third = tensor_of(float64, {1.0 / 3}),
               z = tensor_of(complex64, {0x3p-149, 0x4p-149});
  on_each_target([&] {
    std::vector<Tensor> y;
    {
      const OddFloatMode mode;
      y = {reduce_max(tiny),
           absmax(cast(tiny, bfloat16)),
           absmax(cast(tiny, float64)),
           cast(third, float16),
           abs(z),
           multiply(tiny, half),
           round(half),
           greater(tiny, zero)};
      EXPECT_TRUE(OddFloatMode::is_on());
    }
    EXPECT_TRUE(holds(y[0], {0x1p-133}));
    EXPECT_TRUE(holds(y[1], {0x1p-132}));
    EXPECT_TRUE(holds(y[2], {0x1p-132}));
    EXPECT_TRUE(holds(y[3], {0x1.554p-2}));
    EXPECT_TRUE(holds(y[4], {0x5p-149}));
    EXPECT_TRUE(holds(y[5], repeated({0x1p-134, -0x1p-133}, 50)));
    EXPECT_TRUE(holds(y[6], {0}));
    EXPECT_TRUE(holds(y[7], repeated({1, 0}, 50)));
  });
}

}  // namespace
}  // namespace ndops::test
