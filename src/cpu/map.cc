// Elementwise plans: tile by tile, read, run the program, write.

#include "cpu/evaluator.h"
#include "cpu/pool.h"
#include "cpu/run.h"

namespace ndops::cpu {
namespace {

/// Whether one kernel call does the inner loop, from the inputs straight to `out`.
bool needs_no_buffer(const Plan& plan) {
  const int inner = plan.rank - 1;
  bool direct = plan.out.stride[inner] == 1 && !is_coded(plan, plan.dtype) &&
                !is_coded(plan, plan.out_dtype) &&
                plan.num_steps + (plan.result.sign != Sign::keep) <= 1;
  for (int i = 0; i < plan.num_inputs; ++i) direct &= plan.in[i].stride[inner] == 1;
  return direct;
}

/// Elements `begin` to `end` of a plan that is one loop and needs no buffer.
void run_range(const Plan& plan, int64_t begin, int64_t end, bool stream) {
  const int width = lane_bytes(plan.out_dtype);
  const Run run = {plan.out.data + begin * width, (end - begin) * width, stream};
  Input values[kMaxInputs + 1];
  for (int i = 0; i < plan.num_inputs; ++i) {
    values[i] = {plan.in[i].data + begin * lane_bytes(plan.dtype), kAhead};
  }
  const Input result = run_program(plan, plan.result.sign, values, end - begin, run);
  if (result.data != run.to)
    copy_runs({run.to, result.data, {1, 1}, {}, {}, kAhead}, run.bytes, stream);
}

void run_dense(const Plan& plan) {
  constexpr int64_t kGrain = 256;
  const Traffic traffic(plan);
  const int64_t size = plan.extent[0];
  Work work((size + kGrain - 1) / kGrain, traffic.total(), threads_for(traffic.total()));
  work.run([&](int part) {
    warm(plan, work, traffic, size);
    work.claim(part, [&](int64_t begin, int64_t end) {
      run_range(plan, begin * kGrain, std::min(end * kGrain, size), traffic.stream);
    });
    if (traffic.stream) end_streaming();
  });
}

void run_tiled(const Plan& plan) {
  const Traffic traffic(plan);
  const int threads = threads_for(traffic.total());
  const TileShape shape = buffered_tile(plan, traffic.tile_bytes(), threads);
  const Tiling tiling(plan, shape);
  Work work(tiling.count, traffic.total(), threads);
  work.run([&](int part) {
    warm(plan, work, traffic, shape.elements, tiling);
    Scratch scratch;
    Evaluator evaluator(plan, scratch, shape.elements);
    Writer writer(plan, scratch.take(shape.elements * lane_bytes(plan.out_dtype)), traffic.stream);
    Tile tile(plan, tiling);
    work.claim(part, [&](int64_t begin, int64_t end) {
      for (tile.seek(begin); begin < end; ++begin, tile.next()) {
        writer.finish(evaluator.evaluate(tile, plan.result.sign, writer.begin(tile)));
      }
    });
  });
}

}  // namespace

void run_map(const Plan& plan) {
  if (plan.rank > 1 || !needs_no_buffer(plan)) {
    if (!run_small(plan)) run_tiled(plan);
    return;
  }
  if (plan.extent[0] <= 2048) return run_range(plan, 0, plan.extent[0], false);
  run_dense(plan);
}

}  // namespace ndops::cpu
