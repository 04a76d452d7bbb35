#pragma once

#include <algorithm>
#include <span>

#include "cpu/kernels.h"

// How a plan meets the caches.
namespace ndops::cpu {

/// Prefetches what a worker is about to read from its caller's stack. Missed one after another,
/// each line would cost a trip to the caller's core, and together more than a small job takes.
template <class... Others>
void prefetch_job(const Plan& plan, const Others&... others) {
  const void* lines[] = {&plan, &plan.out, &plan.in[0], &plan.in[1], &plan.program, &others...};
  for (const void* line : lines) __builtin_prefetch(line);
}

inline bool writes_in_place(const Plan& plan) {
  return std::any_of(plan.in, plan.in + plan.num_inputs,
                     [&](const Operand& x) { return x.data == plan.out.data; });
}

/// A streamed row pays for two partial cache lines.
inline bool has_rows_to_stream(const Plan& plan) {
  return plan.extent[plan.rank - 1] * lane_bytes(plan.out.dtype) >= kStreamedRowBytes;
}

/// The memory that a plan moves, counting a broadcast input once.
struct Traffic {
  int64_t total;
  int64_t effort;  ///< That, or the bytes that its steps work on if those are more.
  Level level;     ///< Where the operands will be, if the call is repeated.
  bool stream;     ///< Whether stores should bypass the cache.
  /// The bytes that prefetches should keep in flight: in all, and for each of inputs read together.
  int64_t ahead, ahead_each;

  explicit Traffic(const Plan& plan);
};

}  // namespace ndops::cpu
