// Reductions down tall columns. A block lays a window of 256 packs over a slab and slides it down
// the rows, so that each lane of each thread stays in one column; then it folds the window.

#include <numeric>

#include "cuda/reduce.cuh"

namespace ndops::cuda {
namespace {

struct ColumnTiling {
  uint32_t rows, row_length;
  uint32_t height, width;  ///< Of the window.
  Divisor pitch;           ///< The window's lanes per row: `width`, or that in whole packs.
  Divisor tiles_across;
  uint32_t columns;
  Fold fold;
  Split split;
};

template <int B, bool kUnary, bool kDense>
__global__ void __launch_bounds__(kThreads, blocks_per_multiprocessor(kUnary))
    columns_kernel(const __grid_constant__ Job job, const __grid_constant__ ColumnTiling tiling) {
  constexpr uint32_t N = kPackLanes<B>;
  const uint32_t slab = tiling.tiles_across.quotient(tiling.split.tile());
  const uint32_t across = tiling.split.tile() - slab * tiling.tiles_across.value;
  const uint32_t left = across * tiling.width;
  const uint32_t width = min(tiling.width, tiling.row_length - left);
  const uint32_t y = tiling.pitch.quotient(threadIdx.x * N);
  const uint32_t x = threadIdx.x * N - y * tiling.pitch.value;
  const bool active = y < tiling.height && x < width;
  const uint32_t needed = tiling.pitch.value % N == 0 ? min(N, width - x) : N;

  Pack<B> best[1] = {};
  if (active) {
    const uint32_t start = (slab * tiling.rows + y) * tiling.row_length + left + x;
    const uint32_t step = kUnroll * tiling.height;
#pragma unroll 1
    for (uint32_t top = tiling.split.part() * step; top < tiling.rows;
         top += tiling.split.parts * step) {
      // Reading a row twice changes no maximum, so the last windows overlap.
      uint32_t index[kUnroll];
#pragma unroll
      for (int u = 0; u < kUnroll; ++u) {
        const uint32_t row = min(top + u * tiling.height, tiling.rows - tiling.height);
        index[u] = start + row * tiling.row_length;
      }
      Pack<B> keys[kUnroll];
      evaluate_keys<kUnary, kDense>(job, index, needed, keys);
#pragma unroll
      for (const Pack<B>& pack : keys) keep_larger(best[0], pack);
    }
  }

  const uint32_t first_column = across * tiling.fold.columns.value;
  const uint32_t first = slab * tiling.columns + first_column;
  if (tiling.height == 1 && tiling.fold.run == 1 && tiling.split.parts == 1) {
    if (!active) return;
    if (job.merge) keep_larger(best[0], earlier_keys<B>(job, first + x));
    transform(best, [&](Word<B> keys) { return from_keys<B>(keys, job.orders[0]); });
    return store(job, first + x, min(N, width - x), best[0]);
  }
  __shared__ KeyTile<B, kThreads> window;
  window.put(threadIdx.x, best[0]);
  __syncthreads();
  const TileOutputs<B> outputs{job, tiling.split, first,
                               min(tiling.fold.columns.value, tiling.columns - first_column)};
  fold_tile<B>(window.keys, tiling.fold, outputs.count,
               [&](uint32_t at, Word<B> keys) { outputs.offer(at, keys); });
  outputs.finish();
}

}  // namespace

void launch_columns(const Gpu& gpu, const Job& job, int bits, const Reduction& shape) {
  const uint32_t lanes = 128 / bits;
  ColumnTiling tiling{shape.rows, shape.columns * shape.run};
  tiling.columns = shape.columns;

  // The widest window needs no folding, but a narrow one makes more tiles of fewer outputs.
  const uint32_t packs = ceil_div(tiling.row_length, lanes);
  const bool plenty =
      shape.slabs * ceil_div(packs, kThreads) >= kPlentyWaves * resident_blocks(gpu, job);
  const uint32_t most_packs = plenty ? kThreads : std::max(kWindowPacks, kThreads / shape.rows);
  const uint32_t most_columns = std::max(most_packs * lanes / shape.run, 1U);
  uint32_t columns = ceil_div(shape.columns, ceil_div(shape.columns, most_columns));
  // Tiles start on packs where they can.
  const uint32_t unit = lanes / std::gcd(shape.run, lanes);
  columns = std::min({ceil_div(columns, unit) * unit, most_columns, shape.columns});
  tiling.width = columns * shape.run;
  tiling.tiles_across = Divisor(ceil_div(shape.columns, columns));

  // Short rows follow each other without padding, and a pack spans several.
  const bool dense = columns == shape.columns && packs <= kDensePacks;
  tiling.pitch = Divisor(dense ? tiling.width : ceil_div(tiling.width, lanes) * lanes);
  tiling.height = kThreads * lanes / tiling.pitch.value;
  if (dense) tiling.height -= tiling.height % (lanes / std::gcd(tiling.width, lanes));
  tiling.height = std::min(tiling.height, shape.rows);
  tiling.fold = Fold({1, tiling.height, columns, shape.run}, tiling.pitch.value, bits);

  const auto memory = tiling.split.plan(gpu, job, bits, shape.slabs * tiling.tiles_across.value,
                                        columns, ceil_div(shape.rows, kUnroll * tiling.height));
  with_variant(job, bits, [&](auto width, auto unary, auto dense) {
    gpu.launch(columns_kernel<width, unary, dense>, tiling.split.blocks(), job, tiling);
  });
}

}  // namespace ndops::cuda
