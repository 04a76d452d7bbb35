// Every code, pair of codes, rounding boundary, short length and position, against the reference.

#include <cmath>
#include <numeric>

#include "support.h"

namespace ndops::test {
namespace {

using verify::code_of;
using verify::value_of;

std::vector<DType> dtypes_up_to(int width) {
  std::vector<DType> dtypes(all_dtypes().begin(), all_dtypes().end());
  std::erase_if(dtypes, [&](DType dtype) { return bits(dtype) > width; });
  return dtypes;
}

Array every_code(DType dtype) {
  const int64_t n = dtype == DType::bool_ ? 2 : int64_t{1} << bits(dtype);
  Array x{dtype, {n}, std::vector<Code>(n)};
  std::iota(x.codes.begin(), x.codes.end(), 0);
  return x;
}

testing::AssertionResult passes(std::string_view op, std::initializer_list<Array> inputs,
                                const Attributes& attributes = {}) {
  return test::passes(verify::dense_case(op_named(op), inputs, attributes));
}

TEST(Exhaustive, SignsOfEveryCode) {
  for (DType dtype : dtypes_up_to(16)) {
    const Array x = every_code(dtype);
    if (takes("Neg", dtype)) {
      EXPECT_TRUE(passes("Neg", {x}));
    }
    EXPECT_TRUE(passes("Abs", {x}));
    EXPECT_TRUE(passes("AbsMax", {x}, {.lists = {List{}}}));
  }
}

TEST(Exhaustive, EveryPairOfCodes) {
  for (DType dtype : dtypes_up_to(8)) {
    const Array row = every_code(dtype);
    const int64_t n = row.shape[0];
    Array a{dtype, {n * n}, {}}, b = a, pairs{dtype, {n * n, 2}, {}};
    for (Code first : row.codes) {
      for (Code second : row.codes) {
        a.codes.push_back(first);
        b.codes.push_back(second);
        pairs.codes.insert(pairs.codes.end(), {first, second});
      }
    }
    Array stacked{dtype, {2, n * n}, a.codes};
    stacked.codes.insert(stacked.codes.end(), b.codes.begin(), b.codes.end());

    for (const std::string_view op : binary_operators(dtype)) {
      EXPECT_TRUE(passes(op, {a, b}));
      EXPECT_TRUE(passes(op, {row, {dtype, {n, 1}, row.codes}}));
    }
    for (const char* op : {"ReduceMax", "AbsMax"}) {
      EXPECT_TRUE(passes(op, {pairs}, {.lists = {List{1}}}));
      EXPECT_TRUE(passes(op, {stacked}, {.lists = {List{0}}}));
    }
  }
}

TEST(Exhaustive, Every16BitCodeAgainstItsNeighbours) {
  for (DType dtype : {DType::float16, DType::bfloat16, DType::int16, DType::uint16}) {
    const Array a = every_code(dtype);
    for (Code change : {0x0001, 0x8000, 0xFFFF}) {
      Array b = a;
      for (Code& code : b.codes) code = (code + change) & 0xFFFF;
      for (const std::string_view op : binary_operators(dtype)) EXPECT_TRUE(passes(op, {a, b}));
    }
  }
}

TEST(Exhaustive, CastsOfEveryCode) {
  for (DType from : dtypes_up_to(16)) {
    const Array x = every_code(from);
    for (DType to : all_dtypes()) {
      for (const bool saturate : {false, true}) {
        EXPECT_TRUE(passes("Cast", {x}, {.flags = {saturate}, .dtype = to}));
      }
    }
  }
}

// Rounding twice goes wrong only one step from a midpoint.
TEST(Exhaustive, CastsBesideEveryMidpoint) {
  for (DType to : dtypes_up_to(16)) {
    if (!is_float(to)) continue;
    std::vector<Value> values;
    for (Code code : every_code(to).codes) {
      if (std::isfinite(value_of(to, code))) values.push_back(value_of(to, code));
    }
    std::ranges::sort(values);
    for (DType from : {DType::float32, DType::float64, DType::int32, DType::int64, DType::uint64}) {
      std::vector<Code> midpoints;
      for (size_t i = 1; i < values.size(); ++i) {
        const Code code = code_of(from, (values[i - 1] + values[i]) / 2);
        if (midpoints.empty() || code != midpoints.back()) midpoints.push_back(code);
      }
      Array x{from, {3 * std::ssize(midpoints)}, {}};
      for (Code code : midpoints) {
        for (int step : {-1, 0, 1}) x.codes.push_back((code + step) & verify::code_mask(from));
      }
      EXPECT_TRUE(passes("Cast", {x}, {.dtype = to}));
    }
  }
}

/// Each width and kind of order.
constexpr DType kKinds[] = {DType::float4_e2m1, DType::hifloat8, DType::float8_e5m2,
                            DType::uint8,       DType::float16,  DType::int32,
                            DType::float32,     DType::float64};

TEST(Exhaustive, EveryShortLength) {
  verify::Random random(next_seed());
  for (DType dtype : kKinds) {
    for (int64_t n = 0; n <= 4 * 512 / bits(dtype) + 1 && !has_seen_enough(); ++n) {
      const Array a = edge_values(random, dtype, {n}), b = edge_values(random, dtype, {n});
      EXPECT_TRUE(passes("Neg", {a}));
      EXPECT_TRUE(passes("Maximum", {a, b}));
      EXPECT_TRUE(passes("ReduceMax", {needle_values(random, dtype, {n}, n, false)}));
      EXPECT_TRUE(passes("Cast", {a}, {.dtype = DType::bfloat16}));
    }
  }
}

// A square with a diagonal has one winner at each position of a row, and of a column.
TEST(Exhaustive, AWinnerAtEveryPosition) {
  for (DType dtype : kKinds) {
    for (int64_t n = 1; n <= 2 * 512 / bits(dtype) + 3 && !has_seen_enough();
         n += n < 70 ? 1 : 21) {
      const Code winner = code_of(dtype, is_float(dtype) && n % 2 == 1 ? kNan : 3);
      const int64_t rows = std::max(n, 600 / n);
      Array x{dtype, {rows, n}, std::vector<Code>(rows * n, code_of(dtype, -2))};
      for (int64_t i = 0; i < rows; ++i) x.codes[i * n + i % n] = winner;
      EXPECT_TRUE(passes("ReduceMax", {x}, {.lists = {List{1}}}));
      EXPECT_TRUE(passes("AbsMax", {x}, {.lists = {List{1}}}));
      x.shape[0] = n;
      x.codes.resize(n * n);
      EXPECT_TRUE(passes("ReduceMax", {x}, {.lists = {List{0}}}));
    }
  }
}

}  // namespace
}  // namespace ndops::test
