// The choice of a route, from the simplified plan, the vector width and the cache size alone.

#include "cpu/route.h"

#include "cpu/overrides.h"
#include "cpu/run.h"
#include "cpu/scratch.h"
#include "cpu/tiles.h"
#include "cpu/traffic.h"

namespace ndops::cpu {
namespace {

/// A plain loop, which is quicker on so few inputs than the library's unrolled one.
template <class Test>
bool all_inputs(const Plan& plan, const Test& test) {
  for (const Operand& x : plan.inputs()) {
    if (!test(x)) return false;
  }
  return true;
}

bool has_packed_operand(const Plan& plan) {
  return plan.out.is_packed() || !all_inputs(plan, [](const Operand& x) { return !x.is_packed(); });
}

/// Whether `out` is dense, and the whole plan's buffers fit L1.
bool is_small(const Plan& plan) {
  int64_t outputs = 1;
  for (int axis = plan.rank; axis-- > 0;) {
    if (plan.out.stride[axis] == 0) continue;
    if (plan.out.stride[axis] != outputs) return false;
    outputs *= plan.extent[axis];
  }
  const int buffers = plan.num_inputs + plan.program.num_buffers + (plan.reduces() ? 4 : 0);
  const int64_t elements = plan.size();
  return elements <= kSmallBytes && !has_packed_operand(plan) &&
         buffers * Scratch::padded(elements * plan.widest_lane()) <= kSmallBytes;
}

/// Whether one input is dense and the other a row of a few vectors. A buffer can repeat that row,
/// and then one long loop does what many short ones would.
bool repeats_a_short_row(const Plan& plan) {
  if (plan.rank != 2 || plan.num_inputs != 2) return false;
  const int64_t length = plan.extent[1], bytes = length * lane_bytes(plan.out.dtype);
  const auto beside = [&](const Operand& row, const Operand& x) {
    return row.stride[0] == 0 && x.stride[0] == length && x.stride[1] == 1;
  };
  return bytes > vector_bytes() && bytes <= kShortRowBytes &&
         (beside(plan.in[0], plan.in[1]) || beside(plan.in[1], plan.in[0]));
}

/// For a plan of one step or none, whose `out` is dense along the inner loop.
std::optional<Route> choose_windows(const Plan& plan, Mover& mover) {
  const Step& step = plan.program.steps[0];
  const bool extremum = !plan.is_copy() && is_bare_extremum(step);
  if (!plan.is_copy() && !extremum && step.op != Opcode::sign) return std::nullopt;
  prepare_windows(plan, plan.extent, window_source(plan, 0).stride, window_source(plan, 1).stride,
                  mover);
  const Window* window = mover.window();
  const bool whole_vectors = window == nullptr || window->is_whole_vector;
  // Overlapping stores compute some elements twice. In place, that is safe only for an idempotent
  // step, and only if no store spills over into elements that have yet to be read.
  if (writes_in_place(plan) && !(extremum && whole_vectors)) return std::nullopt;

  const int width = lane_bytes(plan.out.dtype), inner = plan.rank - 1;
  const int64_t bytes = plan.size() * width, row = plan.extent[inner] * width;
  const bool full_enough =
      plan.is_copy() ||
      window->elements * width >= std::min<int64_t>(vector_bytes() * kLeastWindowFill, bytes);
  if (bytes <= kWindowTileBytes) return full_enough ? std::optional(Route::windows) : std::nullopt;

  const bool stream = Traffic(plan).stream;
  bool suits;
  if (const Operand* transposed = transposed_input(plan)) {
    // That input goes through a buffer anyway. The gain is in streaming the others' long rows.
    suits = stream && !plan.is_copy() && row > kShortRowBytes &&
            all_inputs(plan, [&](const Operand& x) {
              return &x == transposed || x.stride[inner] == 0 || x.stride[inner] == 1;
            });
  } else {
    suits = full_enough && !repeats_a_short_row(plan) &&
            (!stream || (whole_vectors && has_rows_to_stream(plan)));
  }
  return suits ? std::optional(Route::window_tiles) : std::nullopt;
}

/// Whether each byte of a dense `out` depends on one byte of one input, and on scalars, by steps
/// that are slower than a look-up.
bool suits_a_table(const Plan& plan) {
  const int width = bits(plan.out.dtype);
  if (width > 8 || plan.rank > 1 || plan.extent[0] * width < 8 * kLeastTableBytes) return false;
  const auto is_bytes = [&](const Operand& x) {
    return bits(x.dtype) == width && x.stride[0] == 1 && x.nibble == 0;
  };
  const auto moves = [](const Operand& x) { return x.stride[0] != 0; };
  const auto converts = [](const Step& step) { return is_conversion(step.op); };
  return is_bytes(plan.out) && plan.extent[0] * width % 8 == 0 &&
         std::ranges::count_if(plan.inputs(), moves) == 1 &&
         is_bytes(*std::ranges::find_if(plan.inputs(), moves)) &&
         (width == 4 || std::ranges::any_of(plan.program.all_steps(), converts));
}

/// For a plan whose `out` is dense along the inner loop.
bool suits_blocks(const Plan& plan) {
  if (plan.rank == 1) return has_plain_rows(plan);
  // Tiles can stream short rows together, which matters more than gathering unless steps are many.
  const int64_t length = plan.extent[plan.rank - 1];
  return has_long_plain_rows(plan, length) &&
         (length * plan.widest_lane() >= kStreamedRowBytes ||
          plan.program.num_steps >= kManySteps || !Traffic(plan).stream);
}

/// `mover` is working space, and is left ready for `Route::windows`.
Route choose_map(const Plan& plan, Mover& mover) {
  if (overrides.no_fast_paths) return Route::tiles;
  if (suits_a_table(plan)) return Route::table;
  if (plan.rank > 1 && plan.num_inputs > 1 && plan.size() > kRepackLeastElements &&
      !all_inputs(plan, [&](const Operand& x) { return !is_worth_repacking(plan, x); })) {
    return Route::repack;
  }
  if (plan.out.stride[plan.rank - 1] == 1 && !has_packed_operand(plan)) {
    const auto is_dense = [](const Operand& x) { return x.stride[0] == 1; };
    if (plan.program.num_steps <= 1) {
      if (plan.rank == 1 && all_inputs(plan, is_dense)) return Route::dense;
      if (const std::optional<Route> route = choose_windows(plan, mover)) return *route;
    }
    if (suits_blocks(plan)) return Route::blocks;
  }
  return is_small(plan) ? Route::small : Route::tiles;
}

/// Whether a small plan has one reduced loop, whose indices are the positions.
bool is_small_search(const Plan& plan) {
  return plan.size() <= kTinySearchElements && !overrides.no_fast_paths && is_small(plan) &&
         std::count(plan.out.stride, plan.out.stride + plan.rank, 0) == 1 &&
         plan.position.stride[first_reduced_loop(plan)] == 1;
}

Route choose_reduction(const Plan& plan) {
  if (plan.program.finds_position)
    return is_small_search(plan) ? Route::search_small : Route::search;
  if (overrides.no_fast_paths) return Route::reduce_tiles;
  if (is_small(plan)) return Route::reduce_small;
  if (plan.out.is_packed() && plan.program.num_steps == 0 && plan.out.stride[plan.rank - 1] == 0 &&
      can_pair_nibbles(plan)) {
    return Route::reduce_pairs;
  }
  return can_reduce_in_place(plan) ? Route::reduce_in_place : Route::reduce_tiles;
}

bool have_the_same_loops(const Plan& a, const Plan& b) {
  const auto equal = [&](const int64_t* x, const int64_t* y) {
    return std::equal(x, x + a.rank, y);
  };
  return a.rank == b.rank && equal(a.extent, b.extent) && equal(a.in[0].stride, b.in[0].stride);
}

Route noted(Route route) {
  if (overrides.on_route != nullptr) overrides.on_route(route);
  return route;
}

/// Out of line, so that a reduction's stack does not hold the mover.
[[gnu::noinline, gnu::flatten]] void run_map(Plan& plan) {
  Mover mover;
  switch (noted(choose_map(plan, mover))) {
    case Route::dense:
      return run_dense(plan);
    case Route::blocks:
      return run_blocks(plan);
    case Route::table:
      return run_table(plan);
    case Route::windows:
      return mover.run(plan.out.data, {window_source(plan, 0).data}, false,
                       {window_source(plan, 1).data});
    case Route::window_tiles:
      return run_window_tiles(plan);
    case Route::repack:
      return run_repacked(plan);
    case Route::small:
      return run_small(plan);
    default:
      return run_tiles(plan);
  }
}

}  // namespace

[[gnu::flatten]] void run(Plan& plan) {
  if (!plan.reduces()) return run_map(plan);
  const Route route = noted(choose_reduction(plan));
  if (route == Route::reduce_small) return reduce_small(plan);
  if (route == Route::search_small) return search_small(plan);
  route == Route::search ? run_search(plan) : reduce(plan, route);
}

void run(Plan& first, Plan& second) {
  if (first.reduces() && have_the_same_loops(first, second)) {
    const Route route = choose_reduction(first);
    if (route != Route::reduce_small && choose_reduction(second) == route) {
      return reduce_together(first, second, noted(route));
    }
  }
  run(first);
  run(second);
}

}  // namespace ndops::cpu
