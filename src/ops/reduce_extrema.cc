// The largest and smallest elements along some axes.

#include "ndops/shape.h"
#include "ops/family.h"
#include "ops/shape_rules.h"

namespace ndops {
namespace {

constexpr Param kX = {"x", Param::Kind::tensor};
constexpr auto kParams = signature(
    {kX, kAxesParam, kKeepDimsParam, {"noop_with_empty_axes", Param::Kind::flag, false, true}});

class ReduceToExtremum final : public Reduction {
 public:
  constexpr ReduceToExtremum(Extremum which, const Info& info) : Reduction(info), which_(which) {}

  std::optional<DType> result_dtype(DType x, DType) const override { return if_real(x); }
  Grouping grouping(const Args& args, Ints x) const override {
    return {axis_set(info.function, x, args.lists[0], args.flags[1]), args.flags[0]};
  }
  void emit(Builder& program, const Operands& x) const override { program.reduce(which_, x[0]); }

 private:
  Extremum which_;
};

constexpr Output kMaxOutput[] = {{.joiner = "reduce_max"}},
                 kMinOutput[] = {{.joiner = "reduce_min"}};

constexpr ReduceToExtremum kReduceMax(
    Extremum::maximum, {"ReduceMax", "reduce_max", "The largest element along some axes",
                        R"(`axis` is an int, a sequence, an integer array, or None for all.

NaN wins, and an axis of length 0 gives the lowest value. An empty `axis` gives a copy, or means all
axes if `noop_with_empty_axes` is false.

>>> ndops.reduce_max(numpy.array([[1, 9], [4, 3]]), 1)
array([9, 4])
)",
                        kParams, kMaxOutput});

constexpr ReduceToExtremum kReduceMin(
    Extremum::minimum,
    {"ReduceMin", "reduce_min", "The smallest element along some axes",
     R"(It mirrors `reduce_max`: NaN wins, and an axis of length 0 gives the highest value.

>>> ndops.reduce_min(numpy.array([[1, 9], [4, 3]]), 1)
array([1, 3])
)",
     kParams, kMinOutput});

constexpr auto kMinMaxParams = signature({kX, kAxesParam, kKeepDimsParam});
constexpr Output kBothOutputs[] = {{"min", "reduce_min"}, {"max", "reduce_max"}};

constexpr struct MinMax final : Reduction {
  constexpr MinMax()
      : Reduction(
            {"MinMax", "minmax", "The smallest and the largest element along some axes",
             R"(It gives what `reduce_min` and `reduce_max` do. A direct call on the CPU reads `x` once.

>>> ndops.minmax(numpy.array([[1, 9], [4, 3]]), 1)
(array([1, 3]), array([9, 4]))
)",
             kMinMaxParams, kBothOutputs}) {}

  std::optional<DType> result_dtype(DType x, DType) const override { return if_real(x); }
  Grouping grouping(const Args& args, Ints x) const override {
    return {axis_set(info.function, x, args.lists[0], true), args.flags[0]};
  }
  void emit(Builder& program, const Operands& x) const override {
    program.reduce(x.result == 0 ? Extremum::minimum : Extremum::maximum, x[0]);
  }
} kMinMax;

}  // namespace

NDOPS_LIST(reduce_max, kReduceMax)
NDOPS_LIST(reduce_min, kReduceMin)
NDOPS_LIST(minmax, kMinMax)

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

Tensor reduce_min(const View& x, Axes axes, bool keep_dims, bool noop_with_empty_axes) {
  return evaluate(kReduceMin, {.lists = {axes}, .flags = {keep_dims, noop_with_empty_axes}}, x);
}
void reduce_min(const View& x, Axes axes, bool keep_dims, bool noop_with_empty_axes,
                const View& out) {
  evaluate_into(out, kReduceMin, {.lists = {axes}, .flags = {keep_dims, noop_with_empty_axes}}, x);
}
Expr reduce_min(const Expr& x, Axes axes, bool keep_dims, bool noop_with_empty_axes) {
  return trace(kReduceMin, {.lists = {axes}, .flags = {keep_dims, noop_with_empty_axes}}, x);
}

std::pair<Tensor, Tensor> minmax(const View& x, Axes axes, bool keep_dims) {
  const View* const input[] = {&x};
  const Args args = {.tensors = input, .lists = {axes}, .flags = {keep_dims}};
  std::vector<Tensor> results = Call(kMinMax, args).run_all();
  return {std::move(results[0]), std::move(results[1])};
}
void minmax(const View& x, Axes axes, bool keep_dims, const View& low, const View& high) {
  const View *const input[] = {&x}, *const outs[] = {&low, &high};
  const Args args = {.tensors = input, .lists = {axes}, .flags = {keep_dims}};
  Call(kMinMax, args).run_all(outs);
}
std::pair<Expr, Expr> minmax(const Expr& x, Axes axes, bool keep_dims) {
  const Args args = {.lists = {axes}, .flags = {keep_dims}};
  return {Expr::apply(kMinMax, {&x, 1}, args, 0), Expr::apply(kMinMax, {&x, 1}, args, 1)};
}

Dims reduce_max_shape(Ints x, std::optional<Ints> axes, bool keep_dims, bool noop_with_empty_axes) {
  Dims shape = x;
  if (has_known_rank(kReduceMax.info.function, x)) {
    reduce_shape(axis_set(kReduceMax.info.function, x, axes, noop_with_empty_axes), keep_dims,
                 shape);
  }
  return shape;
}

Dims reduce_max_shape(Ints x, UnknownList axes, bool keep_dims, bool noop_with_empty_axes) {
  if (axes.length == 0) return reduce_max_shape(x, Ints(), keep_dims, noop_with_empty_axes);
  Dims shape = x;
  if (!has_known_rank(kReduceMax.info.function, x)) return shape;
  if (axes.length > std::max(shape.size(), 1)) {
    fail(Error::Kind::axis, "{}: axes has {} entries; expected at most one per axis of shape {}",
         kReduceMax.info.function, axes.length, to_string(x));
  }
  if (!keep_dims && !shape.empty()) {
    if (axes.length < 0) return {kUnknownRank};
    shape.resize(shape.size() - axes.length);
  }
  for (int64_t& extent : shape) extent = keep_dims && extent == 1 ? 1 : kUnknownExtent;
  return shape;
}

}  // namespace ndops
