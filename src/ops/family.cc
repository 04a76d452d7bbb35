#include "ops/family.h"

#include <string>

#include "ops/shape_rules.h"

namespace ndops {
namespace {

[[noreturn]] void refuse_dtype(const Operator& op, const Args& args) {
  const DType x = args.tensors[0]->dtype;
  std::string accepted;
  for (DType dtype : all_dtypes()) {
    if (!op.result_dtype(dtype, args.dtype)) continue;
    accepted.append(accepted.empty() ? "" : ", ").append(name(dtype));
  }
  fail(Error::Kind::dtype, "{}: {} has dtype {}; expected one of {}", op.info.function,
       input_name(op, 0), name(x), accepted);
}

}  // namespace

std::string_view input_name(const Operator& op, size_t index) {
  return op.info.params[index].name;  // Data inputs come first.
}

void Builtin::infer(const Args& args, Inferred& result) const {
  const View& x = *args.tensors[0];
  for (size_t i = 1; i < args.tensors.size(); ++i) {
    if (args.tensors[i]->dtype == x.dtype) continue;
    fail(Error::Kind::dtype, "{}: {} has dtype {} but {} has {}; use cast to make them the same",
         info.function, input_name(*this, 0), name(x.dtype), input_name(*this, i),
         name(args.tensors[i]->dtype));
  }
  const auto dtype = result_dtype(x.dtype, args.dtype);
  if (!dtype) refuse_dtype(*this, args);
  result.dtype = *dtype;
  result.shape = x.shape;
  result.like = &x;
}

void Combiner::infer(const Args& args, Inferred& result) const {
  Builtin::infer(args, result);
  const View &x1 = *args.tensors[0], &x2 = *args.tensors[1];
  if (x1.shape == x2.shape) return;
  broadcast(info.function, x1.shape, x2.shape, result.shape);
  count(result.shape);
  if (x1.shape != result.shape) result.like = x2.shape == result.shape ? &x2 : nullptr;
}

void Combiner::launch(const Args& args, const View& out) const {
  Plan plan(Plan::Kind::map, out.dtype, out.dtype);
  set_loops(plan, out.shape);
  add_input(plan, *args.tensors[0]);
  add_input(plan, *args.tensors[1]);
  plan.result = {plan.add_step(order(out.dtype), {0}, {1})};
  execute_into(plan, out);
}

void Reducer::launch(const Args& args, const View& out) const {
  const View& x = *args.tensors[0];
  Plan plan(Plan::Kind::reduce, x.dtype, out.dtype);
  set_loops(plan, x.shape);
  add_input(plan, x);
  reduce(plan, args, out);
}

void Reducer::drop_axes(uint32_t axes, bool keep_dims, Inferred& result) {
  reduce_shape(axes, keep_dims, result.shape);
  result.dropped_axes = keep_dims ? 0 : axes;
}

void Reducer::reduce_axes(Plan& plan, uint32_t axes, const View& out, uint64_t identity) {
  if (plan.size() == 0) return assign(View(static_cast<void*>(&identity), out.dtype, {}), out);
  point(plan.out, out);
  const bool keep_dims = out.rank() == plan.rank;
  for (int axis = 0, own = 0; axis < plan.rank; ++axis) {
    const bool reduced = (axes >> axis & 1) != 0;
    plan.out.stride[axis] = reduced ? 0 : out.strides[own];
    own += keep_dims || !reduced;
  }
  execute(plan, out.device);
}

}  // namespace ndops
