// Steps whose inputs are all plain numbers, as `-eps` is in a fused function.

#include <cmath>

#include "core/number.h"
#include "ops/family.h"

namespace ndops {
namespace {

std::optional<Extremum> extremum_at(const Builtin& op, size_t operand) {
  const auto* elementwise = dynamic_cast<const Elementwise*>(&op);
  return elementwise != nullptr ? elementwise->extremum_at(operand) : std::nullopt;
}

/// Runs the operator with its inputs in `dtype`.
Tensor apply_in(DType dtype, const Builtin& op, Args args, size_t result) {
  ElementBits elements[kMaxOperands];
  View views[kMaxOperands];
  const View* inputs[kMaxOperands];
  for (size_t i = 0; i < op.num_inputs; ++i) {
    const DType own = op.dtype_at(i, dtype);
    elements[i] =
        to_element(number_in(*args.tensors[i]), own, {op.info.function}, extremum_at(op, i));
    inputs[i] = &(views[i] = View(static_cast<void*>(&elements[i]), own, {}));
  }
  args.tensors = {inputs, op.num_inputs};
  const size_t count = op.info.outputs.size();
  Inferred inferred[kMaxOutputs];
  op.infer(args, {inferred, count});
  Tensor tensors[kMaxOutputs];
  const View* outs[kMaxOutputs];
  for (size_t i = 0; i < count; ++i) {
    outs[i] = &(tensors[i] = Tensor(inferred[i].dtype, inferred[i].shape));
  }
  op.launch(args, inferred[0], {outs, count});
  return tensors[result];
}

double approximate(const View& x) {
  return std::visit([](auto value) { return static_cast<double>(value); }, number_in(x));
}

}  // namespace

std::variant<Number, Tensor> apply_to_numbers(const Operator& op, const Args& args, size_t result) {
  const auto* builtin = dynamic_cast<const Builtin*>(&op);
  if (builtin == nullptr || args.tensors.size() != op.num_inputs ||
      result >= op.info.outputs.size() || !std::ranges::all_of(args.tensors, &View::is_number)) {
    fail(Error::Kind::value, "{}: expected a plain number for each input of a catalogue operator",
         op.info.function);
  }
  DType widest = DType::int64;  // Of int64, uint64 and float64, which DType has in that order.
  for (size_t i = 0; i < op.num_inputs; ++i) {
    const View& x = *args.tensors[i];
    // A bound that is none leaves an integer exact.
    if (i == 0 || !always_loses(number_in(x), extremum_at(*builtin, i)))
      widest = std::max(widest, x.dtype);
  }
  if (!op.result_dtype(widest, args.dtype)) widest = DType::float64;  // As Python's 1 / 3 is.
  const Tensor y = apply_in(widest, *builtin, args, result);
  if (op.has(Param::Kind::dtype) || bits(y.dtype) != 64) return y;
  if (is_integer(y.dtype) && op.result_dtype(DType::float64, args.dtype)) {
    // float64 is off by at most 2^12 here, and a result that has wrapped is off by 2^64.
    const double rounded = approximate(apply_in(DType::float64, *builtin, args, result));
    if (std::abs(rounded - approximate(y)) > 0x1p32) {
      fail(Error::Kind::value, "{}: the number {} does not fit {}; write its operands as floats",
           op.info.function, rounded, name(y.dtype));
    }
  }
  return number_in(y);
}

}  // namespace ndops
