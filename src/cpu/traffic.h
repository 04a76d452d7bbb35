#pragma once

#include <algorithm>

#include "plan/plan.h"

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

/// The memory that a plan moves, counting a broadcast input once.
struct Traffic {
  int64_t read = 0, written = 0;

  explicit Traffic(const Plan& plan) {
    const auto bytes = [&](const Operand& x, DType dtype) {
      int64_t count = bits(dtype);
      for (int axis = 0; axis < plan.rank; ++axis) {
        if (x.stride[axis] != 0) count *= plan.extent[axis];
      }
      return count / 8;
    };
    for (int i = 0; i < plan.num_inputs; ++i) read += bytes(plan.in[i], plan.dtype);
    written = bytes(plan.out, plan.out_dtype);
    // Writing in place finds each line in the cache already.
    stream = total() > kCacheBytes && written > kCacheBytes / 16 &&
             std::none_of(plan.in, plan.in + plan.num_inputs,
                          [&](const Operand& x) { return x.data == plan.out.data; });
  }

  int64_t total() const { return read + written; }
  /// Smaller tiles overlap reads with writes better; larger ones cost less to set up.
  int64_t tile_bytes() const { return stream ? 4 << 10 : 8 << 10; }

  bool stream;  ///< Whether stores should bypass the cache.

 private:
  /// The share of a last-level cache that one caller can count on.
  static constexpr int64_t kCacheBytes = 48 << 20;
};

}  // namespace ndops::cpu
