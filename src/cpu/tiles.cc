#include "cpu/tiles.h"

#include <bit>
#include <cmath>
#include <cstdlib>

#include "cpu/kernels.h"
#include "cpu/overrides.h"
#include "cpu/scratch.h"

namespace ndops::cpu {
namespace {

int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

/// The loop outside `taken` along which `x` moves least, or -1.
int fastest_axis(const Plan& plan, const Operand& x, uint64_t taken) {
  int best = -1;
  for (int axis = plan.rank; axis-- > 0;) {
    if (x.stride[axis] == 0 || (taken >> axis & 1) != 0) continue;
    if (best < 0 || std::abs(x.stride[axis]) < std::abs(x.stride[best])) best = axis;
  }
  return best;
}

}  // namespace

const Operand* transposed_input(const Plan& plan) {
  for (const Operand& x : plan.inputs()) {
    int inner = plan.rank - 1;
    if (inner > 0 && x.stride[inner] == 1 &&
        plan.extent[inner] * bits(x.dtype) < 8 * kWideElementBytes) {
      --inner;
    }
    const int fastest = fastest_axis(plan, x, ~uint64_t{0} << (inner + 1));
    if (x.stride[inner] != 0 && fastest != inner) return &x;
  }
  return nullptr;
}

bool has_plain_rows(const Plan& plan) {
  bool plain = plan.program.num_steps > 0, some_dense = false;
  for (const Operand& x : plan.inputs()) {
    const int64_t stride = x.stride[plan.rank - 1];
    plain &= !x.is_packed() && (stride == 0 || stride == 1);
    some_dense |= stride == 1;
  }
  return plain && some_dense;
}

bool has_long_plain_rows(const Plan& plan, int64_t length) {
  return length * plan.widest_lane() >= kLeastBlockBytes && has_plain_rows(plan) &&
         !overrides.no_fast_paths;
}

void TileShape::widen(const Plan& plan, int axis, int64_t most, int threads) {
  const int64_t extent = plan.extent[axis];
  if (most <= size[axis]) return;
  if (size[axis] > 1) elements /= size[axis];
  size[axis] = std::min(extent, most);
  if (most < extent) {
    // The size is rounded to a multiple of `grain`. That makes tiles whole cache lines where the
    // rounding is small, and at least whole bytes of float4.
    const int64_t lines = kTileGrain / std::min(elements & -elements, kTileGrain);
    const auto grain_within = [&](int64_t limit) {
      return std::min<int64_t>(
          lines, std::bit_floor<uint64_t>(std::max(limit, std::min<int64_t>(most, 2))));
    };
    int64_t grain = grain_within(most / 2), count = divide_up(extent, most / grain * grain);
    if (count < kPlentyPerThread * threads && threads > 1) {
      // With few tiles, make them equal in size so that threads finish together.
      grain = grain_within(most / 16);
      count = divide_up(divide_up(extent, most / grain * grain), threads) * threads;
    }
    size[axis] = divide_up(divide_up(extent, count), grain) * grain;
  }
  elements *= size[axis];
}

TileShape& TileShape::fill(const Plan& plan, int64_t budget, int threads) {
  for (int axis = plan.rank; axis-- > 0;) {
    const bool fits = plan.extent[axis] * elements <= budget;
    widen(plan, axis, fits ? plan.extent[axis] : budget / (elements / size[axis]), threads);
    if (size[axis] < plan.extent[axis]) break;
  }
  return *this;
}

TileShape buffered_tile(const Plan& plan, bool stream, int threads) {
  const int width = plan.widest_lane();
  TileShape shape(plan);
  if (plan.reduces() && has_long_plain_rows(plan, plan.extent[plan.rank - 1])) {
    return shape.fill(plan, kRowResultsBytes / lane_bytes(plan.program.dtype), threads);
  }
  int64_t budget = (stream ? kStreamedTileBytes : kTileBytes) / width;
  // float4 is half the size in memory, and a reduction of one input has only one buffer.
  const bool one_buffer = plan.reduces() && plan.num_inputs == 1;
  if (one_buffer || (plan.in[0].is_packed() && width == 1)) budget *= 2;
  if (const Operand* x = plan.size() > budget ? transposed_input(plan) : nullptr) {
    const int buffers = plan.num_inputs + plan.program.num_buffers + 4;
    budget = std::min(kTransposedTileBytes, Scratch::kTileSpace / buffers) / width;
    budget = std::min(budget, divide_up(plan.size(), threads));
    // `side` is the length of the transposed input's runs. In cache, a tile takes whole rows of the
    // inner loop if that leaves those runs a cache line: the other operands then need no gather.
    const int64_t line = kLine / width;
    const int64_t rows = stream ? 0 : budget / plan.extent[plan.rank - 1] / line * line;
    const int64_t side =
        std::min<int64_t>(rows > 0 ? rows : std::sqrt(budget),
                          (stream ? kStreamedTransposedLines : kTransposedLines) * line);
    uint64_t taken = 0;
    for (int axis; (axis = fastest_axis(plan, *x, taken)) >= 0; taken |= uint64_t{1} << axis) {
      shape.widen(plan, axis, side / shape.elements, 1);
      if (shape.size[axis] < plan.extent[axis]) break;
    }
  }
  return shape.fill(plan, budget, threads);
}

Tiling::Tiling(const Plan& plan, const TileShape& shape) {
  for (bool reduced : {true, false}) {
    for (int axis = plan.rank; axis-- > 0;) {
      if ((plan.out.stride[axis] == 0) != reduced || shape.size[axis] == plan.extent[axis])
        continue;
      cuts[num_cuts] = {axis, shape.size[axis], divide_up(plan.extent[axis], shape.size[axis])};
      count *= cuts[num_cuts++].count;
    }
    if (reduced) per_output = count;
  }
}

void Tile::seek(int64_t index) {
  for (int i = 0; i < tiling_.num_cuts; ++i) {
    index_[i] = index % tiling_.cuts[i].count;
    index /= tiling_.cuts[i].count;
  }
  update_shape();
}

void Tile::next() {
  for (int i = 0; i < tiling_.num_cuts && ++index_[i] == tiling_.cuts[i].count; ++i) index_[i] = 0;
  update_shape();
}

void Tile::update_shape() {
  const auto steps = [&](int i) {
    const Tiling::Cut& cut = tiling_.cuts[i];
    return std::min(cut.size, plan_.extent[cut.axis] - index_[i] * cut.size);
  };
  uint64_t ragged = 0;
  for (int i = 0; i < tiling_.num_cuts; ++i)
    ragged = 2 * ragged + (steps(i) < tiling_.cuts[i].size);
  if (ragged == ragged_) return;
  ragged_ = ragged;
  for (int axis = 0; axis < plan_.rank; ++axis) extent_[axis] = plan_.extent[axis];
  for (int i = 0; i < tiling_.num_cuts; ++i) extent_[tiling_.cuts[i].axis] = steps(i);
  elements_ = 1;
  for (int axis = plan_.rank; axis-- > 0; elements_ *= extent_[axis]) dense_[axis] = elements_;
}

}  // namespace ndops::cpu
