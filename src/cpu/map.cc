// Elementwise plans: the choice of a driver, and those for one dense loop and for any plan.

#include <cstring>

#include "cpu/evaluator.h"
#include "cpu/pool.h"
#include "cpu/run.h"
#include "cpu/traffic.h"

namespace ndops::cpu {
namespace {

/// Whether one kernel call can take the inputs straight to `out`.
bool is_one_call(const Plan& plan) {
  return plan.out.stride[plan.rank - 1] == 1 && !is_coded(plan, plan.dtype) &&
         !is_coded(plan, plan.out_dtype) && plan.num_steps + (plan.result.sign != Sign::keep) <= 1;
}

/// Elements `begin` to `end` of a plan that is one dense loop and one call.
void run_range(const Plan& plan, int64_t begin, int64_t end, bool stream, int64_t ahead) {
  const int width = lane_bytes(plan.dtype), out_width = lane_bytes(plan.out_dtype);
  Input values[3];
  for (int i = 0; i < plan.num_inputs; ++i) values[i] = {plan.in[i].data + begin * width, ahead};
  const Run run = {plan.out.data + begin * out_width, (end - begin) * out_width, stream};
  if (!plan.is_copy()) {
    run_program(plan, plan.result.sign, values, end - begin, run);
  } else if (ahead > 0) {
    apply_sign(run, values[0], plan.dtype, Sign::keep);
  } else {
    std::memmove(run.to, values[0].data, run.bytes);
  }
}

void run_dense(const Plan& plan) {
  constexpr int64_t kGrain = 256;
  const int64_t size = plan.extent[0];
  if (size <= 2048 || (plan.is_copy() && size * lane_bytes(plan.dtype) <= 32 << 10)) {
    return run_range(plan, 0, size, false, 0);
  }
  const Traffic traffic(plan);
  Work work((size + kGrain - 1) / kGrain, traffic.total, threads_for(traffic.total));
  work.run([&](int part) {
    warm(plan, work, traffic, size);
    work.claim(part, [&](int64_t begin, int64_t end) {
      run_range(plan, begin * kGrain, std::min(end * kGrain, size), traffic.stream,
                traffic.ahead_each);
    });
    if (traffic.stream) end_streaming();
  });
}

/// Tile by tile: read, run the program, write.
void run_tiled(const Plan& plan) {
  const Traffic traffic(plan);
  const int threads = threads_for(traffic.total * (plan.is_copy() ? 1 : 2));  // Two passes in L1.
  const TileShape shape = buffered_tile(plan, traffic.stream, threads);
  const Tiling tiling(plan, shape);
  Work work(tiling.count, traffic.total, threads);
  work.run([&](int part) {
    warm(plan, work, traffic, shape.elements, tiling);
    Scratch scratch;
    Evaluator evaluator(plan, scratch, shape.elements, traffic.ahead_each);
    Writer writer(plan, scratch.take(shape.elements * lane_bytes(plan.out_dtype)), traffic.stream);
    for_each_tile(plan, tiling, work, part, [&](const Tile& tile) {
      writer.finish(evaluator.evaluate(tile, plan.result.sign, writer.begin(tile)));
    });
  });
}

/// A small input that the loops read many times is first copied into their order, if it lies in
/// another. Then it needs no gather, and more loops may merge.
bool run_repacked(const Plan& plan) {
  constexpr int64_t kMostBytes = 256 << 10;
  const int width = lane_bytes(plan.dtype);
  for (int i = 0; i < plan.num_inputs && bits(plan.dtype) >= 8; ++i) {
    const Operand& x = plan.in[i];
    const int64_t elements = plan.size(x);
    if (4 * elements > plan.size() || elements * width > kMostBytes / plan.num_inputs) continue;
    int64_t dense[kMaxAxes], count = 1;
    Mover mover;
    for (int axis = plan.rank; axis-- > 0;) {
      dense[axis] = x.stride[axis] == 0 ? 0 : count;
      if (dense[axis] == 0) continue;
      mover.loops.add(plan.extent[axis], count, x.stride[axis]);
      count *= plan.extent[axis];
    }
    if (mover.loops.is_run()) continue;
    Scratch scratch;
    Plan repacked = plan;
    repacked.in[i].data = scratch.take(elements * width);
    std::copy_n(dense, plan.rank, repacked.in[i].stride);
    mover.prepare(width);
    mover.run(repacked.in[i].data, {x.data, 0});
    simplify(repacked);
    run_map(repacked);
    return true;
  }
  return false;
}

}  // namespace

void run_map(const Plan& plan) {
  if (plan.rank > 1 && plan.num_inputs > 1 && plan.size() > 4096 && run_repacked(plan)) return;
  if (is_one_call(plan)) {
    const auto dense = [](const Operand& x) { return x.stride[0] == 1; };
    if (plan.rank == 1 && std::all_of(plan.in, plan.in + plan.num_inputs, dense)) {
      return run_dense(plan);
    }
    if (run_strided(plan)) return;
  }
  if (!run_small(plan)) run_tiled(plan);
}

}  // namespace ndops::cpu
