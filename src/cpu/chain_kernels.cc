// The accumulator machine of chain.h.

#include <cstdlib>

#include "cpu/chain.h"
#include "cpu/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/chain_kernels.cc"
#include <hwy/foreach_target.h>

#include "cpu/arithmetic_ops.h"
#include "cpu/lane_ops.h"

HWY_BEFORE_NAMESPACE();
namespace ndops::cpu::HWY_NAMESPACE {
#if NDOPS_CONVERTS_FLOAT16
namespace {

using Floats = Vec<float>;
using Words = Vec<int32_t>;
constexpr Tag<float> kFloats;
constexpr Tag<int32_t> kWords;
constexpr hn::Rebind<hwy::float16_t, Tag<float>> kHalves;

constexpr int kLongStrip = HWY_TARGET == HWY_AVX2 ? 8 : 16, kShortStrip = 4;  // In vectors.
static_assert(kLongStrip * kVector <= Chain::kSlotBytes);

/// To nearest, with ties to even. A NaN must have no bits to cut.
HWY_INLINE Floats round_to_bfloat16(Floats x) {
  const Words bits = hn::BitCast(kWords, x);
  const auto is_odd = hn::TestBit(bits, splat<int32_t>(0x1'0000));
  const Words sum =
      hn::MaskedAddOr(hn::Add(bits, splat<int32_t>(0x7FFF)), is_odd, bits, splat<int32_t>(0x8000));
  return hn::BitCast(kFloats, hn::And(sum, splat<int32_t>(0xFFFF'0000)));
}

/// A strip's part of a port.
struct Memory {
  std::byte *start, *end;
  int64_t ahead;

  /// The address of an access, which also prefetches once for each cache line.
  HWY_INLINE std::byte* reach(int64_t at) const {
    if (at % kLine == 0) prefetch(start + at, ahead);
    return start + at;
  }
};

/// The accumulator. Every index into it is a constant, so that it stays in registers. Only a
/// partial strip checks where its memory ends.
template <int kVectors, bool kPartial>
class Strip {
 public:
  static constexpr int64_t kElements = kVectors * kLanes<float>;

  HWY_INLINE Strip() {
    HWY_UNROLL(16)
    for (int i = 0; i < kVectors; ++i) v_[i] = hn::Zero(kFloats);
  }

  HWY_INLINE void run(const Instruction& instruction, const Port& port, int64_t first,
                      int64_t count, bool streams) {
    std::byte* const start = port.data + first * port.width;
    // A slot has room for any strip.
    const Memory memory = {start, start + (port.width > 0 ? count * port.width : Chain::kSlotBytes),
                           port.ahead};
    if (instruction.kind == Instruction::Kind::step) return step(instruction, memory);
    if (instruction.kind == Instruction::Kind::load)
      return combine(instruction, memory, [](Floats, Floats y) HWY_ATTR { return y; });
    store_to(instruction.dtype, memory, streams && port.width > 0);
  }

 private:
  template <class F>
  HWY_INLINE void each(const F& f) {
    HWY_UNROLL(16)
    for (int i = 0; i < kVectors; ++i) v_[i] = f(v_[i], i);
  }

  static HWY_INLINE Floats floats(const Memory& from, int i) {
    const std::byte* const at = from.reach(i * kVector);
    return kPartial ? load_before<float>(at, from.end) : load<float>(at);
  }
  static HWY_INLINE auto halves(const Memory& from, int i) {
    const hn::Half<Tag<uint8_t>> bytes;
    const std::byte* const at = from.reach(i * kVector / 2);
    return hn::BitCast(hn::Half<Tag<uint16_t>>(),
                       kPartial ? hn::LowerHalf(bytes, load_before<uint8_t>(at, from.end))
                                : hn::LoadU(bytes, reinterpret_cast<const uint8_t*>(at)));
  }

  HWY_INLINE void store_to(DType dtype, const Memory& to, bool streams) const {
    const auto put = [&]<int kStep>(const auto& vector) HWY_ATTR {
      HWY_UNROLL(16)
      for (int i = 0; i < kVectors; i += kStep) {
        const int64_t at = i / kStep * kVector;
        if (kPartial) {
          if (to.start + at < to.end) store_before(vector(i), to.reach(at), to.end);
        } else {
          streams ? stream(vector(i), to.start + at) : store(vector(i), to.reach(at));
        }
      }
    };
    if (dtype == DType::float32)
      return put.template operator()<1>([&](int i) HWY_ATTR { return v_[i]; });
    if (dtype == DType::float16) {
      return put.template operator()<2>([&](int i) HWY_ATTR {
        return hn::Combine(Tag<hwy::float16_t>(), hn::DemoteTo(kHalves, v_[i + 1]),
                           hn::DemoteTo(kHalves, v_[i]));
      });
    }
    const Tag<uint16_t> d;
    put.template operator()<2>([&](int i) HWY_ATTR {
      return hn::ConcatOdd(d, hn::BitCast(d, v_[i + 1]), hn::BitCast(d, v_[i]));
    });
  }

  /// Replaces each vector with `f` of it and of the instruction's operand.
  template <class F>
  HWY_INLINE void combine(const Instruction& instruction, const Memory& from, const F& f) {
    if (instruction.is_scalar) {
      const Floats y = hn::Set(kFloats, *reinterpret_cast<const float*>(from.start));
      each([&](Floats x, int) HWY_ATTR { return f(x, y); });
    } else if (instruction.dtype == DType::float32) {
      each([&](Floats x, int i) HWY_ATTR { return f(x, floats(from, i)); });
    } else if (instruction.dtype == DType::float16) {
      each([&](Floats x, int i) HWY_ATTR {
        return f(x, hn::PromoteTo(kFloats, hn::BitCast(kHalves, halves(from, i))));
      });
    } else {
      each([&](Floats x, int i) HWY_ATTR {
        return f(x, hn::BitCast(kFloats, hn::ShiftLeft<16>(
                                             hn::PromoteTo(Tag<uint32_t>(), halves(from, i)))));
      });
    }
  }

  template <Opcode kOp>
  HWY_INLINE void arithmetic(const Instruction& instruction, const Memory& from) {
    if constexpr (traits_of(kOp).operands == 1) {
      each([](Floats x, int) HWY_ATTR { return compute<kOp>(x); });
    } else if (!traits_of(kOp).commutative && instruction.reversed) {
      combine(instruction, from, [](Floats x, Floats y) HWY_ATTR { return compute<kOp>(y, x); });
    } else {
      combine(instruction, from, [](Floats x, Floats y) HWY_ATTR { return compute<kOp>(x, y); });
    }
  }

  template <class OnLanes>
  static HWY_INLINE auto on_floats(OnLanes f) {
    return [f](auto... x) HWY_ATTR { return hn::BitCast(kFloats, f(hn::BitCast(kWords, x)...)); };
  }

  HWY_INLINE void step(const Instruction& instruction, const Memory& from) {
    using enum Opcode;
    switch (instruction.op) {
      // clang-format off
      case add:      arithmetic<add>(instruction, from); break;
      case subtract: arithmetic<subtract>(instruction, from); break;
      case multiply: arithmetic<multiply>(instruction, from); break;
      case divide:   arithmetic<divide>(instruction, from); break;
      case signum:   arithmetic<signum>(instruction, from); break;
      case sqrt:     arithmetic<sqrt>(instruction, from); break;
      case round:    arithmetic<round>(instruction, from); break;
      case floor:    arithmetic<floor>(instruction, from); break;
      case ceil:     arithmetic<ceil>(instruction, from); break;
      case trunc:    arithmetic<trunc>(instruction, from); break;
      // clang-format on
      case maximum:
        return combine(instruction, from, on_floats(LargerBits<int32_t>(DType::float32)));
      case minimum:
        return combine(instruction, from, on_floats(Smaller<int32_t, int32_t>(DType::float32)));
      case sign:
        return each([f = on_floats(FloatSign<int32_t>(instruction.sign))](Floats x, int)
                        HWY_ATTR { return f(x); });
      case encode:  // A cast. Its NaNs, unlike those of bfloat16 arithmetic, may have any bits.
        if (instruction.rounding != DType::bfloat16) break;
        each([](Floats x, int) HWY_ATTR {
          return hn::IfThenElse(hn::IsNaN(x), hn::BitCast(kFloats, splat<int32_t>(0x7FC0'0000)), x);
        });
        break;
      default:
        std::abort();
    }
    if (instruction.rounding == DType::bfloat16) {
      each([](Floats x, int) HWY_ATTR { return round_to_bfloat16(x); });
    } else if (instruction.rounding == DType::float16) {
      each([](Floats x, int) HWY_ATTR { return hn::PromoteTo(kFloats, hn::DemoteTo(kHalves, x)); });
    }
  }

  Floats v_[kVectors];
};

/// Runs strips from element `first`, as many as fit before `end`, and returns where it stopped.
template <int kVectors, bool kPartial>
HWY_NOINLINE HWY_FLATTEN int64_t run_strips(std::span<const Instruction> code, const Port* ports,
                                            int64_t first, int64_t end, bool streams) {
  Strip<kVectors, kPartial> strip;
  constexpr int64_t kElements = strip.kElements;
  for (; first + (kPartial ? 1 : kElements) <= end; first += kElements) {
    for (const Instruction& instruction : code) {
      strip.run(instruction, ports[instruction.port], first, end - first, streams);
    }
  }
  return first;
}

void run_chain(std::span<const Instruction> code, const Port* ports, int64_t count, const Port& out,
               bool stream) {
  const int64_t gap = -reinterpret_cast<uintptr_t>(out.data) % kLine;
  const bool aligns =
      out.data != nullptr && (gap & (out.width - 1)) == 0 && count * out.width >= kStreamedRowBytes;
  int64_t done = aligns ? lanes_in(gap, out.width) : 0;
  if (done > 0) run_strips<kShortStrip, true>(code, ports, 0, done, false);
  done = run_strips<kLongStrip, false>(code, ports, done, count, stream && aligns);
  if (done < count) run_strips<kShortStrip, true>(code, ports, done, count, false);
}

}  // namespace

ChainKernel* chain_kernel() { return run_chain; }
#else
ChainKernel* chain_kernel() { return nullptr; }
#endif

}  // namespace ndops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndops::cpu {

ChainKernel* chain_kernel() { NDOPS_DISPATCH(chain_kernel); }

}  // namespace ndops::cpu
#endif
