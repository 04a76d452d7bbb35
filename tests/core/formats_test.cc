// Published values of the number formats and casts. They hold the reference to account too.

#include <bit>
#include <cmath>
#include <fstream>

#include "support.h"

namespace ndops::test {
namespace {

using enum DType;

void expect_meaning(DType dtype, Code code, Value value) {
  const Tensor x = tensor_of({dtype, {1}, {code}});
  EXPECT_TRUE(holds(x, {value})) << "the reference, code " << code;
  EXPECT_TRUE(holds(cast(x, float64), {value})) << name(dtype) << " code " << code;
}

void expect_cast(DType from, Value value, DType to, Code code, bool saturate = false) {
  const Array x = array_of(from, {value});
  SCOPED_TRACE(testing::Message() << name(from) << " " << value << " to " << name(to));
  EXPECT_EQ(reference("Cast", std::span(&x, 1), {.flags = {saturate}, .dtype = to})[0].codes[0],
            code);
  EXPECT_EQ(read(cast(tensor_of(x), to, saturate)).codes[0], code);
}

using Meanings = std::initializer_list<std::pair<Code, Value>>;

void expect_meanings(DType dtype, Meanings meanings) {
  for (const auto& [code, value] : meanings) expect_meaning(dtype, code, value);
}

void expect_rounding(DType to, Meanings results, bool saturate = false) {
  for (const auto& [code, value] : results) {
    for (DType from : {float32, float64}) expect_cast(from, value, to, code, saturate);
  }
}

TEST(Formats, CheckValues) {
  expect_meanings(float16,
                  {{0x3C00, 1}, {0x7BFF, 65504}, {1, 0x1p-24}, {0x7C00, kInf}, {0xFC01, kNan}});
  expect_meanings(bfloat16, {{0x3F80, 1}, {0xC020, -2.5}, {0x7F80, kInf}, {1, 0x1p-133}});
  expect_meanings(
      float8_e4m3fn,
      {{1, 0x1p-9}, {8, 0x1p-6}, {0x38, 1}, {0x7E, 448}, {0x7F, kNan}, {0xFF, kNan}, {0x80, -0.0}});
  expect_meanings(
      float8_e5m2,
      {{1, 0x1p-16}, {4, 0x1p-14}, {0x3C, 1}, {0x7B, 57344}, {0xFC, -kInf}, {0x7D, kNan}});
  expect_meanings(float8_e8m0,
                  {{0, 0x1p-127}, {0x7F, 1}, {0x80, 2}, {0xFE, 0x1p127}, {0xFF, kNan}});
  expect_meanings(
      float4_e2m1,
      {{1, 0.5}, {2, 1}, {3, 1.5}, {4, 2}, {5, 3}, {6, 4}, {7, 6}, {8, -0.0}, {15, -6}});
  expect_meanings(float4_e1m2, {{1, 0.25}, {3, 0.75}, {4, 1}, {7, 1.75}, {8, -0.0}, {15, -1.75}});
  expect_meanings(hifloat8, {{0, 0},         {0x80, kNan},   {0x6F, kInf},    {0xEF, -kInf},
                             {1, 0x1p-22},   {7, 0x1p-16},   {0x7E, 0x1p-15}, {0x7F, 0x1.8p-15},
                             {0x70, 0x1p-8}, {0x50, 0.0625}, {0x38, 0.125},   {0x18, 0.5},
                             {8, 1},         {0x88, -1},     {0x10, 2},       {0x2F, 15},
                             {0x40, 16},     {0x4F, 224},    {0x60, 256},     {0x6E, 32768}});
}

TEST(Formats, TheTableOfHiFloat8) {
  const char* folder = std::getenv("NDOPS_SHARED");
  std::ifstream table(std::string(folder == nullptr ? "" : folder) + "/spec/hifloat8.csv");
  if (!table) GTEST_SKIP() << "NDOPS_SHARED names no folder with the table";
  int codes = 0;
  for (std::string code, value; std::getline(table, code, ',') && std::getline(table, value);) {
    if (code == "code") continue;
    expect_meaning(hifloat8, std::stoi(code), std::stold(value));
    ++codes;
  }
  EXPECT_EQ(codes, 256);
}

TEST(Formats, HiFloat8RoundsTiesAway) {
  expect_rounding(hifloat8, {{0x09, 1.0625},
                             {0x32, 0.3},
                             {0x40, 17},
                             {0x41, 18},
                             {0x4A, 100},
                             {0x6E, 40959},
                             {0x6F, 40960},
                             {1, 0x1p-23},
                             {0, -0x1.fp-24},
                             {0, -0.0},
                             {0x80, kNan}});
  expect_rounding(hifloat8, {{0x6E, 40960}, {0xEE, -kInf}, {0x80, kNan}}, true);
}

TEST(Formats, OverflowGivesInfOrNanOrTheLargest) {
  expect_rounding(float16, {{0x7BFF, 65519}, {0x7C00, 65520}, {0, 0x1p-25}, {2, 0x1.8p-24}});
  expect_rounding(float8_e5m2, {{0x7B, 61439}, {0x7C, 61440}, {0xFC, -kInf}});
  expect_rounding(float8_e4m3fn, {{0x7E, 464}, {0x7F, 465}, {0xFF, -kInf}});
  expect_rounding(float4_e2m1,
                  {{0, 0.25}, {2, 0.75}, {6, 5}, {7, 100}, {15, -kInf}, {7, kNan}, {7, -kNan}});
  expect_rounding(float4_e1m2, {{0, 0.125}, {2, 0.375}, {7, 2}, {7, kNan}});
}

TEST(Formats, SaturateClampsButKeepsNan) {
  expect_rounding(float8_e4m3fn, {{0x7E, 465}, {0xFE, -kInf}, {0x7F, kNan}}, true);
  expect_rounding(float16, {{0x7BFF, 1e9}, {0xFBFF, -kInf}}, true);
  expect_rounding(bfloat16, {{0x7F7F, kInf}}, true);
  expect_rounding(float32, {{0x7F7F'FFFF, kInf}}, true);
  EXPECT_TRUE(holds(cast(tensor_of(float64, {kNan}), float32, true), {kNan}));
}

TEST(Formats, E8M0HasNoZeroAndNoSign) {
  expect_rounding(float8_e8m0, {{0, 0},
                                {0, -0.0},
                                {0, 0x1.7p-127},
                                {1, 0x1.8p-127},
                                {0x7F, 1.49},
                                {0x80, 1.5},
                                {0x81, 3},
                                {0xFF, 0x1.8p127},
                                {0xFF, kInf},
                                {0xFF, -1}});
  expect_rounding(float8_e8m0, {{0xFE, kInf}, {0, -1}, {0xFF, kNan}}, true);
  expect_cast(float64, -0x1p-1000, float8_e8m0, 0xFF);
}

TEST(Formats, WideValuesRoundOnce) {
  expect_cast(float64, 1 + 0x1p-11 + 0x1p-52, float16, 0x3C01);
  expect_cast(float64, 0x1p-134 + 0x1p-180, bfloat16, 1);
  expect_cast(int32, 0x1p30 + 0x1p22 + 1, bfloat16, 0x4E81);
  expect_cast(int64, 0x1p62L + 0x1p54L + 1, bfloat16, 0x5E81);
  expect_cast(uint64, 0x1p63L + 0x1p39L + 1, float32, 0x5F00'0001);
  expect_cast(int64, 0x1p53L + 1, float64, std::bit_cast<Code>(0x1p53));
}

TEST(Formats, FloatToIntegerTruncatesAndClamps) {
  expect_rounding(int8, {{1, 1.9}, {0xFF, -1.9}, {127, 300}, {0x80, -kInf}, {0, kNan}});
  expect_rounding(uint32, {{0, -5}, {0xFFFF'FFFF, 0x1p32}, {0xFFFF'FF00, 0x1p32 - 256}});
  expect_rounding(int64, {{INT64_MAX, 0x1p63}, {Code{1} << 63, -0x1p70}, {0, kNan}});
  expect_rounding(bool_, {{0, -0.0}, {1, 0x1p-149}, {1, kNan}});
}

TEST(Formats, IntegerToIntegerWrapsOrClamps) {
  expect_cast(int32, 300, uint8, 44);
  expect_cast(int32, 300, uint8, 255, true);
  expect_cast(int8, -1, uint64, UINT64_MAX);
  expect_cast(int8, -1, uint64, 0, true);
  expect_cast(uint64, UINT64_MAX, int64, INT64_MAX, true);
  expect_cast(int64, 0x1p32, bool_, 1);
}

TEST(Formats, Float4PacksTheLowNibbleFirst) {
  const Tensor y = cast(tensor_of(float32, {0.5, -6, 2}), float4_e2m1);
  ASSERT_EQ(y.nbytes(), 2);
  EXPECT_TRUE(holds(View(y.data, uint8, {2}), {0xF1, 0x04}));
}

TEST(Formats, NamesAndSpellings) {
  for (DType dtype : all_dtypes()) EXPECT_EQ(find_dtype(name(dtype)), dtype);
  EXPECT_EQ(find_dtype("half"), float16);
  EXPECT_EQ(find_dtype("torch.bfloat16"), bfloat16);
  EXPECT_EQ(find_dtype("float8_e8m0fnu"), float8_e8m0);
  EXPECT_EQ(find_dtype("float4_e2m1fn"), float4_e2m1);
  EXPECT_EQ(find_dtype("float8_e4m3"), std::nullopt) << "that is another format, with an inf";
  EXPECT_TRUE(refuses([] { parse_dtype("float7"); }, Error::Kind::dtype, {"float7", "hifloat8"}));
}

}  // namespace
}  // namespace ndops::test
