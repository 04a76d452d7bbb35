// Reductions of many small things: short rows, small blocks, short middle axes. A block reads a
// tile of whole slabs as full packs, whatever their shape, and folds it in shared memory.

#include <numeric>

#include "cuda/reduce.cuh"

namespace ndops::cuda {
namespace {

struct SlabTiling {
  uint32_t length, outputs;  ///< Of a full tile.
  uint32_t all_outputs;
  /// Runs of whole packs or whole words shrink by that many lanes on their way into the tile. It
  /// saves work, and those are the runs whose strides would meet in one bank.
  uint32_t shrink;
  Fold fold;
};

template <int B, bool kUnary, bool kDense>
__global__ void __launch_bounds__(kThreads, blocks_per_multiprocessor(kUnary))
    slabs_kernel(const __grid_constant__ Job job, const __grid_constant__ SlabTiling tiling) {
  constexpr uint32_t N = kPackLanes<B>;
  const uint32_t start = blockIdx.x * tiling.length;
  const uint32_t last_slot = (min(tiling.length, job.size - start) - 1) / N;
  __shared__ KeyTile<B, kTilePacks> tile;

  if (threadIdx.x <= last_slot) {
    uint32_t index[kUnroll];
#pragma unroll
    for (int u = 0; u < kUnroll; ++u) {
      const uint32_t slot = u * kThreads + threadIdx.x;
      index[u] = start + (slot <= last_slot ? slot : threadIdx.x) * N;
    }
    Pack<B> keys[kUnroll];
    evaluate_keys<kUnary, kDense>(job, index, N, keys);
#pragma unroll
    for (int u = 0; u < kUnroll; ++u) {
      const uint32_t slot = u * kThreads + threadIdx.x;
      if (tiling.shrink == 1) {
        tile.put(slot, keys[u]);
      } else if (tiling.shrink == N) {
        Largest<B> largest;
        largest.absorb(keys[u]);
        tile.keys[slot] = largest.key();
      } else if constexpr (B < 32) {
        struct alignas(4 * sizeof(Lane<B>)) {
          Lane<B> keys[4];
        } four;
#pragma unroll
        for (int i = 0; i < 4; ++i) {
          Largest<B> largest;
          largest.absorb(keys[u].words[i]);
          four.keys[i] = largest.key();
        }
        reinterpret_cast<decltype(four)*>(tile.keys)[slot] = four;
      }
    }
  }
  __syncthreads();

  const uint32_t first = blockIdx.x * tiling.outputs;
  const uint32_t count = min(tiling.outputs, tiling.all_outputs - first);
  fold_tile<B>(tile.keys, tiling.fold, count, [&](uint32_t at, Word<B> keys) {
    store_keys<B>(job, first + at, count - at, keys);
  });
}

}  // namespace

void launch_slabs(const Gpu& gpu, const Job& job, int bits, const Reduction& shape) {
  const uint32_t lanes = 128 / bits, word_lanes = std::max(32 / bits, 1);
  const uint32_t slab = shape.rows * shape.columns * shape.run;
  uint32_t slabs = kTilePacks * lanes / slab;
  // Where it wastes little, tiles start on a pack of the input and on a word of the output.
  for (const uint32_t unit :
       {lanes / std::gcd(slab, lanes), word_lanes / std::gcd(shape.columns, word_lanes)}) {
    if (slabs >= 2 * unit && slabs % unit <= slabs / 4) slabs -= slabs % unit;
  }
  slabs = std::min(slabs, shape.slabs);

  SlabTiling tiling{slabs * slab, slabs * shape.columns, shape.slabs * shape.columns};
  tiling.shrink = shape.run % lanes == 0 ? lanes : shape.run % word_lanes == 0 ? word_lanes : 1;
  const uint32_t run = shape.run / tiling.shrink;
  tiling.fold = Fold({slabs, shape.rows, shape.columns, run}, shape.columns * run, bits);
  with_variant(job, bits, [&](auto width, auto unary, auto dense) {
    gpu.launch(slabs_kernel<width, unary, dense>, ceil_div(shape.slabs, slabs), job, tiling);
  });
}

}  // namespace ndops::cuda
