#include "ties.h"

#include <cmath>

namespace ndops::test {
namespace {

using verify::code_of;
using verify::Random;

struct Contest {
  Code loser;
  Code first, later;  ///< Winners, which tie: two NaNs, two zeros, or one number twice.
};

/// For argmax if `sign` is 1, and for argmin if it is -1.
Contest random_contest(Random& random, DType dtype, Value sign) {
  const Code lowest = verify::lowest_code(dtype), highest = verify::highest_code(dtype);
  const Code best = sign > 0 ? highest : lowest, worst = sign > 0 ? lowest : highest;
  const Code nan = code_of(dtype, kNan);
  if (std::isnan(verify::value_of(dtype, nan)) && random.one_in(3)) {
    // The code of all ones is another NaN, of the other sign, in every dtype that has several.
    const Code other = dtype == DType::hifloat8 ? nan : verify::code_mask(dtype);
    return random.one_in(2) ? Contest{best, nan, other} : Contest{best, other, nan};
  }
  if (is_float(dtype) && dtype != DType::float8_e8m0 && random.one_in(2)) {
    return {code_of(dtype, -sign), code_of(dtype, -sign * 0), code_of(dtype, sign * 0)};
  }
  return {worst, best, best};
}

/// Lays out a dense matrix again in the same bytes, perhaps transposed and reversed.
void turn(Random& random, const Array& matrix, Case& c) {
  verify::Operand& x = c.inputs[0];
  if (random.one_in(2)) x.strides = {1, x.shape[0]};
  for (const int k : {0, 1}) {
    if (!random.one_in(3)) continue;
    x.offset += (x.shape[k] - 1) * x.strides[k];
    x.strides[k] = -x.strides[k];
  }
  scatter(matrix, x, c.buffers[0].data());
}

}  // namespace

Case search_among_ties(uint64_t seed) {
  Random random(seed);
  const auto dtype = static_cast<DType>(random.between(0, int(DType::complex32) - 1));
  const bool is_max = random.one_in(2), whole = random.one_in(3);
  const List shapes[] = {{2, 66'001}, {3, 66'001}, {67, 700}, {301, 233}, {1500, 19}};
  Array x{dtype, whole ? shapes[random.between(0, 3)] : random.pick(shapes), {}};
  const int64_t count = verify::product(x.shape), length = whole ? count : x.shape[1];

  for (int64_t start = 0; start < count; start += length) {
    const Contest contest = random_contest(random, dtype, is_max ? 1 : -1);
    const int64_t limit = length > 65'537 && !random.one_in(4) ? 65'536 : 256;
    const int64_t anywhere = random.between(0, length - 1);
    const int64_t first = random.pick({0, limit + random.between(-1, 1), anywhere, anywhere,
                                       length - random.between(1, 9)}) %
                          length;
    const int64_t rarity = random.pick({1, 7, length / 4});
    x.codes.resize(start + first, contest.loser);
    x.codes.push_back(contest.first);
    for (int64_t i = first + 1; i < length; ++i) {
      x.codes.push_back(random.one_in(rarity) ? contest.later : contest.loser);
    }
  }
  Attributes attributes;
  if (!whole) attributes.lists[0] = List{1};
  Case c = verify::dense_case(op_named(is_max ? "ArgMaxV2" : "ArgMin"), {&x, 1}, attributes);
  c.seed = seed;
  turn(random, x, c);
  return c;
}

}  // namespace ndops::test
