#pragma once

#include <algorithm>
#include <bit>

#include "cuda/kernels.h"
#include "cuda/program.cuh"

// What the reduction kernels share: folding a tile in shared memory, and getting keys to the output
// from one block or from several.
namespace ndops::cuda {

inline constexpr uint32_t kWarp = 32;
inline constexpr uint32_t kWholeWarp = 0xFFFF'FFFF;

/// The blocks that the GPU runs at a time.
inline uint32_t resident_blocks(const Gpu& gpu, const Job& job) {
  return blocks_per_multiprocessor(job.form.unary) * gpu.multiprocessors();
}

template <bool kUnary, bool kDense, int B>
__device__ __forceinline__ void evaluate_keys(const Job& job, const uint32_t (&index)[kUnroll],
                                              uint32_t needed, Pack<B> (&keys)[kUnroll]) {
  evaluate<kUnary, kDense>(job, index, needed, keys);
  to_keys(keys, job.orders[0]);
}

/// The larger keys across each group of `group` threads, a power of two within a warp.
template <int B>
__device__ Word<B> larger_across(Word<B> keys, uint32_t group) {
  for (uint32_t step = 1; step < group; step *= 2) {
    keys = larger<B>(keys, __shfl_xor_sync(kWholeWarp, keys, step));
  }
  return keys;
}

/// The keys of the outputs from `index` on, as an earlier piece of the reduction left them.
template <int B>
__device__ __noinline__ Pack<B> earlier_keys(const Job& job, uint32_t index) {
  Pack<B> pack[1];
  if (job.out.kind == Access::Kind::flat) {
    load_flat(job, job.out, {index}, pack);
  } else {
    pack[0] = walk<B>(job, job.out, index);
  }
  transform(pack, [&](Word<B> x) { return to_keys<B>(to_lanes<B>(job, x), job.orders[0]); });
  return pack[0];
}

/// Stores the first `count` lanes of a word of keys as the outputs from `index` on.
template <int B>
__device__ void store_keys(const Job& job, uint32_t index, uint32_t count, Word<B> keys) {
  if (job.merge) keys = larger<B>(keys, earlier_keys<B>(job, index).words[0]);
  const Word<B> lanes = from_keys<B>(keys, job.orders[0]);
  if (count >= kWordLanes<B> && job.out.kind == Access::Kind::flat &&
      is_aligned<B>(job.out, index, sizeof(lanes))) {
    *reinterpret_cast<Word<B>*>(address<B>(job.out, index)) = from_lanes<B>(job, lanes);
  } else {
    scatter(job, index, min(count, uint32_t{kWordLanes<B>}), Pack<B>{lanes});
  }
}

/// Keys in shared memory, a `Lane` each, so that float4 needs no shifts to read.
template <int B, int kPacks>
struct alignas(16) KeyTile {
  Lane<B> keys[kPacks * kPackLanes<B>];

  __device__ void put(uint32_t slot, const Pack<B>& pack) {
    auto* to = reinterpret_cast<Pack<B>*>(keys + slot * kPackLanes<B>);
    if constexpr (B == 4) {
      const auto bytes = [&](int i, uint32_t half) {
        return __byte_perm(pack.words[i], pack.words[i] >> 4, half) & 0x0F0F'0F0F;
      };
      to[0] = {bytes(0, 0x5140), bytes(0, 0x7362), bytes(1, 0x5140), bytes(1, 0x7362)};
      to[1] = {bytes(2, 0x5140), bytes(2, 0x7362), bytes(3, 0x5140), bytes(3, 0x7362)};
    } else {
      *to = pack;
    }
  }
};

/// Which keys of a tile make each output: slabs of [rows, columns, run], with rows `pitch` apart.
struct Fold {
  struct Loop {
    uint32_t count, stride;
  };

  Divisor columns;
  uint32_t slab, run;
  Loop outer, inner;
  uint32_t group_log2;  ///< This many threads share the inner loop of a word of outputs.

