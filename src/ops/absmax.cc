#include "manifest/gate.h"
#include "ops/family.h"
#include "ops/shape_rules.h"

namespace ndops {
namespace {

constexpr std::string_view kName = "absmax";
constexpr Param kParams[] = {{"x", Param::Kind::tensor},
                             {"axes", Param::Kind::indices, false},
                             {"keep_dims", Param::Kind::flag, false, false},
                             {"block", Param::Kind::list, false}};

void count_blocks(Ints block, const Args& args, Dims& shape) {
  if (args.lists[0]) fail(Error::Kind::value, "absmax: got both axes and block; expected one");
  if (block.size() != 2 || block[0] < 1 || block[1] < 1) {
    fail(Error::Kind::value,
         "absmax: block is {}; expected two positive integers, rows and columns", to_string(block));
  }
  if (shape.size() < 2) {
    fail(Error::Kind::value, "absmax: x has shape {}; a block needs at least two axes",
         to_string(shape));
  }
  for (int i = 0; i < 2; ++i) {
    int64_t& extent = shape[shape.size() - 2 + i];
    extent = extent / block[i] + (extent % block[i] != 0);
  }
}

/// Splits the loop `axis` into blocks and a reduced loop inside each. It keeps the whole blocks or
/// the ragged last one.
void split_axis(Plan& plan, int axis, int64_t block, bool ragged) {
  const int64_t whole = plan.extent[axis] / block, rest = plan.extent[axis] % block;
  const int inner = plan.rank++;
  plan.extent[axis] = ragged ? 1 : whole;
  plan.extent[inner] = ragged ? rest : block;
  plan.out.stride[inner] = 0;
  if (ragged) plan.out.advance(whole * plan.out.stride[axis], bits(plan.out_dtype));
  for (Operand& in : std::span(plan.in, plan.num_inputs)) {
    in.stride[inner] = in.stride[axis];
    if (ragged) in.advance(whole * block * in.stride[axis], bits(plan.dtype));
    in.stride[axis] *= ragged ? 0 : block;
  }
}

void reduce_blocks(Plan& plan, Ints block, const View& out) {
  bind(plan, plan.out, out);
  const int rows = plan.rank - 2;
  const auto has = [&](int i, bool ragged) {
    return ragged ? plan.extent[rows + i] % block[i] != 0 : plan.extent[rows + i] >= block[i];
  };
  const auto run = [&](Plan& part, bool ragged_rows, bool ragged_columns) {
    split_axis(part, rows, block[0], ragged_rows);
    split_axis(part, rows + 1, block[1], ragged_columns);
    execute(part, out.device);
  };
  for (const auto& [down, across] : {std::pair{true, true}, {true, false}, {false, true}}) {
    if (!has(0, down) || !has(1, across)) continue;
    Plan part = plan;
    run(part, down, across);
  }
  if (has(0, false) && has(1, false)) run(plan, false, false);
}

constexpr struct AbsMax final : Reducer {
  constexpr AbsMax()
      : Reducer({"AbsMax", kName, "The largest magnitude along some axes, or in each block",
                 kParams, Role::reduce}) {}

  std::optional<DType> result_dtype(DType x, DType) const override {
    return is_signed_integer(x) ? unsigned_of_width(x) : real_part(x);
  }
  void infer(const Args& args, Inferred& result) const override {
    Builtin::infer(args, result);
    if (args.lists[1]) return count_blocks(*args.lists[1], args, result.shape);
    drop_axes(axis_set(kName, result.shape, args.lists[0], true), args.flags[0], result);
  }

  /// Without a manifest of its own it is a fused chain, and needs an entry for each step.
  std::string_view match(const Args& args, const Inferred& result) const override {
    if (manifest::describes(*this)) return manifest::admit(*this, args, result);
    View magnitudes = *args.tensors[0];
    magnitudes.dtype = real_part(magnitudes.dtype);
    manifest::admit(kAbs, {args.tensors}, {magnitudes.dtype, magnitudes.shape});
    const Pack<1> reduction(
        {.lists = {args.lists[0]}, .flags = {args.flags[0], true}, .index_dtype = args.index_dtype},
        magnitudes);
    return manifest::admit(kReduceMax, reduction, {magnitudes.dtype, result.shape});
  }

  void launch(const Args& args, const View& out) const override {
    const View& x = *args.tensors[0];
    if (!is_complex(x.dtype) || !out.device.is_cuda()) return Reducer::launch(args, out);
    const Tensor moduli(out.dtype, x.shape, x.device);
    if (x.size() > 0) convert(x, moduli);
    Reducer::launch(Pack<1>(args, moduli), out);
  }
  void reduce(Plan& plan, const Args& args, const View& out) const override {
    if (!plan.converts()) plan.result.sign = then(plan.result.sign, Sign::abs, plan.dtype);
    plan.order = ascending(out.dtype);
    if (args.lists[1]) return reduce_blocks(plan, *args.lists[1], out);
    reduce_axes(plan, axis_set(kName, Ints(plan.extent, plan.rank), args.lists[0], true), out, 0);
  }
} kOperator;

}  // namespace

constinit const Operator& kAbsMax = kOperator;

Tensor absmax(const View& x, Axes axes, bool keep_dims) {
  return evaluate(kAbsMax, {.lists = {axes}, .flags = {keep_dims}}, x);
}
void absmax(const View& x, Axes axes, bool keep_dims, const View& out) {
  evaluate_into(out, kAbsMax, {.lists = {axes}, .flags = {keep_dims}}, x);
}
Expr absmax(const Expr& x, Axes axes, bool keep_dims) {
  return trace(kAbsMax, {.lists = {axes}, .flags = {keep_dims}}, x);
}

template <>
NDOPS_API Tensor absmax(const View& x, Block block) {
  return evaluate(kAbsMax, {.lists = {kAllAxes, Ints{block.rows, block.columns}}}, x);
}
template <>
NDOPS_API void absmax(const View& x, Block block, const View& out) {
  evaluate_into(out, kAbsMax, {.lists = {kAllAxes, Ints{block.rows, block.columns}}}, x);
}
template <>
NDOPS_API Expr absmax(const Expr& x, Block block) {
  return trace(kAbsMax, {.lists = {kAllAxes, Ints{block.rows, block.columns}}}, x);
}

}  // namespace ndops
