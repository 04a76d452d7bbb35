#include "ndops/shape.h"
#include "ops/family.h"
#include "ops/shape_rules.h"

namespace ndops {
namespace {

constexpr std::string_view kName = "reduce_max";
constexpr const char* kDetails = R"(`axes` is an int, a sequence, an integer array, or None for all.

NaN wins, and an axis of length 0 gives the lowest value. Empty `axes` give a copy, or mean all
axes if `noop_with_empty_axes` is false.

>>> ndops.reduce_max(numpy.array([[1, 9], [4, 3]]), 1)
array([9, 4])
)";

constexpr auto kParams = signature({{"x", Param::Kind::tensor},
                                    {"axes", Param::Kind::indices, false},
                                    {"keep_dims", Param::Kind::flag, false, false},
                                    {"noop_with_empty_axes", Param::Kind::flag, false, true}});
constexpr Output kOutputs[] = {{.joiner = kName}};

constexpr struct ReduceMax final : Reduction {
  constexpr ReduceMax()
      : Reduction({"ReduceMax", kName, "The largest element along some axes", kDetails, kParams,
                   kOutputs}) {}

  std::optional<DType> result_dtype(DType x, DType) const override {
    return is_complex(x) ? std::nullopt : std::optional(x);
  }
  Grouping grouping(const Args& args, Ints x) const override {
    return {axis_set(kName, x, args.lists[0], args.flags[1]), args.flags[0]};
  }
  void emit(Builder& program, const Operands& x) const override {
    program.reduce(Extremum::maximum, x[0]);
  }
} kOperator;

}  // namespace

constinit const Operator& kReduceMax = kOperator;

Tensor reduce_max(const View& x, Axes axes, bool keep_dims, bool noop_with_empty_axes) {
  return evaluate(kOperator, {.lists = {axes}, .flags = {keep_dims, noop_with_empty_axes}}, x);
}
void reduce_max(const View& x, Axes axes, bool keep_dims, bool noop_with_empty_axes,
                const View& out) {
  evaluate_into(out, kOperator, {.lists = {axes}, .flags = {keep_dims, noop_with_empty_axes}}, x);
}
Expr reduce_max(const Expr& x, Axes axes, bool keep_dims, bool noop_with_empty_axes) {
  return trace(kOperator, {.lists = {axes}, .flags = {keep_dims, noop_with_empty_axes}}, x);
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
