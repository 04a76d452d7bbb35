// The reduction family: from a grouping to the loops of one plan or more.

#include "ops/family.h"
#include "ops/lower.h"
#include "ops/shape_rules.h"

namespace ndops {
namespace {

void bind_reduced(Plan& plan, uint32_t axes, const View& out) {
  point(plan.out, out);
  const bool keep_dims = out.rank() == plan.rank;
  for (int axis = 0, own = 0; axis < plan.rank; ++axis) {
    const bool reduced = (axes >> axis & 1) != 0;
    plan.out.stride[axis] = reduced ? 0 : out.strides[own];
    own += keep_dims || !reduced;
  }
  if (!plan.program.finds_position) return;
  point(plan.position, View());
  for (int64_t axis = plan.rank - 1, count = 1; axis >= 0; --axis) {
    const bool reduced = (axes >> axis & 1) != 0;
    plan.position.stride[axis] = reduced ? std::exchange(count, count * plan.extent[axis]) : 0;
  }
}

/// Two results in one pass. Out of line, so that a lone reduction's stack holds only one plan.
template <class Load>
[[gnu::noinline]] void reduce_twice(const Load& load, uint32_t axes,
                                    std::span<const View* const> outs) {
  Plan plans[2];
  for (size_t i = 0; i < 2; ++i) {
    load(plans[i], i);
    bind_reduced(plans[i], axes, *outs[i]);
  }
  execute(plans[0], plans[1], outs[0]->device);
}

/// Splits the loop `axis` into blocks and a reduced loop inside each. It keeps the whole blocks or
/// the ragged last one.
void split_axis(Plan& plan, int axis, int64_t block, bool ragged) {
  const int64_t whole = plan.extent[axis] / block, rest = plan.extent[axis] % block;
  const int inner = plan.rank++;
  plan.extent[axis] = ragged ? 1 : whole;
  plan.extent[inner] = ragged ? rest : block;
  plan.out.stride[inner] = 0;
  if (ragged) plan.out.advance(whole * plan.out.stride[axis]);
  for (Operand& in : plan.inputs()) {
    in.stride[inner] = in.stride[axis];
    if (ragged) in.advance(whole * block * in.stride[axis]);
    in.stride[axis] *= ragged ? 0 : block;
  }
}

/// `plan` is loaded. The whole blocks, the ragged rows, columns and corner are a plan each.
[[gnu::noinline]] void reduce_blocks(Plan& plan, const Reduction::Load& load, Ints block,
                                     const View& out) {
  const int rows = plan.rank - 2;
  const int64_t extent[] = {plan.extent[rows], plan.extent[rows + 1]};
  const auto has = [&](int i, bool ragged) {
    return ragged ? extent[i] % block[i] != 0 : extent[i] >= block[i];
  };
  bool is_loaded = true;
  for (const bool ragged_rows : {false, true}) {
    for (const bool ragged_columns : {false, true}) {
      if (!has(0, ragged_rows) || !has(1, ragged_columns)) continue;
      if (!std::exchange(is_loaded, false)) load(*std::construct_at(&plan));
      bind(plan, plan.out, out);
      split_axis(plan, rows, block[0], ragged_rows);
      split_axis(plan, rows + 1, block[1], ragged_columns);
      execute(plan, out.device);
    }
  }
}

}  // namespace

void Reduction::infer(const Args& args, std::span<Inferred> results) const {
  Inferred& result = results[0];
  start(args, result);
  const auto [axes, keep_dims, block] = grouping(args, result.shape);
  reduce_shape(axes, keep_dims, result.shape);
  result.dropped_axes = keep_dims ? 0 : axes;
  int64_t* extent = result.shape.end() - block.size();
  for (const int64_t side : block) {
    *extent = *extent / side + (*extent % side != 0);
    ++extent;
  }
  for (Inferred& other : results.subspan(1)) other = result;
}

[[gnu::flatten]] void Reduction::launch(const Args& args, const Inferred& first,
                                        std::span<const View* const> outs) const {
  if (is_empty(first.shape)) return;
  const View& x = *args.tensors[0];
  const auto load = [&](Plan& plan, size_t result) {
    set_loops(plan, x.shape);
    add_input(plan, x);
    Builder program(plan.program);
    emit(program, {args, result, {Builder::input(0, x.dtype)}});
  };
  if (outs.size() == 2 && !is_empty(x.shape)) {
    const Grouping groups = grouping(args, x.shape);
    if (groups.block.empty()) return reduce_twice(load, groups.axes, outs);
  }
  for (size_t result = 0; result < outs.size(); ++result) {
    const auto load_one = [&](Plan& plan) { load(plan, result); };
    run(std::cref(load_one), args, *outs[result]);
  }
}

[[gnu::noinline]] void Reduction::run(const Load& load, const Args& args, const View& out) const {
  Plan plan;
  load(plan);
  if (plan.size() == 0) {
    const uint64_t element = empty_result(*plan.program.reduction, out.dtype);
    return assign(View(static_cast<const void*>(&element), out.dtype, {}), out);
  }
  const Grouping groups = grouping(args, Ints(plan.extent, plan.rank));
  if (!groups.block.empty()) return reduce_blocks(plan, load, groups.block, out);
  bind_reduced(plan, groups.axes, out);
  execute(plan, out.device);
}

}  // namespace ndops
