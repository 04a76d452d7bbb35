#pragma once

#include "plan/program.h"

namespace ndops {

/// A typed value of a program that is being built.
class Value {
 public:
  Value() = default;
  /// `ranked` says that hifloat8 is held as ranks, and not as codes.
  Value(Ref ref, DType dtype, bool ranked = false)
      : bits_(ref.value | uint32_t(ref.sign) << 8 | uint32_t(dtype) << 16 |
              uint32_t(ranked) << 24) {}

  Ref ref() const { return {uint8_t(bits_), Sign(bits_ >> 8 & 0xFF)}; }
  DType dtype() const { return DType(bits_ >> 16 & 0xFF); }
  bool ranked() const { return bits_ >> 24 != 0; }

 private:
  uint32_t bits_;  // Four fields would be stored as bytes and loaded as a word, which stalls.
};

/// Writes steps. Operators say what to compute, and this adds the steps that the dtypes need.
class Builder {
 public:
  explicit Builder(Program& program) : program_(program) {}

  static Value input(int index, DType dtype) {
    return {{static_cast<uint8_t>(index), Sign::keep}, dtype};
  }

  Value neg(Value x) { return with_sign(x, Sign::neg); }
  Value abs(Value x) {
    if (!is_complex(x.dtype())) return with_sign(x, Sign::abs);
    return unary(Opcode::modulus, signed_by(x, Sign::keep), real_part(x.dtype()));
  }
  /// The operands of this and of the next three have one dtype.
  Value extremum(Extremum which, Value a, Value b) {
    a = lanes(a);
    b = lanes(b);
    const Opcode op = which == Extremum::maximum ? Opcode::maximum : Opcode::minimum;
    return {append({op, a.dtype(), a.dtype()}, a, b, a), a.dtype(), a.ranked()};
  }
  /// The exact result, rounded once to the dtype. An opcode of one operand takes it twice.
  Value arithmetic(Opcode op, Value a, Value b);
  /// A comparison, or the test of an operand that is given twice. It holds for a complex number if
  /// `equal` or `is_zero` holds for both parts, or another test for either.
  Value predicate(Opcode op, Value a, Value b, bool negated = false);
  Value select(Value condition, Value a, Value b);
  /// Whether `x` is nonzero.
  Value truth(Value x) {
    return x.dtype() == DType::bool_ ? x : predicate(Opcode::is_zero, x, x, true);
  }
  Value cast(Value x, DType to, bool saturate = false) {
    return x.dtype() == to && !saturate ? x : convert(x, to, saturate);
  }

  /// Ends the program with `result` for `out`.
  void store(Value result) { finish(codes(result), std::nullopt); }
  /// Ends it with the extremum of `result` for `out`.
  void reduce(Extremum which, Value result) { finish(lanes(result), which); }
  /// Ends it with the position of that extremum.
  void search(Extremum which, Value result) {
    finish(with_sign_applied(lanes(result)), which);
    program_.finds_position = true;
  }
  /// Ends a finished reduction again: as a map, or with its sign applied by a step.
  void store_instead() {
    program_.finds_position = false;
    store(result());
  }
  void apply_result_sign() { finish(with_sign_applied(result()), program_.reduction); }

  /// Whether the finished program is within the limits, with room for either of those two.
  bool fits() const {
    return program_.num_steps <= kMaxSteps - 2 && program_.num_buffers <= kMaxBuffers - 2;
  }

 private:
  Value result() const {
    return {program_.result, program_.dtype, program_.dtype == DType::hifloat8};
  }

  static Value signed_by(Value x, Sign sign) {
    return {{x.ref().value, sign}, x.dtype(), x.ranked()};
  }
  Value with_sign(Value x, Sign sign) {
    x = lanes(x);
    return signed_by(x, then(x.ref().sign, sign, x.dtype()));
  }
  Value with_sign_applied(Value x) { return x.ref().sign == Sign::keep ? x : copied(x); }
  Value copied(Value x) {
    return {append({Opcode::sign, x.dtype(), x.dtype()}, x, x, x), x.dtype(), x.ranked()};
  }
  /// In the form that sign actions and extrema work on.
  Value lanes(Value x) {
    if (x.dtype() != DType::hifloat8 || x.ranked()) return x;
    return {unary(Opcode::rank, x, x.dtype()).ref(), x.dtype(), true};
  }
  /// In the form that every other step works on, and that memory holds.
  Value codes(Value x) {
    x = with_sign_applied(x);
    return x.ranked() ? unary(Opcode::unrank, x, x.dtype()) : x;
  }

  Value convert(Value x, DType to, bool saturate);
  Value unary(Opcode op, Value x, DType to) {
    return {append({op, x.dtype(), to, to}, x, x, x), to};
  }

  /// Returns an earlier step if it is the same. Past the limit, the last step is overwritten.
  [[gnu::always_inline]] Ref append(Step step, Value a, Value b, Value c) {
    const int last = std::min(program_.num_steps, kMaxSteps - 1);
    program_.steps[last] = {step.op,      step.from, step.to, step.target, step.saturate,
                            step.negated, 0,         a.ref(), b.ref(),     c.ref()};
    const int index = last == 0 ? 0 : first_like(last);
    program_.num_steps = std::max(program_.num_steps, index + 1);
    return {static_cast<uint8_t>(kMaxInputs + index), Sign::keep};
  }
  int first_like(int step) const;

  void finish(Value result, std::optional<Extremum> reduction) {
    // Back ends take the result from the last step, or else from the first input.
    const int last = program_.num_steps > 0 ? kMaxInputs + program_.num_steps - 1 : 0;
    if (result.ref().value != last) [[unlikely]]
      result = copied(result);
    program_.result = result.ref();
    program_.dtype = result.dtype();
    program_.reduction = reduction;
    if (program_.num_steps > 1) assign_buffers();
  }
  void assign_buffers();

  Program& program_;
};

}  // namespace ndops
