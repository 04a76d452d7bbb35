// The tiles of a reduction to an extremum, and its driver.

#include "cpu/folder.h"
#include "cpu/reducer.h"

namespace ndops::cpu {

/// The first fold removes the longest reduced loop, so that adds no keys, and can be as long as the
/// threads allow. The other loops are cut to keep the keys in L1.
TileShape in_place_tile(const Plan& plan, int threads, int64_t most_bytes) {
  int first = -1;
  for (int axis = 0; axis < plan.rank; ++axis) {
    if (plan.out.stride[axis] == 0 && (first < 0 || plan.extent[axis] > plan.extent[first]))
      first = axis;
  }
  const int64_t width = lane_bytes(plan.out.dtype) * plan.in[0].stride[plan.rank - 1];
  const int64_t budget = std::min<int64_t>(
      most_bytes / width,
      threads == 1 ? plan.size() : static_cast<int64_t>(plan.size() * kInPlaceShare / threads));
  TileShape shape(plan);
  int64_t keys = 1;
  for (int axis = plan.rank; axis-- > 0;) {
    const int64_t extent = plan.extent[axis];
    int64_t most = extent * shape.elements <= budget ? extent : budget / shape.elements;
    if (axis != first && most * keys * width > kKeyBytes) most = kKeyBytes / (keys * width);
    shape.widen(plan, axis, most, threads);
    if (axis != first) keys *= shape.size[axis];
    if (axis <= first && shape.size[axis] < extent) break;
  }
  return shape;
}

double fold_effort(const Plan& plan, const FoldSource& source) {
  const bool long_runs = plan.extent[plan.rank - 1] * lane_bytes(plan.out.dtype) >= kShortRowBytes;
  return source.in_place() && long_runs ? 1 : kBufferEffort;
}

bool can_reduce_in_place(const Plan& plan) {
  const int64_t* strides = plan.in[0].stride;
  if (strides[plan.rank - 1] > kSparsestColumns || !FoldSource().list_terms(plan)) return false;
  Loops loops;
  reduction_loops(plan, plan.extent, strides, loops);
  return folds_well(loops, lane_bytes(plan.out.dtype));
}

void reduce(Plan& plan, Route route) {
  const FoldJob job(plan, route, kInPlaceTileBytes);
  Reducer(job, plan, job.shape, job.traffic.effort, job.threads).run(job.key_bytes);
}

}  // namespace ndops::cpu
