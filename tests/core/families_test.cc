// What the families offer that no operator of the catalogue uses yet: three inputs, two results,
// numbers as attributes, reducing to a minimum, and selections that step or permute.

#include "ndops/manifest_tools.h"
#include "ops/family.h"
#include "ops/shape_rules.h"
#include "support.h"

namespace ndops {
namespace {

using enum Param::Kind;

constexpr auto kClampParams = signature({{"x", tensor}, {"low", tensor}, {"high", tensor}});

constexpr struct Clamp final : Elementwise {
  constexpr Clamp() : Elementwise({"Clamp", "clamp", "", "", kClampParams}) {}
  std::optional<DType> result_dtype(DType x, DType) const override { return x; }
  Value emit(Builder& program, const Operands& x) const override {
    return program.extremum(Extremum::minimum, program.extremum(Extremum::maximum, x[0], x[1]),
                            x[2]);
  }
  std::optional<Extremum> extremum_at(size_t operand) const override {
    return operand == 1 ? Extremum::maximum : Extremum::minimum;
  }
} kClamp;

constexpr auto kDoubleParams =
    signature({{"x", tensor}, {"times", integer, false, 1}, {"sign", real, false, 1}});

constexpr struct Double final : Elementwise {
  constexpr Double() : Elementwise({"Double", "double", "", "", kDoubleParams}) {}
  std::optional<DType> result_dtype(DType x, DType) const override { return x; }
  Value emit(Builder& program, const Operands& x) const override {
    Value y = x.args.reals[0] < 0 ? program.neg(x[0]) : x[0];
    for (int64_t i = 0; i < x.args.integers[0]; ++i) y = program.arithmetic(Opcode::add, y, y);
    return y;
  }
} kDouble;

constexpr auto kRangeParams = signature({{"x", tensor}, {"axes", indices}});
constexpr Output kRangeOutputs[] = {{"low"}, {"high"}};

constexpr struct Range final : Reduction {
  constexpr Range() : Reduction({"Range", "range", "", "", kRangeParams, kRangeOutputs}) {}
  std::optional<DType> result_dtype(DType x, DType) const override { return x; }
  Grouping grouping(const Args& args, Ints x) const override {
    return {axis_set("range", x, args.lists[0], true)};
  }
  void emit(Builder& program, const Operands& x) const override {
    program.reduce(x.result == 0 ? Extremum::minimum : Extremum::maximum, x[0]);
  }
} kRange;

/// Rotates a matrix by a quarter turn.
constexpr struct Rotate final : Selection {
  constexpr Rotate() : Selection({"Rotate", "rotate", "", "", kUnary}) {}
  void select_shape(const Args&, const Dims& x, Dims& shape) const override {
    shape = {x[1], x[0]};
  }
  AxisSource source(const Args&, const Dims& x, int axis) const override {
    return axis == 0 ? AxisSource{1, x[1] - 1, -1} : AxisSource{0, 0, 1};
  }
} kRotate;

}  // namespace

namespace test {
namespace {

using enum DType;

TEST(Families, ThreeInputsBroadcastAndPromote) {
  const Tensor x = tensor_of(int8, {-9, 0, 9});
  Tensor high = tensor_of(uint8, {5, 200});
  high.shape = {2, 1};
  high.strides = {1, 1};
  const Fused fused = fuse([](const Expr& a, const Expr& b) {
    return trace(kClamp, {}, a, Expr::constant(int64_t{-3}), b);
  });
  for (const Tensor& y : {evaluate(kClamp, {}, x, Scalar(int64_t{-3}), high), fused(x, high)}) {
    EXPECT_EQ(y.dtype, int16);
    EXPECT_TRUE(holds(y, {-3, 0, 5, -3, 0, 9}));
  }
  EXPECT_TRUE(holds(evaluate(kClamp, {}, x, Scalar(-INFINITY), Scalar(INFINITY)), {-9, 0, 9}));
}

TEST(Families, NumbersAsAttributesReachStepsAndManifests) {
  const Tensor x = tensor_of(float16, {1, -3});
  const Args args = {.integers = {3}, .reals = {-0.5}};
  EXPECT_TRUE(holds(evaluate(kDouble, Args(args), x), {-8, 24}));
  EXPECT_TRUE(holds(fuse([&](const Expr& a) { return trace(kDouble, args, a); })(x), {-8, 24}));

  manifest::File file = manifest::manifest_of(kDouble);
  for (manifest::Entry entry : std::vector(file.entries)) {
    entry.bin_filename = "eight_times";
    entry.attrs[0].value = "3";
    entry.attrs[1].value = "-0.5";
    file.entries.push_back(entry);
  }
  const ManifestScope scope(Manifests({file}));
  const View* inputs[] = {&x};
  Args call = args;
  call.tensors = inputs;
  EXPECT_EQ(Call(kDouble, call).kernel(), "eight_times");
  call.integers[0] = 2;
  EXPECT_EQ(Call(kDouble, call).kernel(), "Double_float16");
}

TEST(Families, TwoResultsAndAMinimum) {
  verify::Random random(next_seed());
  for (int i = 0; i < scaled(600) && !has_seen_enough(); ++i) {
    const auto dtype = static_cast<DType>(i % static_cast<int>(complex32));
    const List shape = {random.between(1, 40), random.between(1, 300)}, axes = {i % 2};
    const Array x = needle_values(random, dtype, shape, shape[i % 2], true);
    const Attributes attributes = {.lists = {axes}, .flags = {false, true}};
    // The minimum is what is left after the reference's Minimum of each slice in turn.
    std::optional<Array> low;
    for (int64_t at = 0; at < shape[i % 2]; ++at) {
      List offsets = {0, 0}, size = {-1, -1};
      offsets[i % 2] = at;
      size[i % 2] = 1;
      const Array part = verify::reference("Slice", {&x, 1}, {.lists = {offsets, size}});
      low = low ? verify::reference("Minimum", std::array{*low, part}, {}) : part;
    }
    const Tensor input = tensor_of(x);
    const View* inputs[] = {&input};
    Args args = args_of(attributes);
    args.tensors = inputs;
    const auto fused = fuse([&](const Expr& a) {
      return std::pair(Expr::apply(kRange, {&a, 1}, args, 0),
                       Expr::apply(kRange, {&a, 1}, args, 1));
    });
    for (const Operator* op : {static_cast<const Operator*>(&kRange), &fused.op()}) {
      const std::vector<Tensor> results = Call(*op, args).run_all();
      EXPECT_TRUE(holds(results[0], values_of(*low))) << to_string(shape);
      EXPECT_TRUE(
          holds(results[1], values_of(verify::reference("ReduceMax", {&x, 1}, attributes))));
    }
  }
}

TEST(Families, ASelectionMayReverseAndPermute) {
  Tensor x = tensor_of(int16, {1, 2, 3, 4, 5, 6});
  x.shape = {2, 3};
  x.strides = {3, 1};
  EXPECT_TRUE(holds(evaluate(kRotate, {}, x), {3, 6, 2, 5, 1, 4}));
  const Fused f = fuse([](const Expr& a, const Expr& row) {
    return slice(trace(kRotate, {}, add(a, row)), {1, 0}, {2, 2});
  });
  EXPECT_TRUE(holds(f(x, tensor_of(int16, {10, 20, 30})), {22, 25, 11, 14}));
}

TEST(Families, PythonsSlices) {
  const Tensor x = tensor_of(int8, {0, 1, 2, 3, 4});
  EXPECT_TRUE(holds(sliced(x, {-4}, {99}, {0}, {2}), {1, 3}));
  EXPECT_TRUE(holds(sliced(x, {99}, {INT64_MIN}, {-1}, {-2}), {4, 2, 0}));
  EXPECT_TRUE(holds(sliced(x, {3}, {0}, {0}, {INT64_MIN}), {3}));
  EXPECT_TRUE(holds(sliced(x, {1}, {3}, {0}, {-1}), {}));
  EXPECT_TRUE(refuses([&] { sliced(x, {0}, {1}, {0}, {0}); }, Error::Kind::value, {"step is 0"}));
}

}  // namespace
}  // namespace test
}  // namespace ndops
