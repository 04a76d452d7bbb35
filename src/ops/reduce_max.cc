#include "ndops/shape.h"
#include "ops/family.h"
#include "ops/shape_rules.h"

namespace ndops {
namespace {

constexpr std::string_view kName = "reduce_max";
constexpr Param kParams[] = {{"x", Param::Kind::tensor},
                             {"axes", Param::Kind::indices, false},
                             {"keep_dims", Param::Kind::flag, false, false},
                             {"noop_with_empty_axes", Param::Kind::flag, false, true}};

/// The stored bits of -inf, or of the lowest value.
constexpr uint64_t lowest(DType t) {
  if (t == DType::hifloat8) return 0x80 | kHiFloat8.code.back();
  if (!is_sign_magnitude(t)) return has_no_sign(t) ? 0 : sign_bit(t);
  return (~uint64_t{0} >> (64 - bits(t))) - negative_nans(t);
}

constexpr struct ReduceMax final : Reducer {
  constexpr ReduceMax()
      : Reducer(
            {"ReduceMax", kName, "The largest element along some axes", kParams, Role::reduce}) {}

  std::optional<DType> result_dtype(DType x, DType) const override {
    return is_complex(x) ? std::nullopt : std::optional(x);
  }
  void infer(const Args& args, Inferred& result) const override {
    Builtin::infer(args, result);
    drop_axes(axis_set(kName, result.shape, args.lists[0], args.flags[1]), args.flags[0], result);
  }
  void reduce(Plan& plan, const Args& args, const View& out) const override {
    const Ints shape(plan.extent, plan.rank);
    plan.order = ascending(out.dtype);
    reduce_axes(plan, axis_set(kName, shape, args.lists[0], args.flags[1]), out, lowest(out.dtype));
  }
} kOperator;

}  // namespace

constinit const Operator& kReduceMax = kOperator;

Tensor reduce_max(const View& x, Axes axes, bool keep_dims, bool noop_with_empty_axes) {
  return evaluate(kReduceMax, {.lists = {axes}, .flags = {keep_dims, noop_with_empty_axes}}, x);
}
void reduce_max(const View& x, Axes axes, bool keep_dims, bool noop_with_empty_axes,
                const View& out) {
  evaluate_into(out, kReduceMax, {.lists = {axes}, .flags = {keep_dims, noop_with_empty_axes}}, x);
}
Expr reduce_max(const Expr& x, Axes axes, bool keep_dims, bool noop_with_empty_axes) {
  return trace(kReduceMax, {.lists = {axes}, .flags = {keep_dims, noop_with_empty_axes}}, x);
}

Dims reduce_max_shape(Ints x, std::optional<Ints> axes, bool keep_dims, bool noop_with_empty_axes) {
  Dims shape = x;
  if (has_known_rank(kName, x)) {
    reduce_shape(axis_set(kName, x, axes, noop_with_empty_axes), keep_dims, shape);
  }
  return shape;
}

Dims reduce_max_shape(Ints x, UnknownList axes, bool keep_dims, bool noop_with_empty_axes) {
  if (axes.length == 0) return reduce_max_shape(x, Ints(), keep_dims, noop_with_empty_axes);
  Dims shape = x;
  if (!has_known_rank(kName, x)) return shape;
  if (axes.length > std::max(shape.size(), 1)) {
    fail(Error::Kind::axis, "{}: axes has {} entries; expected at most one per axis of shape {}",
         kName, axes.length, to_string(x));
  }
  if (!keep_dims && !shape.empty()) {
    if (axes.length < 0) return {kUnknownRank};
    shape.resize(shape.size() - axes.length);
  }
  for (int64_t& extent : shape) extent = keep_dims && extent == 1 ? 1 : kUnknownExtent;
  return shape;
}

}  // namespace ndops
