// Elementwise plans: tile by tile, read, run the program, write.

#include <bit>
#include <cstring>

#include "cpu/evaluator.h"
#include "cpu/pool.h"
#include "cpu/run.h"
#include "cpu/traffic.h"

namespace ndops::cpu {
namespace {

/// The most that a tile which needs no buffer holds.
constexpr int64_t kDirectTileBytes = 32 << 10;
constexpr int64_t kLongRowBytes = 256;

/// The element at `from`, repeated to fill a word.
uint64_t repeated(const std::byte* from, int width) {
  const auto spread = [&]<class T>(T element) {
    std::memcpy(&element, from, sizeof element);
    return element * (~uint64_t{0} / T(~T()));
  };
  return width == 1   ? spread(uint8_t{})
         : width == 2 ? spread(uint16_t{})
         : width == 4 ? spread(uint32_t{})
                      : spread(uint64_t{});
}

template <class Visit>
void for_each_tile(const Plan& plan, const Tiling& tiling, Work& work, int part,
                   const Visit& visit) {
  Tile tile(plan, tiling);
  work.claim(part, [&](int64_t begin, int64_t end) {
    for (tile.seek(begin); begin < end; ++begin, tile.next()) visit(tile);
  });
}

/// Whether one kernel call does the inner loop, from the inputs straight to `out`.
bool needs_no_buffer(const Plan& plan) {
  const int inner = plan.rank - 1;
  bool direct = plan.out.stride[inner] == 1 && !is_coded(plan, plan.dtype) &&
                !is_coded(plan, plan.out_dtype) &&
                plan.num_steps + (plan.result.sign != Sign::keep) <= 1;
  for (int i = 0; i < plan.num_inputs; ++i) {
    direct &=
        plan.in[i].stride[inner] == 1 || (plan.in[i].stride[inner] == 0 && plan.num_steps == 1);
  }
  return direct;
}

/// Whether going row by row is quicker than gathering rows into tiles.
bool has_long_rows(const Plan& plan) {
  const int64_t bytes = plan.extent[plan.rank - 1] * lane_bytes(plan.dtype);
  // Streamed rows pay for a partial cache line each.
  return bytes >= 3 << 10 || (bytes >= kLongRowBytes && !Traffic(plan).stream);
}

/// A plan that needs no buffer has at most two inputs. Offsets are in elements.
struct Rows {
  int64_t count, length, out, in[2];
};

void run_rows(const Plan& plan, const Rows& rows, bool stream) {
  const int width = lane_bytes(plan.dtype), out_width = lane_bytes(plan.out_dtype);
  const int inner = plan.rank - 1;
  const auto pitch = [&](const Operand& x) { return inner > 0 ? x.stride[inner - 1] : 0; };
  // Where rows do not follow one another in memory, what comes next is a later row.
  const int64_t bytes = rows.length * width;
  const bool whole_rows = inner > 0 && rows.length == plan.extent[inner];
  const int64_t rows_ahead = kAhead >> std::bit_width<uint64_t>(std::min(bytes, kAhead) / 2);
  alignas(64) uint64_t copies[2][kDirectTileBytes / kLongRowBytes][8];
  Input values[3];
  for (int i = 0; i < plan.num_inputs; ++i) {
    const Operand& x = plan.in[i];
    const std::byte* from = x.data + rows.in[i] * width;
    const int64_t step = pitch(x) * width;
    if (x.stride[inner] != 0) {
      values[i] = {from, whole_rows && step != bytes ? rows_ahead * step : kAhead, false, step};
      continue;
    }
    for (int64_t row = 0; row < rows.count; ++row) {
      std::ranges::fill(copies[i][row], repeated(from + row * step, width));
    }
    values[i] = {reinterpret_cast<const std::byte*>(copies[i]), 0, true, sizeof copies[i][0]};
  }
  const Run run = {plan.out.data + rows.out * out_width, rows.length * out_width, stream,
                   rows.count, pitch(plan.out) * out_width};
  const Input result = run_program(plan, plan.result.sign, values, rows.length, run);
  if (!plan.is_copy()) return;
  copy_runs({run.to, result.data, {run.rows, 1}, {run.pitch}, {result.pitch}, result.ahead},
            run.bytes, stream);
}

void run_range(const Plan& plan, int64_t begin, int64_t end, bool stream) {
  const auto start = [&](int i) { return i < plan.num_inputs ? begin * plan.in[i].stride[0] : 0; };
  run_rows(plan, {1, end - begin, begin, {start(0), start(1)}}, stream);
}

void run_one_loop(const Plan& plan) {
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

void run_long_rows(const Plan& plan) {
  const Traffic traffic(plan);
  const int threads = threads_for(traffic.total()), inner = plan.rank - 1;
  const int64_t budget = kDirectTileBytes / lane_bytes(plan.dtype);
  TileShape shape(plan);
  shape.widen(plan, inner, budget, 1);
  shape.widen(plan, inner - 1, budget / shape.elements, threads);
  const Tiling tiling(plan, shape);
  Work work(tiling.count, traffic.total(), threads);
  work.run([&](int part) {
    warm(plan, work, traffic, inner, tiling);
    for_each_tile(plan, tiling, work, part, [&](const Tile& tile) {
      Rows rows = {tile.extent()[inner - 1], tile.extent()[inner], tile.offset(plan.out)};
      for (int i = 0; i < plan.num_inputs; ++i) rows.in[i] = tile.offset(plan.in[i]);
      run_rows(plan, rows, traffic.stream);
    });
    if (traffic.stream) end_streaming();
  });
}

void run_tiled(const Plan& plan) {
  const Traffic traffic(plan);
  const int threads = threads_for(traffic.total() * (plan.is_copy() ? 1 : 2));  // Two passes in L1.
  const TileShape shape = buffered_tile(plan, traffic.tile_bytes(), threads);
  const Tiling tiling(plan, shape);
  Work work(tiling.count, traffic.total(), threads);
  work.run([&](int part) {
    warm(plan, work, traffic, shape.elements, tiling);
    Scratch scratch;
    Evaluator evaluator(plan, scratch, shape.elements);
    Writer writer(plan, scratch.take(shape.elements * lane_bytes(plan.out_dtype)), traffic.stream);
    for_each_tile(plan, tiling, work, part, [&](const Tile& tile) {
      writer.finish(evaluator.evaluate(tile, plan.result.sign, writer.begin(tile)));
    });
  });
}

}  // namespace

void run_map(const Plan& plan) {
  const bool direct = needs_no_buffer(plan);
  const int64_t length = plan.extent[plan.rank - 1];
  if (direct && plan.rank == 1) {
    return length <= 2048 ? run_range(plan, 0, length, false) : run_one_loop(plan);
  }
  if (run_small(plan)) return;
  if (direct && has_long_rows(plan)) return run_long_rows(plan);
  run_tiled(plan);
}

}  // namespace ndops::cpu
