#pragma once

#include "cuda/packs.cuh"

// Runs a job's program. Branches depend on the job alone, so they cost a warp little.
namespace ndops::cuda {

/// A program that needs more than its latest value keeps them all in local memory.
template <int B>
__device__ __noinline__ Pack<B> evaluate_tree(const Job& job, uint32_t index, uint32_t needed) {
  Pack<B> steps[kMaxSteps];
#pragma unroll 1
  for (int i = 0;; ++i) {
    Pack<B> a[1], b[1];
#pragma unroll 1
    for (int side = 0; side < 2; ++side) {
      const Ref ref = i == job.num_steps ? job.result : side == 0 ? job.steps[i].a : job.steps[i].b;
      if (ref.value < job.num_inputs) {
        load<false>(job, job.in[ref.value], {index}, needed, b);
      } else {
        b[0] = steps[ref.value - job.num_inputs];
      }
      apply_sign(b, ref.sign, job.sign_magnitude);
      if (i == job.num_steps) return b[0];
      if (side == 0) a[0] = b[0];
    }
    keep_winners(a, b, job.orders[job.steps[i].order]);
    steps[i] = a[0];
  }
}

/// The result's lanes from each index on; see `load` for `needed`, and `Form`.
template <bool kUnary, bool kDense, int B, int U>
__device__ __forceinline__ void evaluate(const Job& job, const uint32_t (&index)[U],
                                         uint32_t needed, Pack<B> (&result)[U]) {
  if constexpr (kUnary) {
    load<kDense>(job, job.in[job.result.value], index, needed, result);
    return apply_sign(result, job.result.sign, job.sign_magnitude);
  }
  if (!kDense && !job.chain) {
#pragma unroll
    for (int u = 0; u < U; ++u) result[u] = evaluate_tree<B>(job, index[u], needed);
    return;
  }
#pragma unroll 1
  for (int i = -1; i < job.num_steps; ++i) {
    const Ref ref = i < 0 ? job.steps[0].a : job.steps[i].b;
    Pack<B> next[U];
    load<kDense>(job, job.in[ref.value], index, needed, next);
    apply_sign(next, ref.sign, job.sign_magnitude);
    if (i < 0) {
#pragma unroll
      for (int u = 0; u < U; ++u) result[u] = next[u];
    } else {
      keep_winners(result, next, job.orders[job.steps[i].order]);
      const Ref use = i + 1 < job.num_steps ? job.steps[i + 1].a : job.result;
      apply_sign(result, use.sign, job.sign_magnitude);
    }
  }
}

}  // namespace ndops::cuda
