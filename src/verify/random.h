#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>

#include "verify/reference.h"

namespace ndops::verify {

/// SplitMix64. The standard distributions would give other cases on other standard libraries.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint64_t bits() {
    uint64_t z = state_ += 0x9E37'79B9'7F4A'7C15;
    z = (z ^ (z >> 30)) * 0xBF58'476D'1CE4'E5B9;
    z = (z ^ (z >> 27)) * 0x94D0'49BB'1331'11EB;
    return z ^ (z >> 31);
  }
  /// Both ends included; the range has at most 2^32 numbers.
  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>((bits() >> 32) * static_cast<uint64_t>(high - low + 1) >> 32);
  }
  bool one_in(int64_t n) { return between(1, n) == 1; }

  template <class Items>
  auto pick(const Items& items) {
    return std::data(items)[between(0, std::ssize(items) - 1)];
  }
  int64_t pick(std::initializer_list<int64_t> items) { return pick<decltype(items)>(items); }

  void shuffle(List& list) {
    for (int64_t i = std::ssize(list) - 1; i > 0; --i) std::swap(list[i], list[between(0, i)]);
  }

 private:
  uint64_t state_;
};

/// Elements for an elementwise operator: special values, their neighbours and random bits. With
/// `cast_to`, also the values at which that dtype's rounding and range change.
Array edge_values(Random& random, DType dtype, const List& shape,
                  std::optional<DType> cast_to = {});

/// Makes many elements of `x` equal or next to those of `other`, as random ones seldom are.
void mimic(Random& random, const Array& other, Array& x);

/// The values that a reduction looks for.
enum class Sought { largest, smallest, magnitude };

/// Elements for a reduction of `group` elements at a time. Dense NaNs or winners would hide a lost
/// element, so these are a background of losers with a few better values, or none, in each group.
Array needle_values(Random& random, DType dtype, const List& shape, int64_t group, Sought sought);

}  // namespace ndops::verify
