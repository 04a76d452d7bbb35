// The general route for maps, and the repacking that can come before any.

#include "cpu/evaluator.h"
#include "cpu/pool.h"
#include "cpu/route.h"
#include "cpu/run.h"

namespace ndops::cpu {
namespace {

/// The loops of a copy of `x` into the plan's order, where it has the strides `dense`.
void repacking_loops(const Plan& plan, const Operand& x, int64_t* dense, Loops& loops) {
  int64_t count = 1;
  for (int axis = plan.rank; axis-- > 0;) {
    dense[axis] = x.stride[axis] == 0 ? 0 : count;
    if (dense[axis] == 0) continue;
    loops.add(plan.extent[axis], count, x.stride[axis]);
    count *= plan.extent[axis];
  }
}

/// Whether one tile could read a byte of float4 while another writes its other half.
bool tiles_share_bytes(const Plan& plan) {
  if (!plan.out.is_packed() || !writes_in_place(plan)) return false;
  const int64_t stride = plan.out.stride[0];
  return plan.rank > 1 || (stride % 2 != 0 && (stride != 1 || plan.out.nibble % 2 != 0));
}

}  // namespace

void run_tiles(const Plan& plan) {
  const Traffic traffic(plan);
  const int threads = tiles_share_bytes(plan)
                          ? 1
                          : threads_for(traffic.effort * (plan.is_copy() ? 1 : kBufferEffort));
  const TileShape shape = buffered_tile(plan, traffic.stream, threads);
  const Tiling tiling(plan, shape);
  Work work(tiling.count, traffic.effort, threads);
  work.run([&](int part) {
    prefetch_job(plan, work, traffic, shape.elements, tiling);
    StackScratch scratch;
    Evaluator evaluator(plan, scratch, shape, traffic);
    Writer writer(plan, scratch.take(shape.elements * lane_bytes(plan.out.dtype)), traffic.stream);
    for_each_tile(plan, tiling, work, part, [&](const Tile& tile) {
      writer.finish(evaluator.evaluate(tile, writer.begin(tile)));
    });
  });
}

bool is_worth_repacking(const Plan& plan, const Operand& x) {
  const int64_t elements = plan.size(x);
  if (x.is_packed() || kRepackReads * elements > plan.size() ||
      elements * lane_bytes(x.dtype) > kRepackBytes / plan.num_inputs) {
    return false;
  }
  int64_t dense[kMaxAxes];
  Loops loops;
  repacking_loops(plan, x, dense, loops);
  return !loops.is_run();
}

/// A repacked input needs no gather, and more loops may merge.
void run_repacked(Plan& plan) {
  Scratch scratch;
  for (Operand& x : plan.inputs()) {
    if (!is_worth_repacking(plan, x)) continue;
    int64_t dense[kMaxAxes];
    Mover mover;
    repacking_loops(plan, x, dense, mover.loops);
    mover.prepare(lane_bytes(x.dtype));
    std::byte* const repacked = scratch.take(plan.size(x) * lane_bytes(x.dtype));
    mover.run(repacked, {x.data});
    x.data = repacked;
    std::copy_n(dense, plan.rank, x.stride);
  }
  simplify(plan);
  run(plan);
}

}  // namespace ndops::cpu
