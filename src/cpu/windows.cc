// A copy, sign action or bare extremum, from strided inputs straight to `out`.

#include <bit>
#include <cstdlib>

#include "cpu/route.h"
#include "cpu/tile_io.h"
#include "cpu/traffic.h"

namespace ndops::cpu {
namespace {

/// The prefetch distance for `x`: the offset in bytes to the element that is read about `bytes`
/// later. It lies along the innermost loop that is long enough for few prefetches to leave it.
int64_t distance_ahead(const Plan& plan, const int64_t* extent, const Operand& x, int64_t bytes) {
  const int width = lane_bytes(x.dtype);
  int64_t distance = 0, read = width;
  for (int axis = plan.rank; bytes > 0 && axis-- > 0;) {
    const int64_t step = x.stride[axis] * width;
    if (step == 0) continue;
    read = std::max(read, std::min<int64_t>(std::abs(step), kLine));
    distance = step * std::max<int64_t>(bytes >> (std::bit_width<uint64_t>(read) - 1), 1);
    read *= extent[axis];
    if (read >= 4 * bytes) break;
  }
  return distance;
}

}  // namespace

void prepare_windows(const Plan& plan, const int64_t* extent, const int64_t* a_strides,
                     const int64_t* b_strides, Mover& mover) {
  const Step& step = plan.program.steps[0];
  const std::optional<Extremum> extremum = plan.is_copy() ? std::nullopt : as_extremum(step.op);
  mover.loops.assign(plan.rank, extent, plan.out.stride, a_strides, extremum ? b_strides : nullptr);
  if (plan.is_copy()) return mover.prepare(lane_bytes(plan.out.dtype));
  mover.prepare(step.to, step.a.sign, extremum);
}

/// A transposed input goes through a buffer.
void run_window_tiles(const Plan& plan) {
  const Traffic traffic(plan);
  const Operand* const transposed = transposed_input(plan);
  const int width = lane_bytes(plan.out.dtype),
            threads = threads_for(traffic.total * kWindowEffort);
  const TileShape shape = transposed != nullptr
                              ? buffered_tile(plan, traffic.stream, threads)
                              : TileShape(plan).fill(plan, kWindowTileBytes / width, threads);
  const Tiling tiling(plan, shape);
  Work work(tiling.count, traffic.total, threads);
  work.run([&, transposed, width, traffic](int part) {
    prefetch_job(plan, work, tiling);
    const Operand &a = window_source(plan, 0), &b = window_source(plan, 1);
    const int64_t* const walked = transposed != nullptr ? shape.size : plan.extent;
    const int64_t a_ahead = distance_ahead(plan, walked, a, traffic.ahead_each);
    const int64_t b_ahead = distance_ahead(plan, walked, b, traffic.ahead_each);
    Scratch scratch;
    std::optional<Reader> reader;
    if (transposed != nullptr) {
      reader.emplace(plan, *transposed, scratch, shape.elements, nullptr, 0, traffic.level);
    }
    Mover mover;
    uint64_t key = Tile::kNoShape;
    for_each_tile(plan, tiling, work, part, [&](const Tile& tile) {
      const auto strides = [&](const Operand& x) {
        return &x == transposed ? tile.dense() : x.stride;
      };
      const auto find = [&](const Operand& x, int64_t ahead) {
        return &x == transposed ? reader->read(tile)
                                : Input{x.data + tile.offset(x) * width, ahead, traffic.level};
      };
      if (std::exchange(key, tile.shape_key()) != tile.shape_key()) {
        prepare_windows(plan, tile.extent(), strides(a), strides(b), mover);
      }
      const Input first = find(a, a_ahead);
      mover.run(plan.out.data + tile.offset(plan.out) * width, first, traffic.stream,
                &a == &b ? first : find(b, b_ahead));
    });
    if (traffic.stream) end_streaming();
  });
}

}  // namespace ndops::cpu
