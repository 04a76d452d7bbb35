// What every operator checks, and the elementwise and selection families.

#include "ops/family.h"

#include <string>

#include "manifest/gate.h"
#include "ops/lower.h"
#include "ops/shape_rules.h"

namespace ndops {
namespace {

/// The plain number that is input `i`, as an element of `dtype`.
[[gnu::noinline]] ElementBits element_for(const Elementwise& op, const Args& args, size_t i,
                                          DType common) {
  return to_element(number_in(*args.tensors[i]), op.dtype_at(i, common),
                    {op.info.function, op.info.params[i].label()}, op.extremum_at(i));
}

[[gnu::noinline]] void broadcast_with(const View& x, std::string_view function, Inferred& result) {
  const Dims before = result.shape;
  broadcast(function, before, x.shape, result.shape);
  count(result.shape);
  if (before != result.shape) result.like = x.shape == result.shape ? &x : nullptr;
}

}  // namespace

void Builtin::refuse_dtype(const Args& args, DType common) const {
  std::string accepted;
  for (DType dtype : all_dtypes()) {
    if (!result_dtype(dtype, args.dtype)) continue;
    accepted.append(accepted.empty() ? "" : ", ").append(name(dtype));
  }
  const auto has_it = [&](const View* x) { return !x->is_number && x->dtype == common; };
  const size_t culprit = std::ranges::find_if(args.tensors, has_it) - args.tensors.begin();
  fail(Error::Kind::dtype, "{}: {} has dtype {}; expected one of {}", info.function,
       culprit < num_inputs ? info.params[culprit].label() : "the promoted input", name(common),
       accepted);
}

DType Builtin::promote_inputs(const Args& args) const {
  if (const View& x = *args.tensors[0];
      num_conditions > 0 && !x.is_number && x.dtype != DType::bool_) {
    fail(Error::Kind::dtype, "{}: {} has dtype {}; expected bool", info.function,
         info.params[0].label(), name(x.dtype));
  }
  if (const auto common = common_dtype(args.tensors.subspan(num_conditions))) return *common;
  std::string dtypes;
  for (size_t i = num_conditions; i < num_inputs; ++i) {
    if (args.tensors[i]->is_number) continue;
    dtypes += fmt::format(fmt::runtime(dtypes.empty() ? "{} has dtype {}" : " but {} has {}"),
                          info.params[i].label(), name(args.tensors[i]->dtype));
  }
  if (dtypes.empty()) {
    fail(Error::Kind::value, "{}: a number needs a tensor beside it to take its dtype from{}",
         info.function,
         num_conditions > 0 ? "; the condition does not count, so give one of the choices a dtype"
                            : "");
  }
  fail(Error::Kind::dtype,
       "{}: {}, and neither holds every value of the other; use cast to make them the same",
       info.function, dtypes);
}

std::string_view Builtin::match(const Args& args, std::span<const Inferred> results) const {
  return manifest::admit(*this, args, results);
}

void Elementwise::infer(const Args& args, std::span<Inferred> results) const {
  Inferred& result = results[0];
  start(args, result);
  for (size_t i = 0; i < num_inputs; ++i) {
    const View& x = *args.tensors[i];
    if (x.is_number) [[unlikely]]
      element_for(*this, args, i, result.operands);
    if (i != num_conditions && !x.shape.empty() && x.shape != result.shape)
      broadcast_with(x, info.function, result);
  }
  for (Inferred& other : results.subspan(1)) other = result;
}

[[gnu::flatten]] void Elementwise::launch(const Args& args, const Inferred& first,
                                          std::span<const View* const> outs) const {
  if (is_empty(first.shape)) return;
  for (size_t result = 0; result < outs.size(); ++result) {
    Plan plan;
    set_loops(plan, first.shape);
    Operands operands = {args, result};
    ElementBits numbers[kMaxOperands];
    for (size_t i = 0; i < num_inputs; ++i) {
      if (const View& x = *args.tensors[i]; x.is_number) [[unlikely]] {
        add_input(plan, numbers[i] = element_for(*this, args, i, first.operands),
                  dtype_at(i, first.operands));
      } else {
        add_input(plan, x);
      }
      operands.values[i] = Builder::input(i, plan.in[i].dtype);
    }
    Builder program(plan.program);
    program.store(lower(program, operands, first.operands));
    execute_into(plan, *outs[result]);
  }
}

View Selection::restride(const Args& args, const View& view, const Dims& x,
                         const Dims& shape) const {
  View selected;
  selected.data = view.data;
  selected.offset = view.offset;
  selected.dtype = view.dtype;
  selected.read_only = view.read_only;
  selected.device = view.device;
  selected.shape = shape;
  for (int axis = 0; axis < shape.size(); ++axis) {
    const AxisSource from = source(args, x, axis);
    const int own = from.axis - (x.size() - view.rank());
    const int64_t stride = own < 0 || view.shape[own] == 1 ? 0 : view.strides[own];
    selected.offset += from.start * stride;
    selected.strides.push_back(shape[axis] > 1 ? from.step * stride : 0);
  }
  return selected;
}

void Selection::infer(const Args& args, std::span<Inferred> results) const {
  start(args, results[0]);
  select_shape(args, args.tensors[0]->shape, results[0].shape);
  if (layout_ == Layout::row_major) results[0].like = nullptr;
}

void Selection::launch(const Args& args, const Inferred& first,
                       std::span<const View* const> outs) const {
  const View& x = *args.tensors[0];
  if (!is_empty(first.shape)) assign(restride(args, x, x.shape, first.shape), *outs[0]);
}

}  // namespace ndops
