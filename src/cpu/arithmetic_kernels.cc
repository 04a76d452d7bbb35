// Arithmetic on dense runs. Floats of 16 bits pass through float32 in registers.

#include "core/floats.h"
#include "cpu/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/arithmetic_kernels.cc"
#include <hwy/foreach_target.h>

#include "cpu/arithmetic_ops.h"

HWY_BEFORE_NAMESPACE();
namespace ndops::cpu::HWY_NAMESPACE {
namespace {

/// A type that the hardware computes in.
template <class T, Opcode kOp>
struct Native {
  using Lane = T;
  template <class... V>
  HWY_INLINE Vec<T> operator()(V... x) const {
    return compute<kOp>(x...);
  }
};

struct Widened {
  Vec<float> low, high;
};

#if NDOPS_CONVERTS_FLOAT16
HWY_INLINE Widened widen(Vec<hwy::float16_t> x) {
  return {hn::PromoteLowerTo(Tag<float>(), x), hn::PromoteUpperTo(Tag<float>(), x)};
}
HWY_INLINE Vec<hwy::float16_t> narrow(Widened x) {
  const hn::Half<Tag<hwy::float16_t>> half;
  return hn::Combine(Tag<hwy::float16_t>(), hn::DemoteTo(half, x.high), hn::DemoteTo(half, x.low));
}
#else  // Highway's emulation takes inf and NaN for numbers.
using Half = floats::Format<DType::float16>;
using Codes = std::array<uint16_t, kLanes<uint16_t>>;
using Values = std::array<float, kLanes<uint16_t>>;

HWY_NOINLINE Widened widen(Vec<hwy::float16_t> x) {
  Values values;
  std::ranges::transform(std::bit_cast<Codes>(x), values.begin(),
                         [](int32_t code) { return Half::decode(code); });
  return std::bit_cast<Widened>(values);
}
HWY_NOINLINE Vec<hwy::float16_t> narrow(Widened x) {
  Codes codes;
  std::ranges::transform(std::bit_cast<Values>(x), codes.begin(),
                         [](float value) { return Half::encode(value, false); });
  return std::bit_cast<Vec<hwy::float16_t>>(codes);
}
#endif

template <Opcode kOp>
struct Float16 {
  using Lane = hwy::float16_t;
  template <class... V>
  HWY_INLINE Vec<Lane> operator()(V... x) const {
    return on_halves(widen(x)...);
  }
  template <class... Halves>
  static HWY_INLINE Vec<Lane> on_halves(Halves... x) {
    return narrow({compute<kOp>(x.low...), compute<kOp>(x.high...)});
  }
};

/// Each 32-bit word holds two elements. A shift makes a float32 of one, and a mask of the other.
template <Opcode kOp>
struct BFloat16 {
  using Lane = uint32_t;
  template <class... V>
  HWY_INLINE Vec<Lane> operator()(V... x) const {
    const Tag<uint16_t> d;
    const auto apply = [](auto... words) HWY_ATTR {
      return hn::BitCast(Tag<Lane>(), compute<kOp>(hn::BitCast(Tag<float>(), words)...));
    };
    const auto halves = [&](Vec<Lane> words) HWY_ATTR { return hn::BitCast(d, words); };
    const Vec<Lane> even = apply(hn::ShiftLeft<16>(x)...),
                    odd = apply(hn::And(x, splat<Lane>(0xFFFF'0000))...);
    Vec<uint16_t> kept = hn::OddEven(halves(odd), halves(hn::ShiftRight<16>(even)));
    if constexpr (rounds(kOp)) {
      // To nearest, with ties to even. A NaN has no bits to cut, so it never rounds.
      const Vec<uint16_t> cut = hn::OddEven(halves(hn::ShiftLeft<16>(odd)), halves(even));
      const auto up = hn::Gt(hn::OrAnd(cut, kept, splat<uint16_t>(1)), splat<uint16_t>(0x8000));
      kept = hn::MaskedAddOr(kept, up, kept, splat<uint16_t>(1));
    }
    return hn::BitCast(Tag<Lane>(), kept);
  }
};

template <class Rule, Opcode kOp, int kWidth = sizeof(typename Rule::Lane)>
void step(const Step&, const Run& out, const Input& a, const Input& b, const Input&) {
  using Lane = typename Rule::Lane;
  using Element = hwy::UnsignedFromSize<kWidth>;
  const auto rule = [](auto... x) HWY_ATTR {
    return hn::BitCast(Tag<Element>(), Rule()(hn::BitCast(Tag<Lane>(), x)...));
  };
  if constexpr (traits_of(kOp).operands == 2) {
    transform<Element, Loop::rolled>(out, rule, a, b);
  } else {
    transform<Element, Loop::rolled>(out, rule, a);
  }
}

template <Opcode kOp>
StepKernel* kernel_of(DType dtype) {
  constexpr bool kIsBitwise = kOp >= Opcode::bitwise_and;
  if constexpr (kOp <= Opcode::signum || kIsBitwise) {
    if (!is_float(dtype)) {
      return with_lane(lane_bytes(dtype), [&]<class T>(T) -> StepKernel* {
        using Unsigned = hwy::MakeUnsigned<T>;
        // Only the sign depends on whether the type has one.
        using Signed = std::conditional_t<kOp == Opcode::signum, T, Unsigned>;
        return is_signed_integer(dtype) ? step<Native<Signed, kOp>, kOp>
                                        : step<Native<Unsigned, kOp>, kOp>;
      });
    }
  }
  if constexpr (kIsBitwise) {
    return nullptr;
  } else {
    return dtype == DType::float32    ? step<Native<float, kOp>, kOp>
           : dtype == DType::bfloat16 ? step<BFloat16<kOp>, kOp, 2>
           : dtype == DType::float16  ? step<Float16<kOp>, kOp>
                                      : step<Native<double, kOp>, kOp>;
  }
}

constexpr int kFirst = static_cast<int>(Opcode::add), kLast = static_cast<int>(Opcode::bitwise_not);
constexpr auto kByOpcode = []<int... kIndex>(std::integer_sequence<int, kIndex...>) {
  return std::array{kernel_of<Opcode(kFirst + kIndex)>...};
}
(std::make_integer_sequence<int, kLast - kFirst + 1>());

}  // namespace

StepKernel* arithmetic_kernel(const Step& step) {
  return kByOpcode[static_cast<int>(step.op) - kFirst](real_part(step.to));
}

}  // namespace ndops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndops::cpu {

StepKernel* arithmetic_kernel(const Step& step) { NDOPS_DISPATCH(arithmetic_kernel, step); }

}  // namespace ndops::cpu
#endif
