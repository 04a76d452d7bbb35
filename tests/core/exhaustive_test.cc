// Every code, pair of codes, rounding boundary, short length, position and signature in place,
// against the reference.

#include <cmath>

#include "support.h"

namespace ndops::test {
namespace {

using verify::code_of;
using verify::value_of;

testing::AssertionResult passes(std::string_view op, std::initializer_list<Array> inputs,
                                const Attributes& attributes = {}) {
  return test::passes(verify::dense_case(op_named(op), inputs, attributes));
}

TEST(Exhaustive, UnaryOperatorsOnEveryCode) {
  for (DType dtype : dtypes_up_to(16)) {
    const Array x = every_code(dtype);
    for (const std::string_view op : operators_on(1, dtype)) EXPECT_TRUE(passes(op, {x}));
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

    for (const std::string_view op : operators_on(2, dtype)) {
      EXPECT_TRUE(passes(op, {a, b}));
      EXPECT_TRUE(passes(op, {row, {dtype, {n, 1}, row.codes}}));
    }
    for (const char* op : {"ReduceMax", "ReduceMin", "MinMax", "AbsMax", "ArgMaxV2", "ArgMin"}) {
      EXPECT_TRUE(passes(op, {pairs}, {.lists = {List{1}}}));
      EXPECT_TRUE(passes(op, {stacked}, {.lists = {List{0}}}));
    }
  }
}

TEST(Exhaustive, EveryTripleOfFloat4) {
  for (DType dtype : dtypes_up_to(4)) {
    const Array row = every_code(dtype), column{dtype, {16, 1}, row.codes};
    EXPECT_TRUE(passes("ClipByValueV2", {row, column, {dtype, {16, 1, 1}, row.codes}}));
    EXPECT_TRUE(passes("SelectV2", {{DType::bool_, {2, 1, 1}, {0, 1}}, row, column}));
  }
}

/// Repeats a dense case's input of rank 1, and its result, until the input just exceeds 64 KiB.
Case lengthened(Case c, size_t input) {
  const auto repeat = [](auto& items, size_t count) {
    const size_t period = items.size();
    items.resize(count);
    for (size_t i = period; i < count; ++i) items[i] = items[i - period];
  };
  constexpr int64_t kBytes = (64 << 10) + 37;
  verify::Operand& x = c.inputs[input];
  Array& y = c.expected[0];
  x.shape = y.shape = {kBytes * 8 / bits(x.dtype)};
  repeat(c.buffers[x.buffer], kBytes);
  repeat(y.codes, y.shape[0]);
  return c;
}

// With one large input of so few codes, a call may look its results up in a table.
TEST(Exhaustive, EveryCodeInALargeInput) {
  verify::Random random(next_seed());
  for (DType dtype : dtypes_up_to(8)) {
    const Array x = every_code(dtype);
    for (const std::string_view op : operators_on(1, dtype)) {
      EXPECT_TRUE(test::passes(lengthened(verify::dense_case(op_named(op), {&x, 1}), 0)));
    }
    for (const std::string_view op : operators_on(2, dtype)) {
      const Array scalar{dtype, {}, {random.pick(x.codes)}};
      Array inputs[] = {scalar, scalar};
      const size_t large = random.between(0, 1);
      inputs[large] = x;
      EXPECT_TRUE(test::passes(lengthened(verify::dense_case(op_named(op), inputs), large)));
    }
  }
}

TEST(Exhaustive, Every16BitCodePairedWithItsNeighbours) {
  for (DType dtype : {DType::float16, DType::bfloat16, DType::int16, DType::uint16}) {
    const Array a = every_code(dtype);
    for (Code change : {0x0001, 0x8000, 0xFFFF}) {
      Array b = a;
      for (Code& code : b.codes) code = (code + change) & 0xFFFF;
      for (const std::string_view op : operators_on(2, dtype)) EXPECT_TRUE(passes(op, {a, b}));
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
      EXPECT_TRUE(passes("ReduceMax", {needle_values(random, dtype, {n}, n, Sought::largest)}));
      if (n > 0) {
        EXPECT_TRUE(passes("ArgMin", {needle_values(random, dtype, {n}, n, Sought::smallest)}));
      }
      EXPECT_TRUE(passes("Sub", {a, b}));
      EXPECT_TRUE(passes("Less", {a, b}));
      EXPECT_TRUE(passes("SelectV2", {edge_values(random, DType::bool_, {n}), a, b}));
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
      for (const char* op : {"ReduceMax", "AbsMax", "MinMax", "ArgMaxV2"}) {
        EXPECT_TRUE(passes(op, {x}, {.lists = {List{1}}}));
      }
      x.shape[0] = n;
      x.codes.resize(n * n);
      for (const char* op : {"ReduceMax", "MinMax", "ArgMaxV2"}) {
        EXPECT_TRUE(passes(op, {x}, {.lists = {List{0}}}));
      }
    }
  }
}

// Long rows and deep columns are first shortened to the elements that either result needs.
TEST(Exhaustive, BothExtremaOfLongRowsAndDeepColumns) {
  verify::Random random(next_seed());
  for (DType dtype : all_dtypes().first(static_cast<int>(DType::complex32))) {
    for (const List& axes : {List{1}, List{2}, List{0, 2}}) {
      const List shape = {2, random.between(16, 23), 6400 / bits(dtype) + random.between(0, 70)};
      Array x{dtype, shape, std::vector<Code>(verify::product(shape), code_of(dtype, 1))};
      for (Code code : edge_values(random, dtype, {40}).codes) {
        x.codes[random.between(0, std::ssize(x.codes) - 1)] = code;
      }
      x.codes.front() = verify::lowest_code(dtype);
      x.codes.back() = verify::highest_code(dtype);
      EXPECT_TRUE(passes("MinMax", {x}, {.lists = {axes}}));
    }
  }
}

/// A call whose `out` is one of its inputs, a matrix, or that input moved on by one element. The
/// rows may have gaps between them, and the other inputs may be broadcast.
Case over_an_input(verify::Random& random, const verify::Signature& signature) {
  const Operator& op = *signature.op;
  const int64_t rows = random.pick({1, 9, 37}), columns = random.pick({5, 67, 131});
  const int64_t pitch = columns + random.between(0, 1);
  const size_t target = random.between(op.num_conditions, op.num_inputs - 1);
  const List shapes[] = {{rows, columns}, {columns}, {rows, 1}, {}};
  Case c{.op = &op};
  for (size_t i = 0; i < op.num_inputs; ++i) {
    const List shape = i == target ? List{rows * pitch + 1} : random.pick(shapes);
    const Array x = edge_values(random, dtype_of_input(signature, i), shape);
    c.inputs.push_back({x.dtype, shape, verify::dense_strides(shape), 0, 0, i});
    scatter(x, c.inputs[i],
            c.buffers.emplace_back(verify::product(shape) * bits(x.dtype) / 8 + 1).data());
  }
  c.inputs[target].shape = {rows, columns};
  c.inputs[target].strides = {pitch, 1};
  if (random.one_in(8)) c.inputs.back() = c.inputs[target];
  c.outs = {c.inputs[target]};
  c.outs[0].dtype = signature.output;
  c.outs[0].offset = random.one_in(4);
  expect_reference(c);
  return c;
}

// A kernel whose vectors overlap would apply its step twice to some elements.
TEST(Exhaustive, EveryElementwiseSignatureInPlace) {
  verify::Random random(next_seed());
  for (const verify::Signature& signature : verify::all_signatures()) {
    const Operator& op = *signature.op;
    if (op.family != Operator::Family::elementwise || op.has(Param::Kind::dtype)) continue;
    if (bits(signature.output) > bits(signature.input)) continue;
    for (int i = 0; i < scaled(8) && !has_seen_enough(); ++i) {
      EXPECT_TRUE(test::passes(over_an_input(random, signature)));
    }
  }
}

}  // namespace
}  // namespace ndops::test
