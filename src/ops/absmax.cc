#include "manifest/gate.h"
#include "ops/family.h"
#include "ops/shape_rules.h"

namespace ndops {
namespace {

constexpr std::string_view kName = "absmax";
constexpr const char* kDetails =
    R"(It is of all elements, along `axis`, or in each `block`, in one pass.

`block` is (rows, columns) over the last two axes, and blocks at the edges may be ragged. A signed
integer gives the unsigned type of its width, and no elements give 0.

>>> ndops.absmax(numpy.array([[1.0, -3.0, 2.0], [0.5, 0.0, -8.0]]), block=(1, 2))
array([[3. , 2. ],
       [0.5, 8. ]])
)";

constexpr auto kParams = signature(
    {{"x", Param::Kind::tensor}, kAxesParam, kKeepDimsParam, {"block", Param::Kind::list, false}});
constexpr Output kOutputs[] = {{.joiner = "reduce_max"}};

constexpr struct AbsMax final : Reduction {
  constexpr AbsMax()
      : Reduction({"AbsMax", kName, "The largest magnitude along some axes, or in each block",
                   kDetails, kParams, kOutputs}) {}

  std::optional<DType> result_dtype(DType x, DType) const override {
    return is_signed_integer(x) ? unsigned_of_width(x) : real_part(x);
  }
  Grouping grouping(const Args& args, Ints x) const override {
    const std::optional<Ints>&axes = args.lists[0], &block = args.lists[1];
    if (!block) return {axis_set(kName, x, axes, true), args.flags[0]};
    if (axes) fail(Error::Kind::value, "absmax: got both axes and block; expected one");
    check_block(kName, x, *block);
    return {.block = *block};
  }
  void emit(Builder& program, const Operands& x) const override {
    const Value magnitude = program.abs(x[0]);
    program.reduce(Extremum::maximum, program.cast(magnitude, *result_dtype(x[0].dtype(), {})));
  }
  uint64_t empty_result(Extremum, DType) const override { return 0; }

  /// Without a manifest of its own it is a fused chain, and needs an entry for each step.
  std::string_view match(const Args& args, std::span<const Inferred> results) const override {
    if (manifest::describes(*this)) return Builtin::match(args, results);
    View magnitudes = *args.tensors[0];
    magnitudes.dtype = real_part(magnitudes.dtype);
    Inferred result = {magnitudes.dtype, magnitudes.shape};
    manifest::admit(*find_operator("Abs"), {args.tensors}, {&result, 1});
    const View* const input[] = {&magnitudes};
    const Args reduction = {.tensors = input,
                            .lists = {args.lists[0]},
                            .flags = {args.flags[0], true},
                            .index_dtype = args.index_dtype};
    result.shape = results[0].shape;
    return manifest::admit(*find_operator("ReduceMax"), reduction, {&result, 1});
  }
} kOperator;

}  // namespace

NDOPS_LIST(absmax, kOperator)

Tensor absmax(const View& x, Axes axes, bool keep_dims) {
  return evaluate(kOperator, {.lists = {axes}, .flags = {keep_dims}}, x);
}
void absmax(const View& x, Axes axes, bool keep_dims, const View& out) {
  evaluate_into(out, kOperator, {.lists = {axes}, .flags = {keep_dims}}, x);
}
Expr absmax(const Expr& x, Axes axes, bool keep_dims) {
  return trace(kOperator, {.lists = {axes}, .flags = {keep_dims}}, x);
}

template <>
NDOPS_API Tensor absmax(const View& x, Block block) {
  return evaluate(kOperator, {.lists = {kAllAxes, Ints{block.rows, block.columns}}}, x);
}
template <>
NDOPS_API void absmax(const View& x, Block block, const View& out) {
  evaluate_into(out, kOperator, {.lists = {kAllAxes, Ints{block.rows, block.columns}}}, x);
}
template <>
NDOPS_API Expr absmax(const Expr& x, Block block) {
  return trace(kOperator, {.lists = {kAllAxes, Ints{block.rows, block.columns}}}, x);
}

}  // namespace ndops
