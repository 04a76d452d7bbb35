#pragma once

#include "cpu/mover.h"

// The ways to run a plan, and the choice among them.
namespace ndops::cpu {

/// `tiles`, `reduce_tiles` and `search` take any plan of their kind, and define the results. The
/// others are only faster.
enum class Route : uint8_t {
  dense,            ///< One step or none, on one dense loop: a kernel call for each thread.
  blocks,           ///< Any steps, on long rows that are dense or scalars: block by block, in L1.
  table,            ///< Any steps from bytes to bytes, on one dense loop and scalars: a look-up.
  windows,          ///< A small copy, sign action or extremum on strided inputs: one kernel call.
  window_tiles,     ///< A large one, tile by tile, still straight to `out`.
  repack,           ///< A small input is copied into the loops' order; then another route runs.
  small,            ///< Any steps, on what fits L1, as one tile with no set-up.
  tiles,            ///< Inputs are gathered into buffers, and the steps run there.
  search_small,     ///< As `small`, and then one loop is searched.
  search,           ///< Positions are found, in place or in buffers.
  reduce_small,     ///< As `small`, and then folds.
  reduce_pairs,     ///< float4 is folded two elements at a time, with no unpacking.
  reduce_in_place,  ///< Inputs are folded where they lie.
  reduce_tiles,     ///< As `tiles`, and then folds.
};

// What the choice asks of the drivers' own layouts.

/// Whether the loops read `x` often, and not in the order in which it lies.
bool is_worth_repacking(const Plan& plan, const Operand& x);
/// Prepares `mover` for the plan's lone step, if any, on boxes of this extent.
void prepare_windows(const Plan& plan, const int64_t* extent, const int64_t* a_strides,
                     const int64_t* b_strides, Mover& mover);
/// An operand of that step: 0 or 1.
inline const Operand& window_source(const Plan& plan, int side) {
  const Step& step = plan.program.steps[0];
  return plan.in[plan.is_copy() ? 0 : (side == 0 ? step.a : step.b).value];
}
bool can_reduce_in_place(const Plan& plan);
/// The outermost loop that a reduction reduces.
inline int first_reduced_loop(const Plan& plan) {
  return std::find(plan.out.stride, plan.out.stride + plan.rank, 0) - plan.out.stride;
}

// The drivers.

void run_dense(const Plan& plan);
void run_blocks(const Plan& plan);
void run_table(Plan& plan);
void run_window_tiles(const Plan& plan);
void run_repacked(Plan& plan);
void run_small(const Plan& plan);
void run_tiles(const Plan& plan);
void reduce_small(Plan& plan);
void search_small(const Plan& plan);
void run_search(Plan& plan);
/// For the other three routes of a reduction.
void reduce(Plan& plan, Route route);
/// The same for two plans that differ only in their extremum and their `out`.
void reduce_together(Plan& first, Plan& second, Route route);

}  // namespace ndops::cpu
