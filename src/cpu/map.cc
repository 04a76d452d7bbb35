// Elementwise plans: tile by tile, read, run the program, write.

#include <cstring>

#include "cpu/evaluator.h"
#include "cpu/pool.h"
#include "cpu/run.h"
#include "cpu/traffic.h"

namespace ndops::cpu {
namespace {

/// The most that a tile which needs no buffer holds.
constexpr int64_t kDirectTileBytes = 32 << 10;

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

/// From this length on, a kernel call for each row is quicker than gathering rows into tiles.
int64_t long_row_bytes(const Plan& plan) {
  // Streamed rows pay for a partial cache line each. A copy's gather is all that it has to do, and
  // a broadcast row is gathered only once.
  const bool gathers_cheaply =
      plan.is_copy() || std::any_of(plan.in, plan.in + plan.num_inputs, [&](const Operand& x) {
        return plan.rank > 1 && x.stride[plan.rank - 2] == 0;
      });
  return gathers_cheaply || Traffic(plan).stream ? 3 << 10 : 512;
}

/// A plan that needs no buffer has at most two inputs. Offsets are in elements.
struct Rows {
  int64_t count, length, out, in[2];
};

void run_rows(const Plan& plan, const Rows& rows, bool stream) {
  const int width = lane_bytes(plan.dtype), out_width = lane_bytes(plan.out_dtype);
  const int inner = plan.rank - 1;
  const auto pitch = [&](const Operand& x) { return inner > 0 ? x.stride[inner - 1] : 0; };
  // Short rows prefetch a later row, and long ones their own.
  const int64_t bytes = rows.length * width;
  const int64_t rows_ahead = inner == 0 || bytes > 4 * kAhead ? 0 : bytes < kAhead / 2 ? 4 : 1;
  alignas(64) uint64_t copies[2][8];
  Input values[3];
  for (int64_t row = 0; row < rows.count; ++row) {
    for (int i = 0; i < plan.num_inputs; ++i) {
      const Operand& x = plan.in[i];
      const std::byte* from = x.data + (rows.in[i] + row * pitch(x)) * width;
      if (x.stride[inner] == 0) {
        std::ranges::fill(copies[i], repeated(from, width));
        values[i] = {reinterpret_cast<const std::byte*>(copies[i]), 0, true};
      } else {
        values[i] = {from, rows_ahead == 0 ? kAhead : rows_ahead * pitch(x) * width};
      }
    }
    const Run run = {plan.out.data + (rows.out + row * pitch(plan.out)) * out_width,
                     rows.length * out_width, stream};
    const Input result = run_program(plan, plan.result.sign, values, rows.length, run);
    if (result.data == run.to) continue;
    copy_runs({run.to, result.data, {1, 1}, {}, {}, result.ahead}, run.bytes, stream);
  }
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
  if (direct && length * lane_bytes(plan.dtype) >= long_row_bytes(plan)) return run_long_rows(plan);
  run_tiled(plan);
}

}  // namespace ndops::cpu
