// What a view accepts, and what it knows about its layout.

#include <complex>

#include "support.h"

namespace ndops::test {
namespace {

using enum DType;

static_assert(!std::is_constructible_v<View, Tensor> && !std::is_assignable_v<View&, Tensor>);
static_assert(!std::is_constructible_v<View, const Tensor> &&
              !std::is_constructible_v<View, Scalar>);
static_assert(std::is_constructible_v<View, Tensor&> && std::is_assignable_v<View&, const Tensor&>);

template <class T>
bool suits(DType dtype) {
  T element{};
  return !refuses([&] { View(&element, dtype, {}); }, Error::Kind::dtype, {name(dtype), "void*"});
}

TEST(View, ATypedPointerMustSuitTheDType) {
  struct Half {
    uint16_t bits;
  };
  EXPECT_TRUE(suits<float>(float32) && suits<const float>(complex64) && suits<long long>(int64));
  EXPECT_TRUE(suits<uint16_t>(bfloat16) && suits<Half>(float16) && suits<int8_t>(float4_e2m1));
  EXPECT_TRUE(suits<std::complex<double>>(complex128) && suits<float[2][3]>(float32));
  EXPECT_TRUE(suits<char>(float64) && suits<uint8_t>(int32) && suits<std::byte>(bool_));
  EXPECT_FALSE(suits<double>(float32) || suits<const float>(float16) || suits<float>(int32));
  EXPECT_FALSE(suits<int32_t>(float32) || suits<int32_t>(int64) || suits<uint32_t>(int32));
  EXPECT_FALSE(suits<Half>(float32) || suits<std::complex<double>>(complex64) || suits<bool>(int8));
}

TEST(View, OverlapIsFoundExactly) {
  verify::Random random(next_seed());
  char memory[1];
  for (int i = 0; i < scaled(20'000); ++i) {
    const auto [shape, strides, overlaps] = SmallLayout(random);
    ASSERT_EQ(View(memory, int8, shape, strides).overlaps_itself(), overlaps)
        << to_string(shape) << to_string(strides);
  }
}

TEST(View, OverlapOfLongAxesNeedsNoListOfElements) {
  char memory[1];
  constexpr int64_t kLong = int64_t{1} << 40;
  EXPECT_FALSE(View(memory, int8, {2, kLong}, {3, 2}).overlaps_itself());
  EXPECT_TRUE(View(memory, int8, {3, kLong}, {3, 2}).overlaps_itself());
  EXPECT_FALSE(View(memory, int8, {2, 2, kLong}, {5, 6, 4}).overlaps_itself());
}

TEST(View, PythonsSlices) {
  const Tensor x = tensor_of(int8, {0, 1, 2, 3, 4});
  EXPECT_TRUE(holds(sliced(x, {-4}, {99}, {0}, {2}), {1, 3}));
  EXPECT_TRUE(holds(sliced(x, {99}, {INT64_MIN}, {-1}, {-2}), {4, 2, 0}));
  EXPECT_TRUE(holds(sliced(x, {3}, {0}, {0}, {INT64_MIN}), {3}));
  EXPECT_TRUE(holds(sliced(x, {1}, {3}, {0}, {-1}), {}));
  EXPECT_TRUE(refuses([&] { sliced(x, {0}, {1}, {0}, {0}); }, Error::Kind::value, {"step is 0"}));
}

}  // namespace
}  // namespace ndops::test
