// What the families offer that no operator of the catalogue uses yet: numbers as attributes.

#include "ndops/manifest_tools.h"
#include "ops/family.h"
#include "support.h"

namespace ndops {
namespace {

using enum Param::Kind;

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

}  // namespace

namespace test {
namespace {

using enum DType;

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

}  // namespace
}  // namespace test
}  // namespace ndops
