// Reductions along long contiguous runs: rows, large blocks and whole tensors. A group of threads
// takes each output, and several blocks do when there are few.

#include "cuda/reduce.cuh"

namespace ndops::cuda {
namespace {

struct RunTiling {
  uint32_t outputs, length;  ///< `length` indices, in runs, make each output.
  uint32_t run;
  Divisor packs_per_run;
  uint32_t packs;  ///< Per output.
  uint32_t group_log2;
  uint32_t phase, phase_mask;  ///< `(index + phase) & phase_mask` is how far past alignment it is.
  Split split;
};

template <int B, bool kUnary, bool kDense>
__global__ void __launch_bounds__(kThreads, blocks_per_multiprocessor(kUnary))
    runs_kernel(const __grid_constant__ Job job, const __grid_constant__ RunTiling tiling) {
  constexpr int32_t N = kPackLanes<B>;
  const uint32_t group = 1 << tiling.group_log2, member = threadIdx.x & (group - 1);
  const uint32_t output = (tiling.split.tile() * kThreads + threadIdx.x) >> tiling.group_log2;
  const uint32_t start = min(output, tiling.outputs - 1) * tiling.length;

  Largest<B> largest;
#pragma unroll 1
  for (uint32_t first = tiling.split.part() * group * kUnroll + member; first < tiling.packs;
       first += tiling.split.parts * group * kUnroll) {
    // Reading an element twice changes no maximum, so packs overlap where others would be partial.
    uint32_t index[kUnroll];
#pragma unroll
    for (int u = 0; u < kUnroll; ++u) {
      const uint32_t pack = min(first + u * group, tiling.packs - 1);
      const uint32_t row = tiling.packs_per_run.quotient(pack);
      const uint32_t row_start = start + row * tiling.run;
      const int32_t column = (pack - row * tiling.packs_per_run.value) * N -
                             ((row_start + tiling.phase) & tiling.phase_mask);
      index[u] = row_start + min(max(column, 0), static_cast<int32_t>(tiling.run) - N);
    }
    Pack<B> keys[kUnroll];
    evaluate_keys<kUnary, kDense>(job, index, N, keys);
#pragma unroll
    for (const Pack<B>& pack : keys) largest.absorb(pack);
  }

  constexpr int kWordBits = 8 * sizeof(Word<B>);
  Word<B> key = larger_across<kWordBits>(largest.key(), min(group, kWarp));
  if (group > kWarp) {
    __shared__ Word<B> of_warp[kThreads / kWarp];
    if (threadIdx.x % kWarp == 0) of_warp[threadIdx.x / kWarp] = key;
    __syncthreads();
    if (member == 0) {
      for (uint32_t i = 1; i < group / kWarp; ++i) key = max(key, of_warp[threadIdx.x / kWarp + i]);
    }
  }
  const TileOutputs<B> outputs{job, tiling.split, output, 1};
  if (member == 0 && output < tiling.outputs) outputs.offer(0, key);
  outputs.finish();
}

}  // namespace

void launch_runs(const Gpu& gpu, const Job& job, int bits, const Reduction& shape) {
  const uint32_t lanes = 128 / bits;
  RunTiling tiling{shape.slabs * shape.columns, shape.rows * shape.run, shape.run};
  uint32_t slack = 0;
  if (job.in[0].kind == Access::Kind::flat && shape.run >= kAlignedRunPacks * lanes) {
    tiling.phase = lanes_past_pack(job.in[0], bits);
    tiling.phase_mask = lanes - 1;
    slack = shape.run % lanes == 0 ? tiling.phase : lanes - 1;
  }
  tiling.packs_per_run = Divisor(ceil_div(shape.run + slack, lanes));
  tiling.packs = shape.rows * tiling.packs_per_run.value;

  // A larger group takes fewer steps, which is better only where the GPU would be idle.
  uint32_t group = std::clamp<uint32_t>(std::bit_floor(tiling.packs / (kRunSteps * kUnroll)),
                                        kLeastGroup, kThreads);
  while (group < kThreads && group * kUnroll < tiling.packs &&
         tiling.outputs < resident_blocks(gpu, job) * (kThreads / group)) {
    group *= 2;
  }
  tiling.group_log2 = std::countr_zero(group);

  const uint32_t tiles = ceil_div(tiling.outputs, kThreads / group);
  const uint32_t steps = group == kThreads ? ceil_div(tiling.packs, kTilePacks) : 1;
  const auto memory = tiling.split.plan(gpu, job, bits, tiles, 1, steps);
  with_variant(job, bits, [&](auto width, auto unary, auto dense) {
    gpu.launch(runs_kernel<width, unary, dense>, tiling.split.blocks(), job, tiling);
  });
}

}  // namespace ndops::cuda
