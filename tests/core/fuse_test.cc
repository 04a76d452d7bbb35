// Fused functions: their passes, limits, plain numbers and errors.

#include <numeric>

#include "support.h"

namespace ndops::test {
namespace {

/// The plans that `action` runs.
int passes_of(const std::function<void()>& action) {
  static int count;
  count = 0;
  const Override counting(cpu::overrides.on_route, [](cpu::Route) { ++count; });
  action();
  return count;
}

TEST(Fuse, APassEndsOnlyAtAReductionOrALimit) {
  const Tensor x = tensor_of(DType::bfloat16, std::vector<Value>(40, 1));
  const auto chain = [&](int length, auto step) {
    return passes_of([&] {
      fuse([&](const Expr& a) {
        Expr y = slice(a, {0}, {2});
        for (int i = 1; i <= length; ++i) y = step(y, a, i);
        return y;
      })(x);
    });
  };
  const auto another_input = [](const Expr& y, const Expr& a, int i) {
    return maximum(slice(a, {i}, {2}), y);
  };
  EXPECT_EQ(chain(15, another_input), 1);
  EXPECT_EQ(chain(16, another_input), 2);
  const auto two_steps = [](const Expr& y, const Expr&, int i) {
    return cast(y, i % 2 == 0 ? DType::bfloat16 : DType::float16);
  };
  EXPECT_EQ(chain(63, two_steps), 1);
  EXPECT_EQ(chain(64, two_steps), 2);
  EXPECT_EQ(chain(1000, [](const Expr& y, const Expr&, int) { return neg(y); }), 1);
  EXPECT_EQ(chain(40, [](const Expr& y, const Expr&, int) { return add(y, Expr::constant(1.0)); }),
            1);
  EXPECT_EQ(chain(3, [](const Expr& y, const Expr&, int) { return reduce_max(y); }), 3);
}

// Storing `pair` for the last step must not give `left`, which fitted without that, a 17th input.
TEST(Fuse, AValueThatIsStoredLate) {
  const Fused f = fuse([](const Expr& x) {
    const auto part = [&](int i) { return slice(x, {i}, {8}); };
    const Expr pair = maximum(part(0), part(1));
    Expr left = pair, right = part(16);
    for (int i = 0; i < 16; ++i) left = maximum(left, neg(part(i)));
    for (int i = 17; i < 32; ++i) right = maximum(right, part(i));
    return maximum(left, maximum(pair, right));
  });
  std::vector<Value> x(40);
  std::iota(x.begin(), x.end(), 0);
  EXPECT_TRUE(holds(f(tensor_of(DType::float32, x)), {31, 32, 33, 34, 35, 36, 37, 38}));
}

TEST(Fuse, ATupleSharesItsReductionsAndMayOverwriteItsInput) {
  const auto f = fuse([](const Expr& x) {
    const Expr peak = absmax(x);
    return std::tuple(neg(x), add(x, peak), peak);
  });
  const Tensor x = tensor_of(DType::float16, {1, -4});
  EXPECT_EQ(passes_of([&] { f(x); }), 3);
  const auto [negated, shifted, peak] = f(x);
  EXPECT_TRUE(holds(negated, {-1, 4}) && holds(shifted, {5, 0}) && holds(peak, {4}));

  const View* inputs[] = {&x};
  const Args args{inputs};
  const Call call(f.op(), args);
  const View *in_place[] = {&x, &negated, &peak}, *twice[] = {&shifted, &shifted, &peak};
  EXPECT_TRUE(refuses([&] { call.run_all(twice); }, Error::Kind::value, {"same out"}));
  EXPECT_TRUE(refuses([&] { call.run(); }, Error::Kind::value, {"3 results"}));
  call.run_all(in_place);
  EXPECT_TRUE(holds(x, {-1, 4}) && holds(negated, {5, 0}));
}

TEST(Fuse, ANumberTakesTheDTypeThatItMeets) {
  const Fused f = fuse([](const Expr& w, const Expr& eps) {
    return maximum(cast(w, DType::float32), abs(neg(eps)));
  });
  EXPECT_TRUE(holds(f(tensor_of(DType::float16, {0}), Scalar(1e-12)), {1e-12F}));
  EXPECT_TRUE(refuses([&] { f(tensor_of(DType::float16, {0}), Scalar(INT64_MIN)); },
                      Error::Kind::value, {"neg", "does not fit int64"}));
}

#if !defined(NDOPS_SANITIZED)
TEST(Fuse, ADeepFunctionNeedsNoDeepStack) {
  on_stack_of(64 << 10, [] {
    const Fused f = fuse([](const Expr& a) {
      Expr y = a;
      for (int i = 0; i < 511; ++i) y = maximum(neg(y), a);
      return absmax(y, Block{7, 7});
    });
    Tensor x = reserve_zeros(DType::float4_e2m1, {300, 300});
    x.strides = {1, 300};
    EXPECT_TRUE(holds(reduce_max(f(x)), {0}));
  });
}
#endif

TEST(Fuse, OneFunctionServesAnyShapeAndDType) {
  const Fused f =
      fuse([](const Expr& a, const Expr& b) { return reduce_max(maximum(neg(a), abs(b))); });
  EXPECT_TRUE(holds(f(tensor_of(DType::int8, {-9, 2}), tensor_of(DType::int8, {-3})), {9}));
  EXPECT_TRUE(
      holds(f(tensor_of(DType::hifloat8, {1}), tensor_of(DType::hifloat8, {2, -16, 3})), {16}));
}

TEST(Fuse, AConstantTakesTheOtherOperandsDType) {
  const Fused relu = fuse([](const Expr& x) { return maximum(x, Expr::constant(int64_t{0})); });
  EXPECT_TRUE(holds(relu(tensor_of(DType::float4_e2m1, {-1, 3, -0.0})), {0, 3, 0}));
  EXPECT_TRUE(holds(relu(tensor_of(DType::int64, {-1, 3})), {0, 3}));
}

TEST(Fuse, ComplexInputs) {
  const Tensor z = tensor_of(DType::complex64, {3, 4, -5, 12, 0, 1});
  EXPECT_TRUE(holds(fuse([](const Expr& x) { return neg(slice(x, {1}, {1})); })(z), {5, -12}));
  EXPECT_TRUE(holds(fuse([](const Expr& x) { return reduce_max(neg(abs(neg(x)))); })(z), {-1}));
  EXPECT_TRUE(holds(fuse([](const Expr& x) { return absmax(neg(x)); })(z), {13}));
}

// Unless a shared value is computed once, this takes 2^100 steps.
TEST(Fuse, ALongChainOfSharedValues) {
  const Fused f = fuse([](Expr x) {
    for (int i = 0; i < 100; ++i) x = neg(maximum(x, neg(x)));
    return x;
  });
  EXPECT_TRUE(holds(f(tensor_of(DType::float16, {1, -2})), {-1, -2}));
}

TEST(Fuse, MoreInputsThanOnePassTakes) {
  constexpr int kInputs = 50;
  const Fused f = fuse([](const Expr& x) {
    Expr y = slice(x, {0}, {2});
    for (int i = 1; i < kInputs; ++i) y = maximum(y, slice(x, {2 * i}, {2}));
    return y;
  });
  for (int winner = 0; winner < 2 * kInputs; winner += 2) {
    std::vector<Value> x(size_t{2} * kInputs, 1);
    x[winner] = 7;
    EXPECT_TRUE(holds(f(tensor_of(DType::int16, x)), {7, 1})) << winner;
  }
}

TEST(Fuse, AStepsErrorIsTheFunctionsError) {
  const Fused f =
      fuse([](const Expr& a, const Expr& b) { return reduce_max(maximum(neg(a), b), {1}); });
  const Tensor x(DType::float32, {3}), flags(DType::bool_, {3, 3});
  EXPECT_TRUE(refuses([&] { f(x, x); }, Error::Kind::axis, {"reduce_max", "(3,)"}));
  EXPECT_TRUE(refuses([&] { f(flags, flags); }, Error::Kind::dtype, {"neg", "bool"}));
  EXPECT_TRUE(refuses([&] { f(x); }, Error::Kind::value, {"1", "2"}));
}

}  // namespace
}  // namespace ndops::test
