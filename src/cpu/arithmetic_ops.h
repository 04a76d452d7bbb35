// The arithmetic opcodes, a vector at a time. Highway includes this once per instruction set.
#if defined(NDOPS_CPU_ARITHMETIC_OPS_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NDOPS_CPU_ARITHMETIC_OPS_H
#undef NDOPS_CPU_ARITHMETIC_OPS_H
#else
#define NDOPS_CPU_ARITHMETIC_OPS_H
#endif

#include "cpu/simd.h"

HWY_BEFORE_NAMESPACE();
namespace ndops::cpu::HWY_NAMESPACE {

template <class V>
HWY_INLINE V signum(V x) {
  const hn::DFromV<V> d;
  const V one = hn::Set(d, 1);
  if constexpr (hwy::IsFloat<hn::TFromV<V>>()) {
    return hn::IfThenElse(hn::IsNaN(x), x,
                          hn::IfThenZeroElse(hn::Eq(x, hn::Zero(d)), hn::CopySignToAbs(one, x)));
  } else if constexpr (hwy::IsSigned<hn::TFromV<V>>()) {
    return hn::Max(hn::Min(x, one), hn::Neg(one));
  } else {
    return hn::Min(x, one);
  }
}

/// Highway's rounding for SSE2 loses the sign of a zero.
template <class V>
HWY_INLINE V with_sign_of(V x, V rounded) {
  return HWY_TARGET == HWY_SSE2 ? hn::CopySign(rounded, x) : rounded;
}

template <Opcode kOp, class V, class... Second>
HWY_INLINE V compute(V x, Second... y) {
  if constexpr (kOp == Opcode::add) return hn::Add(x, y...);
  if constexpr (kOp == Opcode::subtract) return hn::Sub(x, y...);
  if constexpr (kOp == Opcode::multiply) return hn::Mul(x, y...);
  if constexpr (kOp == Opcode::signum) return signum(x);
  if constexpr (kOp == Opcode::divide) return hn::Div(x, y...);
  if constexpr (kOp == Opcode::sqrt) return hn::Sqrt(x);
  if constexpr (kOp == Opcode::round) return with_sign_of(x, hn::Round(x));
  if constexpr (kOp == Opcode::floor) return with_sign_of(x, hn::Floor(x));
  if constexpr (kOp == Opcode::ceil) return with_sign_of(x, hn::Ceil(x));
  if constexpr (kOp == Opcode::trunc) return hn::Trunc(x);
  if constexpr (kOp == Opcode::bitwise_and) return hn::And(x, y...);
  if constexpr (kOp == Opcode::bitwise_or) return hn::Or(x, y...);
  if constexpr (kOp == Opcode::bitwise_not) return hn::Not(x);
}

}  // namespace ndops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
