#include "verify/random.h"

#include <cmath>

namespace ndops::verify {
namespace {

Code any_code(Random& random, DType dtype) {
  return random.bits() & (dtype == DType::bool_ ? 1 : code_mask(dtype));
}

/// The code itself half the time, or else a neighbour; of either sign.
Code near(Random& random, DType dtype, Code code) {
  if (dtype == DType::bool_) return code & 1;
  code += random.pick({0, 0, 1, -1});
  if (random.one_in(2)) code = is_float(dtype) ? code ^ (code_mask(dtype) / 2 + 1) : 0 - code;
  return code & code_mask(dtype);
}

Code special_code(Random& random, DType dtype) {
  switch (random.between(0, 7)) {
    case 0:
    case 1:
      return near(random, dtype, 0);
    case 2:
      return near(random, dtype, code_of(dtype, kInf));
    case 3:
      return near(random, dtype, code_of(dtype, kInf, true));
    case 4:
      return near(random, dtype, code_of(dtype, kNan));
    case 5:
      return near(random, dtype, Code{1} << random.between(0, bits(dtype) - 1));
    case 6:  // Where rounding to a whole number has a tie, or stops having work to do.
      return near(random, dtype,
                  code_of(dtype, std::ldexp(Value(1), random.between(0, bits(dtype))) - 0.5));
    default:
      return near(random, dtype, code_of(dtype, Value(random.between(1, 40)) / 4));
  }
}

Code special_or_any(Random& random, DType dtype) {
  return random.one_in(2) ? special_code(random, dtype) : any_code(random, dtype);
}

/// Beside a value of `to`, or the midpoint between two.
Code boundary_code(Random& random, DType from, DType to) {
  const Code code = special_or_any(random, to);
  const Value value = value_of(to, code), before = value_of(to, (code - 1) & code_mask(to));
  const Value half_step = (value - before) / 2;
  return near(random, from, code_of(from, value + half_step * Value(random.between(-1, 1))));
}

/// An index at which loops begin, end or change gear.
int64_t edge_index(Random& random, int64_t extent) {
  const int64_t step = int64_t{1} << random.between(0, 13);
  const int64_t index =
      random.pick({0, extent - 1, extent - random.between(1, 8), extent / 2, step - 1, step,
                   extent / step * step, extent / step * step - 1, random.between(0, extent - 1)});
  return std::clamp<int64_t>(index, 0, extent - 1);
}

}  // namespace

Array edge_values(Random& random, DType dtype, const List& shape, std::optional<DType> cast_to) {
  const DType part = real_part(dtype);
  Array x{dtype, shape, std::vector<Code>(product(shape) * parts(dtype))};
  std::vector<Code> pool(std::min<size_t>(x.codes.size(), 512));
  for (Code& code : pool) {
    code = cast_to && !random.one_in(4) ? boundary_code(random, part, real_part(*cast_to))
                                        : special_code(random, part);
  }
  for (size_t i = 0; i < x.codes.size(); ++i) {
    x.codes[i] = random.one_in(2) ? random.pick(pool) : any_code(random, part);
    if (is_complex(dtype) && i % 2 == 1 && random.one_in(2)) {
      // Parts of like size, so that both count in the modulus.
      x.codes[i] = x.codes[i - 1] ^ (any_code(random, part) >> bits(part) / 5);
    }
  }
  return x;
}

void mimic(Random& random, const Array& other, Array& x) {
  if (other.codes.empty()) return;
  const DType from = real_part(other.dtype), to = real_part(x.dtype);
  const size_t n = parts(x.dtype), stride = parts(other.dtype);
  for (size_t i = 0, source = 0; i < x.codes.size(); i += n, source += stride) {
    if (source == other.codes.size()) source = 0;
    if (!random.one_in(3)) continue;
    for (size_t p = 0; p < n; ++p) {
      Code code = p < stride ? other.codes[source + p] : 0;
      if (from != to) code = code_of(to, value_of(from, code));
      x.codes[i + p] = random.one_in(2) ? code : near(random, to, code);
    }
  }
}

Array needle_values(Random& random, DType dtype, const List& shape, int64_t group, Sought sought) {
  const DType part = real_part(dtype);
  Array x{dtype, shape, std::vector<Code>(product(shape) * parts(dtype))};
  if (x.codes.empty()) return x;

  std::vector<Code> ladder(random.pick({2, 3, 8, 64, 64}));
  const bool only_special = random.one_in(4);
  for (Code& code : ladder) {
    code = only_special ? special_code(random, part) : special_or_any(random, part);
  }
  const auto height = [&](Code code) {
    const Value value = value_of(part, code);
    return sought == Sought::magnitude  ? std::fabs(value)
           : sought == Sought::smallest ? -value
                                        : value;
  };
  std::ranges::stable_sort(ladder, is_below, height);
  // Leaving out the top gives cases with no NaN, and cases with nothing above zero.
  const int64_t rungs = std::ssize(ladder);
  const int64_t top = random.one_in(2) ? rungs - 1 : random.between(1, rungs - 1);
  const int64_t floor = random.between(0, (top - 1) / 2);
  const auto needle = [&] { return ladder[random.between(floor + 1, top)]; };

  const int64_t rarity = std::max<int64_t>(2, random.pick({group / 3, group, group, 4 * group}));
  for (Code& code : x.codes) {
    code = random.one_in(rarity) ? needle() : ladder[random.between(0, floor)];
  }
  const List strides = dense_strides(shape);
  for (int64_t n = random.between(0, 2) + product(shape) / rarity / 4; n > 0; --n) {
    int64_t at = 0;
    for (size_t k = 0; k < shape.size(); ++k) at += edge_index(random, shape[k]) * strides[k];
    x.codes[at * parts(dtype)] = needle();
  }
  return x;
}

}  // namespace ndops::verify
