// Each family of operators on more than 2^32 elements. It needs 5 GiB, so only `make test-huge`
// runs it.

#include "support.h"

namespace ndops::test {
namespace {

using enum DType;

constexpr int64_t kRows = 65'600, kColumns = 65'537, kCount = kRows * kColumns;
constexpr int64_t kPlaces[] = {5, (int64_t{1} << 31) + 7, (int64_t{1} << 32) + 9, kCount - 1};
static_assert(kPlaces[2] + 2 * kColumns < kCount);

View at(const View& tensor, int64_t place) {
  View element(tensor.data, tensor.dtype, {});
  element.offset = place;
  return element;
}

/// Zeros, but for 1, 2, 3 and 4 at `kPlaces`.
class Huge : public testing::TestWithParam<DType> {
 protected:
  Huge() {
    for (int i = 0; i < 4; ++i) copy(Scalar(i + 1.0, GetParam()), at(x_, kPlaces[i]));
  }

  /// The result has the four numbers times `sign` at `place(kPlaces[i])`, and `rest` beside them.
  static void expect_marks(const Tensor& y, const std::function<int64_t(int64_t)>& place,
                           Value sign = 1, Value rest = 0) {
    for (int i = 0; i < 4; ++i) {
      EXPECT_TRUE(holds(at(y, place(kPlaces[i])), {sign * (i + 1)}));
      if (i > 0) {
        EXPECT_TRUE(holds(at(y, place(kPlaces[i]) - 1), {rest}));
      }
    }
  }

  const Tensor x_ = reserve_zeros(GetParam(), {kRows, kColumns});
};

int64_t same(int64_t place) { return place; }

TEST_P(Huge, Elementwise) {
  expect_marks(neg(x_), same, -1, -0.0);
  expect_marks(abs(x_), same);
  expect_marks(maximum(x_, Scalar(0.5, GetParam())), same, 1, 0.5);
  expect_marks(cast(x_, int8), same);
  expect_marks(multiply(x_, Scalar(-1.0)), same, -1, -0.0);
}

TEST_P(Huge, SliceAndTranspose) {
  expect_marks(slice(x_, {0, 1}, {-1, -1}), [](int64_t p) { return p - p / kColumns - 1; });
  expect_marks(abs(View(x_.data, GetParam(), {kColumns, kRows}, {1, kColumns})),
               [](int64_t p) { return p % kColumns * kRows + p / kColumns; });
}

TEST_P(Huge, Reductions) {
  EXPECT_TRUE(holds(reduce_max(x_), {4}));
  EXPECT_TRUE(holds(argmax(x_), {kPlaces[3]}));
  EXPECT_TRUE(holds(fuse([](const Expr& x) { return absmax(maximum(neg(x), x)); })(x_), {4}));
  expect_marks(reduce_max(x_, {1}), [](int64_t p) { return p / kColumns; });
  expect_marks(reduce_max(x_, {0}), [](int64_t p) { return p % kColumns; });
  expect_marks(absmax(x_, Block{1, 32}),
               [](int64_t p) { return p / kColumns * (kColumns / 32 + 1) + p % kColumns / 32; });
}

INSTANTIATE_TEST_SUITE_P(, Huge, testing::Values(float8_e4m3fn, float4_e2m1),
                         [](const auto& info) { return std::string(name(info.param)); });

}  // namespace
}  // namespace ndops::test
