// Elementwise programs and copies. A thread makes whole aligned packs of the output, however short
// its rows are, and each input supplies them in its own way.

#include <algorithm>
#include <bit>

#include "cuda/kernels.h"
#include "cuda/program.cuh"

namespace ndops::cuda {
namespace {

struct MapTiling {
  uint32_t head;  ///< The lanes of the first pack that lie before the output.
  uint32_t packs;
  uint32_t rows, row_length;
  uint32_t height_log2;
  Divisor tiles_across;
};

template <int B, bool kUnary, bool kDense>
__global__ void __launch_bounds__(kThreads, blocks_per_multiprocessor(kUnary))
    map_kernel(const __grid_constant__ Job job, const MapTiling tiling) {
  constexpr uint32_t N = kPackLanes<B>;
  uint32_t pack[kUnroll];
  uint32_t end = tiling.packs;
  if (tiling.height_log2 == 0) {
#pragma unroll
    for (int u = 0; u < kUnroll; ++u)
      pack[u] = blockIdx.x * kTilePacks + u * kThreads + threadIdx.x;
  } else {
    // A warp takes 32 bytes from each of 16 rows, so its reads and its writes both fill sectors.
    const uint32_t down = tiling.tiles_across.quotient(blockIdx.x);
    const uint32_t across = blockIdx.x - down * tiling.tiles_across.value;
    const uint32_t row =
        (down << tiling.height_log2) + (threadIdx.x / 2 & ((1 << tiling.height_log2) - 1));
    if (row >= tiling.rows) return;
    const auto first_pack = [&](uint32_t r) { return r * tiling.row_length / (2 * N) * 2; };
    if (row + 1 < tiling.rows) end = first_pack(row + 1);
#pragma unroll
    for (int u = 0; u < kUnroll; ++u) {
      const uint32_t pair = (across * kTilePacks + u * kThreads + threadIdx.x) / 2;
      pack[u] = first_pack(row) + (pair >> tiling.height_log2) * 2 + threadIdx.x % 2;
    }
  }
  if (pack[0] >= end) return;

  uint32_t index[kUnroll];
  int stored = 0;
#pragma unroll
  for (int u = 0; u < kUnroll; ++u) {
    stored += pack[u] < end;
    index[u] = max((pack[u] < end ? pack[u] : pack[0]) * N, tiling.head) - tiling.head;
  }
  Pack<B> result[kUnroll];
  evaluate<kUnary, kDense>(job, index, N, result);
#pragma unroll
  for (int u = 0; u < kUnroll; ++u) {
    const uint32_t lanes = index[u] == 0 ? N - tiling.head : N;
    if (u < stored) store(job, index[u], min(lanes, job.size - index[u]), result[u]);
  }
}

}  // namespace

void launch_map(const Gpu& gpu, const Job& job, int bits, uint32_t row_length) {
  const uint32_t lanes = 128 / bits;
  MapTiling tiling{};
  tiling.head = job.out.kind == Access::Kind::flat ? lanes_past_pack(job.out, bits) : 0;
  tiling.packs = ceil_div(job.size + tiling.head, lanes);
  uint32_t blocks = ceil_div(tiling.packs, kTilePacks);
  // With shorter rows, a block that takes packs in order already spans many.
  if (row_length < job.size && row_length >= 8 * lanes) {
    tiling.row_length = row_length;
    tiling.rows = job.size / row_length;
    const uint32_t height =
        std::min(std::bit_ceil(tiling.rows), kTransposeRows * (bits < 16 ? 2 : 1));
    tiling.height_log2 = std::countr_zero(height);
    // Rows start on pairs of packs, and the last takes what that and the head leave over.
    tiling.tiles_across = Divisor(ceil_div(row_length / lanes + 4, kTilePacks / height));
    blocks = ceil_div(tiling.rows, height) * tiling.tiles_across.value;
  }
  with_variant(job, bits, [&](auto width, auto unary, auto dense) {
    gpu.launch(map_kernel<width, unary, dense>, blocks, job, tiling);
  });
}

}  // namespace ndops::cuda
