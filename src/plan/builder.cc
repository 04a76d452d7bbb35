#include "plan/builder.h"

#include <bit>

#include "core/convert.h"

namespace ndops {

[[gnu::flatten]] Value Builder::arithmetic(Opcode op, Value a, Value b) {
  // float32 has at least twice the digits of any narrower float, plus two. So rounding to it first,
  // and then to the narrow dtype, gives what rounding once would. The kernels for 16 bits do so
  // too.
  const DType dtype = a.dtype(),
              wide = is_float(dtype) && bits(dtype) < 16 ? DType::float32 : dtype;
  a = codes(cast(a, wide));
  b = codes(cast(b, wide));
  return cast({append({op, wide, wide}, a, b, a), wide}, dtype);
}

Value Builder::predicate(Opcode op, Value a, Value b, bool negated) {
  const DType dtype = a.dtype();
  if (is_comparison(op)) {
    a = with_sign_applied(lanes(a));
    b = with_sign_applied(lanes(b));
  } else {  // No test depends on the sign.
    a = b = dtype == DType::hifloat8 ? with_sign_applied(abs(a)) : signed_by(a, Sign::keep);
  }
  if (!is_complex(dtype)) {
    return {append({.op = op, .from = dtype, .to = DType::bool_, .negated = negated}, a, b, a),
            DType::bool_};
  }
  // Each part gives a byte, and "either" is that the pair is nonzero. "Both" is "neither fails".
  const bool needs_both = op == Opcode::equal || op == Opcode::is_zero;
  const Value parts = {
      append({.op = op, .from = dtype, .to = DType::uint16, .negated = needs_both}, a, b, a),
      DType::uint16};
  return predicate(Opcode::is_zero, parts, parts, negated == needs_both);
}

Value Builder::select(Value condition, Value a, Value b) {
  condition = codes(condition);
  a = codes(a);
  b = codes(b);
  return {append({Opcode::select, a.dtype(), a.dtype()}, a, b, condition), a.dtype()};
}

[[gnu::flatten]] Value Builder::convert(Value x, DType to, bool saturate) {
  const DType from = real_part(x.dtype()), part = real_part(to);
  if (is_integer(from) && is_integer(part) && bits(from) == bits(part) && !saturate) {
    return {x.ref(), to};  // Wrapping keeps the bits.
  }
  const DType hub = hub_of(from, part);
  const auto is_hub = [&](DType t) { return bits(t) == bits(hub) && is_float(t) == is_float(hub); };
  const bool by_parts = is_complex(x.dtype());
  const DType whole_hub = !by_parts ? hub : bits(hub) == 32 ? DType::complex64 : DType::complex128;
  x = codes(x);
  // Saturation clamps an integer as it is decoded, and a float as it is encoded.
  if (!is_hub(from) || (saturate && !is_float(hub))) {
    // A float decodes alike for every target, so that its readers can share the step.
    const bool alike = is_float(from);
    x = {append({Opcode::decode, x.dtype(), whole_hub, alike ? hub : part, saturate && !alike}, x,
                x, x),
         whole_hub};
  }
  x = {x.ref(), whole_hub};
  const DType encoded = by_parts ? to : part;
  const bool encodes = !is_hub(part) || (saturate && is_float(hub));
  x = {encodes ? append({Opcode::encode, whole_hub, encoded, part, saturate}, x, x, x) : x.ref(),
       encoded};
  return encoded == to ? x : unary(Opcode::zero_imaginary, x, to);
}

int Builder::first_like(int step) const {
  int index = 0;
  while (index < step && program_.steps[index] != program_.steps[step]) ++index;
  return index;
}

void Builder::assign_buffers() {
  const int count = program_.num_steps;
  uint8_t last_reader[kMaxInputs + kMaxSteps];
  for (int i = 0; i < count; ++i) {
    const Step& step = program_.steps[i];
    last_reader[step.a.value] = last_reader[step.b.value] = last_reader[step.c.value] = i;
  }
  uint64_t in_use = 0;
  program_.num_buffers = 0;
  for (int i = 0; i + 1 < count && program_.num_buffers <= kMaxBuffers; ++i) {
    Step& step = program_.steps[i];
    step.buffer = std::countr_one(in_use);
    in_use |= uint64_t{1} << step.buffer;
    program_.num_buffers = std::max(program_.num_buffers, step.buffer + 1);
    for (const Ref operand : {step.a, step.b, step.c}) {
      if (operand.is_input() || last_reader[operand.value] != i) continue;
      in_use &= ~(uint64_t{1} << program_.steps[operand.step()].buffer);
    }
  }
}

}  // namespace ndops
