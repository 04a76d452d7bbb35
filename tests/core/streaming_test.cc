// Results beyond the last-level cache are written with streaming stores. The reference is too slow
// at that size, so each is compared with the same call made a few rows at a time.

#include <cstring>

#include "support.h"

namespace ndops::test {
namespace {

using enum DType;

constexpr int64_t kOutBytes = 72 << 20;

View rows_of(View view, int64_t first, int64_t count) {
  view.offset += first * view.strides[0];
  view.shape[0] = std::min(count, view.shape[0] - first);
  return view;
}

class Streaming : public testing::Test {
 protected:
  /// `call` makes rows of `out` from the same rows of `x`. `out` has rows `pitch` elements apart,
  /// and starts `skew` bytes into a cache line.
  void check(DType from, DType to, int64_t columns, int64_t pitch, int skew,
             const std::function<void(const View& x, const View& out)>& call,
             bool transposed = false) {
    const int64_t rows = kOutBytes * 8 / bits(to) / pitch;
    const Tensor input = noise(rows * columns * bits(from) / 8 + 8);
    const View x(input.data, from, {rows, columns}, transposed ? Dims{1, rows} : Dims{columns, 1});
    const auto out_in = [&](const Tensor& buffer) {
      std::memset(buffer.data, 0x5A, buffer.nbytes());
      return View(static_cast<uint8_t*>(buffer.data) + skew, to, {rows, columns}, {pitch, 1});
    };
    const View in_pieces = out_in(expected_);
    const int64_t step = rows / 200 + 1;
    on_each_target([&] {
      for (int64_t row = 0; row < rows; row += step) {
        call(rows_of(x, row, step), rows_of(in_pieces, row, step));
      }
      call(x, out_in(got_));
      EXPECT_EQ(std::memcmp(got_.data, expected_.data, got_.nbytes()), 0)
          << name(from) << " to " << name(to) << ", pitch " << pitch << ", skew " << skew;
    });
  }

 private:
  /// No float32 in it is NaN, since two paths need not give the same NaN.
  static Tensor noise(int64_t bytes) {
    Tensor words(uint64, {bytes / 8 + 1});
    verify::Random random(next_seed());
    std::generate_n(static_cast<uint64_t*>(words.data), words.size(),
                    [&] { return random.bits() & 0xFEFF'FFFF'FEFF'FFFF; });
    return words;
  }

  const Tensor got_{uint8, {kOutBytes + 128}}, expected_{uint8, {kOutBytes + 128}};
};

void negate(const View& x, const View& out) { neg(x, out); }

TEST_F(Streaming, Signs) {
  check(float16, float16, 1001, 1001, 6, negate);
  check(float32, float32, 1001, 1001, 3, negate);
  check(float4_e2m1, float4_e2m1, 4001, 4003, 1, negate);
  check(int64, int64, 1001, 1001, 8, negate, true);
  check(int64, int64, 262145, 262145, 0, negate, true);  // The last tile has one column.
}

TEST_F(Streaming, CopiesAndMaximum) {
  check(uint8, uint8, 5000, 5037, 17, [](const View& x, const View& out) { copy(x, out); });
  check(float32, float32, 3, 3, 4, [](const View& x, const View& out) {
    View first_column = x;
    first_column.shape[1] = 1;
    maximum(x, first_column, out);
  });
}

TEST_F(Streaming, ReversedAndBroadcastRows) {
  const auto reversed = [](View x) {
    x.offset += x.shape[1] - 1;
    x.strides[1] = -1;
    return x;
  };
  check(int16, int16, 2001, 2004, 2,
        [&](const View& x, const View& out) { neg(reversed(x), out); });
  check(float32, float32, 1001, 1001, 3,
        [&](const View& x, const View& out) { maximum(x, reversed(x), out); });
  check(int8, int8, 5003, 5003, 0,
        [](const View& x, const View& out) { maximum(Scalar(int64_t{7}, int8), x, out); });
}

TEST_F(Streaming, CastsAndComplexAbs) {
  const auto convert = [](const View& x, const View& out) { cast(x, out); };
  check(float16, float32, 1001, 1001, 20, convert);
  check(int16, complex64, 1001, 1004, 4, convert);
  check(complex64, float32, 1001, 1001, 0, [](const View& x, const View& out) { abs(x, out); });
}

}  // namespace
}  // namespace ndops::test
