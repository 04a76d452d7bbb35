// Maps with plain rows: nothing is gathered, and the results go straight to `out`.

#include "cpu/route.h"
#include "cpu/rows.h"
#include "cpu/traffic.h"

namespace ndops::cpu {
namespace {

[[gnu::noinline]] void run_rows(const Plan& plan, int widest) {
  const Traffic traffic(plan);
  const int threads = threads_for(traffic.effort);
  const int64_t share = (plan.size() + threads - 1) / threads;
  const TileShape shape =
      TileShape(plan).fill(plan, std::min(lanes_in(kRowsTileBytes, widest), share), threads);
  const int64_t block = RowRunner::block_for(plan, traffic.level);
  const bool stream = traffic.stream && has_rows_to_stream(plan);
  const Tiling tiling(plan, shape);
  Work work(tiling.count, traffic.effort, threads);
  work.run([&, block, stream](int part) {
    prefetch_job(plan, work, traffic, tiling);
    StackScratch scratch;
    Interpreter interpreter(plan, scratch, block, RowRunner::scalars(plan));
    RowRunner rows(plan, interpreter, scratch, block, traffic.ahead_each, traffic.level);
    rows.prefetches_results = traffic.stream && !stream;
    const int width = lane_bytes(plan.out.dtype);
    for_each_tile(plan, tiling, work, part, [&](const Tile& tile) {
      rows.run(tile, plan.out.data + tile.offset(plan.out) * width, plan.out.stride, stream);
    });
    if (stream) end_streaming();
  });
}

[[gnu::noinline, gnu::flatten]] void run_one_block(const Plan& plan) {
  StackScratch scratch;
  Interpreter interpreter(plan, scratch, plan.extent[0], RowRunner::scalars(plan));
  RowRunner(plan, interpreter, scratch, plan.extent[0])
      .run_row(plan.out.data, plan.extent[0], false);
}

}  // namespace

void run_blocks(const Plan& plan) {
  const int widest = plan.widest_lane();
  plan.rank == 1 && plan.extent[0] * widest <= kBlockBytes ? run_one_block(plan)
                                                           : run_rows(plan, widest);
}

}  // namespace ndops::cpu
