#pragma once

#include <cstdint>

namespace ndops {

/// The best element that a search has found so far, for host and device. The highest key wins, and
/// then the lowest position, so the order of offers does not matter.
struct Candidate {
  int64_t key = INT64_MIN, position = INT64_MAX;

  /// With masks, as no branch predictor could learn who wins.
  constexpr void offer(Candidate other) {
    const bool wins = (other.key > key) | ((other.key == key) & (other.position < position));
    position ^= -int64_t{wins} & (position ^ other.position);
    key = other.key > key ? other.key : key;
  }
};

}  // namespace ndops
