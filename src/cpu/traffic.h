#pragma once

#include <algorithm>
#include <span>

#include "cpu/kernels.h"

// How a plan meets the caches.
namespace ndops::cpu {

/// Asks at once for what a thread is about to read of its caller's stack. Found one after another,
/// each line would cost a trip to the caller's core, and together more than a small job takes.
template <class... Others>
void warm(const Plan& plan, const Others&... others) {
  const void* lines[] = {&plan,       plan.extent, &plan.num_inputs, &plan.out,
                         &plan.in[0], &plan.in[1], plan.steps,       &others...};
  for (const void* line : lines) __builtin_prefetch(line);
}

inline bool writes_in_place(const Plan& plan) {
  return std::any_of(plan.in, plan.in + plan.num_inputs,
                     [&](const Operand& x) { return x.data == plan.out.data; });
}

/// The share of a last-level cache that one caller can count on. Tests lower it, so that small
/// cases take the paths of large ones.
inline int64_t cache_bytes = 48 << 20;

/// The memory that a plan moves, counting a broadcast input once.
struct Traffic {
  int64_t total;
  bool stream;  ///< Whether stores should bypass the cache.
  /// The bytes that prefetches should keep in flight: in all, and for each of inputs read together.
  int64_t ahead, ahead_each;

  explicit Traffic(const Plan& plan) {
    int64_t read = 0, largest = 1;
    for (const Operand& x : std::span(plan.in, plan.num_inputs)) {
      const int64_t bytes = plan.size(x) * bits(plan.dtype) / 8;
      read += bytes;
      largest = std::max(largest, bytes);
    }
    const int64_t written = plan.size(plan.out) * bits(plan.out_dtype) / 8;
    total = read + written;
    // Writing in place finds each line in the cache already.
    stream = total > cache_bytes && written > cache_bytes / 16 && !writes_in_place(plan);
    // On Zen 5, reads from memory gain a fifth from the longest distance, and maps in the
    // last-level cache a tenth from the shortest.
    const bool from_memory = total > cache_bytes * 2 / 3;
    ahead = from_memory ? 8 << 10 : written > read / 4 ? 2 << 10 : 4 << 10;
    // In L2, memmove copies long runs a quarter faster than vectors do. No prefetch asks for it.
    const int inner = plan.rank - 1;
    if (plan.is_copy() && total <= std::min<int64_t>(cache_bytes, 1 << 20) &&
        plan.in[0].stride[inner] == 1 &&
        plan.extent[inner] * bits(plan.dtype) / 8 >= kLongRunBytes) {
      ahead = 0;
    }
    ahead_each = from_memory && read > largest * 3 / 2 ? ahead / 2 : ahead;
  }
};

}  // namespace ndops::cpu
