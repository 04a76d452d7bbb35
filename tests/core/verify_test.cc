// The checker must be able to fail, and the generator must reach the layouts that it promises.

#include <bit>
#include <cmath>
#include <set>

#include "support.h"

namespace ndops::test {
namespace {

using enum DType;

Case case_of(std::string_view op, const Array& x) {
  return verify::dense_case(op_named(op), {&x, 1});
}

bool reports(const Case& c, std::string_view words) {
  return check(c).find(words) != std::string::npos;
}

TEST(Verify, FindsAWrongElementSignOrShape) {
  Case c = case_of("Neg", array_of(float16, {1, 0, kNan}));
  EXPECT_EQ(check(c), "");
  c.expected[0] = array_of(float16, {-1, 0, kNan});
  EXPECT_TRUE(reports(c, "y[1] is 0x8000"));
  c.expected[0] = array_of(float16, {-1, -0.0, kInf});
  EXPECT_TRUE(reports(c, "y[2]"));
  EXPECT_FALSE(passes(c));
  c.expected[0].shape = {1, 3};
  EXPECT_TRUE(reports(c, "(1, 3)"));
}

TEST(Verify, FindsAWrongSecondResult) {
  Case c = case_of("MinMax", array_of(int8, {1, 2}));
  EXPECT_EQ(check(c), "");
  c.expected[1] = c.expected[0];
  EXPECT_TRUE(reports(c, "is 0x2"));
}

// Rounded to a long double first, about one of these in 4,000 would be wrong.
TEST(Verify, TheReferenceRoundsFloat64Once) {
  verify::Random random(next_seed());
  Array x[2];
  for (Array& operand : x) {
    operand = {float64, {scaled(40'000)}, std::vector<Code>(scaled(40'000))};
    for (Code& code : operand.codes) code = (Code{1000} << 52) + (random.bits() >> 7);
  }
  const std::pair<const char*, double (*)(double, double)> rules[] = {
      {"Sub", [](double a, double b) { return a - b; }},
      {"Mul", [](double a, double b) { return a * b; }},
      {"RealDiv", [](double a, double b) { return a / b; }},
      {"Sqrt", [](double a, double) { return std::sqrt(a); }}};
  for (const auto& [op, rule] : rules) {
    const std::vector<Code> codes = reference(op, x, {})[0].codes;
    for (size_t i = 0; i < codes.size(); ++i) {
      const double y =
          rule(std::bit_cast<double>(x[0].codes[i]), std::bit_cast<double>(x[1].codes[i]));
      ASSERT_EQ(codes[i], std::bit_cast<Code>(y)) << op << " " << i;
    }
  }
}

TEST(Verify, AllowsComplexAbsOneUlpAndNoMore) {
  Case c = case_of("Abs", array_of(complex64, {3, 4}));
  ++c.expected[0].codes[0];
  EXPECT_EQ(check(c), "");
  ++c.expected[0].codes[0];
  EXPECT_TRUE(reports(c, "y[0]"));
}

TEST(Verify, FindsAWriteOutsideTheResult) {
  Case c = case_of("Neg", array_of(int8, {1, 2}));
  c.outs = {{int8, {2}, {1}, 0, 0, 1}};
  c.buffers.push_back({1, 2});
  // With both buffers in one place, writing `out` changes the input.
  const Tensor shared(uint8, {2});
  const auto result = passes(c, kOneThread, [&](int64_t) { return Tensor(shared); });
  EXPECT_NE(std::string(result.message()).find("stray write"), std::string::npos);
}

TEST(Verify, TheGeneratorReachesEveryKindOfView) {
  std::set<std::string> seen;
  for (uint64_t seed = 0; seed < 600; ++seed) {
    const DType dtype = seed % 2 == 0 ? float32 : float4_e2m1;
    const Case c = verify::random_case({&op_named("Neg"), dtype, dtype}, seed, {.max_bytes = 1024});
    const verify::Operand& x = c.inputs[0];
    if (x.shape.empty()) seen.insert("scalar");
    if (c.expected[0].codes.empty()) seen.insert("empty");
    if (x.shape.size() > 8) seen.insert("high rank");
    if (dtype == float32 && x.start % 4 != 0) seen.insert("unaligned");
    if (dtype == float4_e2m1 && x.offset % 2 != 0) seen.insert("odd nibble");
    if (!c.outs.empty() && c.outs[0].buffer == x.buffer)
      seen.insert(c.outs[0].start == x.start ? "same" : "overlap");
    if (x.shape.size() != 2 || x.shape[0] < 2 || x.shape[1] < 2) continue;
    if (x.strides[1] < 0) seen.insert("reversed");
    if (x.strides[0] == 0 || x.strides[1] == 0) seen.insert("repeated");
    if (x.strides[0] == 1 && x.strides[1] > 1) seen.insert("transposed");
    if (x.strides[0] > x.strides[1] && x.strides[1] > 1) seen.insert("stepped");
  }
  EXPECT_EQ(seen.size(), 11) << testing::PrintToString(seen);
}

}  // namespace
}  // namespace ndops::test