  Fold() = default;
  Fold(const Reduction& tile, uint32_t pitch, int bits)
      : columns(tile.columns),
        slab(tile.rows * pitch),
        run(tile.run),
        outer{tile.run, 1},
        inner{tile.rows, pitch} {
    if (outer.count > inner.count) std::swap(outer, inner);
    const uint32_t words = ceil_div(tile.slabs * tile.columns, std::max(32 / bits, 1));
    const uint32_t group = std::min({kThreads / words, inner.count / 4, kWarp});
    group_log2 = std::bit_width(group / 2);
  }
};

/// Calls `emit(at, keys)` for each word of the tile's first `outputs` outputs.
template <int B, class Emit>
__device__ void fold_tile(const Lane<B>* tile, const Fold& fold, uint32_t outputs, Emit emit) {
  constexpr int L = kWordLanes<B>;
  const uint32_t group = 1 << fold.group_log2, member = threadIdx.x & (group - 1);
  const uint32_t warp_start = (threadIdx.x / kWarp * kWarp >> fold.group_log2) * L;
  const uint32_t in_warp = (threadIdx.x % kWarp >> fold.group_log2) * L;
#pragma unroll 1
  for (uint32_t first = warp_start; first < outputs; first += (kThreads >> fold.group_log2) * L) {
    const uint32_t at = first + in_warp;
    uint32_t start[L];
    Word<B> best[L] = {};
#pragma unroll
    for (int k = 0; k < L; ++k) {
      const uint32_t output = min(at + k, outputs - 1);
      start[k] = output * fold.slab;
      if (fold.columns.value > 1) {
        const uint32_t slab = fold.columns.quotient(output);
        start[k] = slab * fold.slab + (output - slab * fold.columns.value) * fold.run;
      }
    }
#pragma unroll 1
    for (uint32_t i = 0; i < fold.outer.count; ++i) {
      const Lane<B>* keys = tile + i * fold.outer.stride;
#pragma unroll 2
      for (uint32_t j = member; j < fold.inner.count; j += group) {
#pragma unroll
        for (int k = 0; k < L; ++k) {
          best[k] = max(best[k], Word<B>{keys[start[k] + j * fold.inner.stride]});
        }
      }
    }
    Word<B> word = 0;
#pragma unroll
    for (int k = 0; k < L; ++k) word += best[k] << (k * B);
    word = larger_across<B>(word, group);
    if (member == 0 && at < outputs) emit(at, word);
  }
}

/// How several blocks share a tile of outputs in one launch. Each raises the tile's cells to its
/// own keys; the last to finish stores them, and leaves the cells and the count zero again.
struct Split {
  uint32_t parts = 1;
  uint32_t cells_per_tile = 0;
  Divisor tiles;
  void* cells = nullptr;
  uint32_t* finished = nullptr;

  /// Splits tiles that take a block `steps` steps each. The result must outlive the launch call.
  std::shared_ptr<void> plan(const Gpu& gpu, const Job& job, int bits, uint32_t tile_count,
                             uint32_t outputs, uint32_t steps) {
    tiles = Divisor(tile_count);
    const uint32_t fill = std::min(resident_blocks(gpu, job) / tile_count, steps / kFillSteps);
    const uint32_t waves =
        std::min(kWaves * resident_blocks(gpu, job) / tile_count, steps / kWaveSteps);
    const size_t cell_bytes = size_t{tile_count} * outputs * (bits == 64 ? 8 : 4);
    const size_t bytes = cell_bytes + tile_count * sizeof(*finished);
    if (steps <= 3 || std::max(fill, waves) < 2 || bytes > Gpu::kZeroBytes) return nullptr;
    std::shared_ptr<void> memory = gpu.zeros(bytes);
    parts = std::max(fill, waves);
    cells_per_tile = outputs;
    cells = memory.get();
    finished = static_cast<uint32_t*>(cells) + cell_bytes / sizeof(*finished);
    return memory;
  }

  uint32_t blocks() const { return parts * tiles.value; }
  __device__ uint32_t part() const { return tiles.quotient(blockIdx.x); }
  __device__ uint32_t tile() const { return blockIdx.x - part() * tiles.value; }
};

/// The `count` outputs of this block's tile, from `first` on.
template <int B>
struct TileOutputs {
  const Job& job;
  const Split& split;
  uint32_t first, count;

  __device__ Word<B>* cells() const {
    return static_cast<Word<B>*>(split.cells) + split.tile() * split.cells_per_tile;
  }

  __device__ void offer(uint32_t at, Word<B> keys) const {
    if (split.parts == 1) return store_keys<B>(job, first + at, count - at, keys);
#pragma unroll
    for (int k = 0; k < kWordLanes<B>; ++k) {
      if (at + k < count) atomicMax(cells() + at + k, lane_of<B>(keys, k));
    }
  }

  /// For the whole block to call, after its offers.
  __device__ void finish() const {
    if (split.parts == 1) return;
    __threadfence();
    __syncthreads();
    const uint32_t last = split.parts - 1;
    if (!__syncthreads_or(threadIdx.x == 0 &&
                          atomicInc(split.finished + split.tile(), last) == last)) {
      return;
    }
    __threadfence();
    for (uint32_t at = threadIdx.x * kWordLanes<B>; at < count; at += kThreads * kWordLanes<B>) {
      Word<B> keys = 0;
#pragma unroll
      for (int k = 0; k < kWordLanes<B>; ++k) {
        if (at + k < count) keys |= atomicExch(cells() + at + k, Word<B>{0}) << (k * B);
      }
      store_keys<B>(job, first + at, count - at, keys);
    }
  }
};

}  // namespace ndops::cuda
