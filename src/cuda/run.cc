// Chooses the kernel for a plan, and cuts up the plans that are too large for one launch.

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "cuda/backend.h"
#include "cuda/kernels.h"
#include "plan/builder.h"

namespace ndops::cuda {
namespace {

/// The length of the rows across which an input is contiguous, if any input is transposed.
uint32_t transposed_row_length(const Plan& plan) {
  for (const Operand& in : plan.inputs()) {
    const int64_t inner = std::abs(in.stride[plan.rank - 1]);
    int64_t length = 1, least = inner, found = 0;
    for (int axis = plan.rank - 1; axis >= 0; length *= plan.extent[axis--]) {
      const int64_t stride = std::abs(in.stride[axis]);
      if (stride == 0 || stride >= least) continue;
      least = stride;
      found = length;
    }
    if (found != 0) return found;
  }
  return plan.size();
}

bool launch_elementwise(const Gpu& gpu, const Plan& plan) {
  int order[kMaxAxes];
  std::iota(order, order + plan.rank, 0);
  Job job;
  if (!describe(plan, {order, order + plan.rank}, job)) return false;
  if (is_packable(plan)) {
    launch_map(gpu, job, bits(plan.out.dtype), transposed_row_length(plan));
  } else {
    launch_general(gpu, job, plan);
  }
  return true;
}

bool launch_reduction(const Gpu& gpu, const Plan& plan, bool merge) {
  enum Group : uint8_t { kSlabs, kRows, kColumns, kRun };
  Group group_of[kMaxAxes];
  uint32_t extent[4] = {1, 1, 1, 1};
  for (int axis = plan.rank - 1; axis >= 0; --axis) {
    if (plan.out.stride[axis] == 0) {
      group_of[axis] = extent[kColumns] == 1 ? kRun : kRows;
    } else {
      group_of[axis] = extent[kRows] == 1 ? kColumns : kSlabs;
    }
    extent[group_of[axis]] *= plan.extent[axis];
  }
  Reduction shape{extent[kSlabs], extent[kRows], extent[kColumns], extent[kRun]};
  if (shape.rows == 1) std::swap(shape.slabs, shape.columns);

  const int width = bits(plan.out.dtype);
  const uint64_t run_bytes = uint64_t{shape.run} * width / 8;
  const uint64_t slab_bits = uint64_t{shape.rows} * shape.columns * shape.run * width;
  const bool fits_tile = slab_bits <= kTilePacks * 128;
  const bool long_runs = run_bytes >= (fits_tile ? kSlabRunBytes : kColumnRunBytes);

  int order[kMaxAxes], rank = 0;
  for (const Group group :
       {kSlabs, long_runs ? kColumns : kRows, long_runs ? kRows : kColumns, kRun}) {
    for (int axis = 0; axis < plan.rank; ++axis) {
      if (group_of[axis] == group) order[rank++] = axis;
    }
  }
  Job job;
  if (!describe(plan, {order, order + rank}, job)) return false;
  job.merge = merge;
  (long_runs ? launch_runs : fits_tile ? launch_slabs : launch_columns)(gpu, job, width, shape);
  return true;
}

/// The axis to halve so that indices and offsets come nearer to fitting a job; -1 if they do.
int oversized_axis(const Plan& plan) {
  for (int i = -1; i < plan.num_inputs; ++i) {
    const Operand& operand = i < 0 ? plan.out : plan.in[i];
    int64_t span = 0, longest = 0;
    int found = -1;
    for (int axis = 0; axis < plan.rank; ++axis) {
      const int64_t length = (plan.extent[axis] - 1) * std::abs(operand.stride[axis]);
      span += length;
      if (length <= longest) continue;
      longest = length;
      found = axis;
    }
    if (span >= kMaxIndex) return found;
  }
  if (plan.size() <= kMaxIndex) return -1;
  return std::max_element(plan.extent, plan.extent + plan.rank) - plan.extent;
}

/// The axis that the fewest halvings remove.
int shortest_axis(const Plan& plan) {
  const auto shorter = [](int64_t a, int64_t b) { return a > 1 && (a < b || b == 1); };
  return std::min_element(plan.extent, plan.extent + plan.rank, shorter) - plan.extent;
}

void run_piece(const Gpu& gpu, const Plan& plan, bool merge) {
  int axis = oversized_axis(plan);
  if (axis < 0) {
    if (plan.reduces() ? launch_reduction(gpu, plan, merge) : launch_elementwise(gpu, plan)) return;
    axis = shortest_axis(plan);
  }
  int64_t half = plan.extent[axis] / 2;
  if (half > 256) half -= half % 256;  // The second half stays aligned.

  Plan piece = plan;
  piece.extent[axis] = half;
  run_piece(gpu, piece, merge);
  piece.extent[axis] = plan.extent[axis] - half;
  piece.out.advance(half * plan.out.stride[axis]);
  for (Operand& in : piece.inputs()) in.advance(half * in.stride[axis]);
  run_piece(gpu, piece, merge || plan.out.stride[axis] == 0);
}

/// Whether a reduction's kernel can run its steps.
bool reduces_directly(const Plan& plan) {
  if (!plan.program.finds_position) return is_packable(plan);
  const auto ranks = [](const Step& step) { return step.op == Opcode::rank; };
  return !plan.in[0].on_host && std::ranges::all_of(plan.program.all_steps(), ranks);
}

void launch(const Gpu& gpu, const Plan& plan, int device) {
  plan.program.finds_position ? launch_search(gpu, plan, device) : run_piece(gpu, plan, false);
}

/// For any other reduction, a map stores the program's results first.
void reduce_stored(const Gpu& gpu, const Plan& plan, int device) {
  const DType dtype = plan.program.dtype;
  const std::shared_ptr<void> memory = allocate((plan.size() * bits(dtype) / 8 + 4) & -4, device);
  Plan map = plan;
  map.out = {static_cast<std::byte*>(memory.get()), dtype};
  for (int64_t axis = plan.rank - 1, stride = 1; axis >= 0; stride *= plan.extent[axis--]) {
    map.out.stride[axis] = stride;
  }
  Builder(map.program).store_instead();
  run_piece(gpu, map, false);

  Plan reduction = plan;
  reduction.num_inputs = 1;
  reduction.in[0] = map.out;
  reduction.program = {};
  Builder(reduction.program).reduce(*plan.program.reduction, Builder::input(0, dtype));
  reduction.program.finds_position = plan.program.finds_position;
  launch(gpu, reduction, device);
}

}  // namespace

void run(const Plan& plan, int device) {
  const Gpu gpu(device);
  plan.reduces() && !reduces_directly(plan) ? reduce_stored(gpu, plan, device)
                                            : launch(gpu, plan, device);
}

}  // namespace ndops::cuda
