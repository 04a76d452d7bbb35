// The accumulator machine of chain.h.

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

/// The accumulator. Every index into it is a constant, so that it stays in registers. Only a
/// partial strip checks where its memory ends.
template <int kVectors, bool kPartial>
class Strip {
 public:
  static constexpr int64_t kElements = kVectors * kLanes<float>;

  HWY_INLINE void run(const Instruction& instruction, const Port& port, int64_t first,
                      int64_t count, bool streams) {
    std::byte* const memory = port.data + first * port.width;
    // A slot has room for any strip.
    const std::byte* const end = memory + (port.width > 0 ? count * port.width : Chain::kSlotBytes);
    if (instruction.kind == Instruction::Kind::step) return step(instruction, memory, end);
    if (instruction.kind == Instruction::Kind::load) return load_from(instruction, memory, end);
    store_to(instruction.dtype, memory, end, streams && port.width > 0);
  }

 private:
  template <class F>
  HWY_INLINE void each(const F& f) {
    HWY_UNROLL(16)
    for (int i = 0; i < kVectors; ++i) v_[i] = f(v_[i], i);
  }

  static HWY_INLINE Floats floats(const std::byte* from, int i, const std::byte* end) {
    return kPartial ? load_before<float>(from + i * kVector, end) : load<float>(from + i * kVector);
  }
  static HWY_INLINE auto halves(const std::byte* from, int i, const std::byte* end) {
    const hn::Half<Tag<uint8_t>> bytes;
    from += i * kVector / 2;
    return hn::BitCast(hn::Half<Tag<uint16_t>>(),
                       kPartial ? hn::LowerHalf(bytes, load_before<uint8_t>(from, end))
                                : hn::LoadU(bytes, reinterpret_cast<const uint8_t*>(from)));
  }
  static HWY_INLINE Floats scalar(const std::byte* from) {
    return hn::Set(kFloats, *reinterpret_cast<const float*>(from));
  }

  HWY_INLINE void load_from(const Instruction& instruction, const std::byte* from,
                            const std::byte* end) {
    if (instruction.is_scalar) return each([&](Floats, int) HWY_ATTR { return scalar(from); });
    if (instruction.dtype == DType::float32)
      return each([&](Floats, int i) HWY_ATTR { return floats(from, i, end); });
    if (instruction.dtype == DType::float16) {
      return each([&](Floats, int i) HWY_ATTR {
        return hn::PromoteTo(kFloats, hn::BitCast(kHalves, halves(from, i, end)));
      });
    }
    each([&](Floats, int i) HWY_ATTR {
      return hn::BitCast(kFloats,
                         hn::ShiftLeft<16>(hn::PromoteTo(Tag<uint32_t>(), halves(from, i, end))));
    });
  }

  HWY_INLINE void store_to(DType dtype, std::byte* to, const std::byte* end, bool streams) const {
    const auto put = [&]<int kStep>(const auto& vector) HWY_ATTR {
      HWY_UNROLL(16)
      for (int i = 0; i < kVectors; i += kStep) {
        std::byte* const at = to + i / kStep * kVector;
        if (kPartial) {
          if (at < end) store_before(vector(i), at, end);
        } else {
          streams ? stream(vector(i), at) : store(vector(i), at);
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

  template <class F>
  HWY_INLINE void combine(const Instruction& instruction, const std::byte* from,
                          const std::byte* end, const F& f) {
    if (!instruction.is_scalar)
      return each([&](Floats x, int i) HWY_ATTR { return f(x, floats(from, i, end)); });
    each([&, y = scalar(from)](Floats x, int) HWY_ATTR { return f(x, y); });
  }

  template <Opcode kOp>
  HWY_INLINE void arithmetic(const Instruction& instruction, const std::byte* from,
                             const std::byte* end) {
    if constexpr (traits_of(kOp).operands == 1) {
      each([](Floats x, int) HWY_ATTR { return compute<kOp>(x); });
    } else if (!traits_of(kOp).commutative && instruction.reversed) {
      combine(instruction, from, end,
              [](Floats x, Floats y) HWY_ATTR { return compute<kOp>(y, x); });
    } else {
      combine(instruction, from, end,
              [](Floats x, Floats y) HWY_ATTR { return compute<kOp>(x, y); });
    }
  }

  template <class OnLanes>
  static HWY_INLINE auto on_floats(OnLanes f) {
    return [f](auto... x) HWY_ATTR { return hn::BitCast(kFloats, f(hn::BitCast(kWords, x)...)); };
  }

  HWY_INLINE void step(const Instruction& instruction, const std::byte* from,
                       const std::byte* end) {
    using enum Opcode;
    switch (instruction.op) {
      // clang-format off
      case add:      arithmetic<add>(instruction, from, end); break;
      case subtract: arithmetic<subtract>(instruction, from, end); break;
      case multiply: arithmetic<multiply>(instruction, from, end); break;
      case divide:   arithmetic<divide>(instruction, from, end); break;
      case signum:   arithmetic<signum>(instruction, from, end); break;
      case sqrt:     arithmetic<sqrt>(instruction, from, end); break;
      case round:    arithmetic<round>(instruction, from, end); break;
      case floor:    arithmetic<floor>(instruction, from, end); break;
      case ceil:     arithmetic<ceil>(instruction, from, end); break;
      case trunc:    arithmetic<trunc>(instruction, from, end); break;
      // clang-format on
      case maximum:
        return combine(instruction, from, end, on_floats(LargerBits<int32_t>(DType::float32)));
      case minimum:
        return combine(instruction, from, end,
                       on_floats(Smaller<int32_t, int32_t>(DType::float32)));
      case sign:
        return each([f = on_floats(FloatSign<int32_t>(instruction.sign))](Floats x, int)
                        HWY_ATTR { return f(x); });
      default:  // A cast. Its NaNs, unlike those of bfloat16 arithmetic, may have any bits.
        if (instruction.dtype != DType::bfloat16) break;
        each([](Floats x, int) HWY_ATTR {
          return hn::IfThenElse(hn::IsNaN(x), hn::BitCast(kFloats, splat<int32_t>(0x7FC0'0000)), x);
        });
    }
    if (instruction.dtype == DType::bfloat16) {
      each([](Floats x, int) HWY_ATTR { return round_to_bfloat16(x); });
    } else if (instruction.dtype == DType::float16) {
      each([](Floats x, int) HWY_ATTR { return hn::PromoteTo(kFloats, hn::DemoteTo(kHalves, x)); });
    }
  }

  Floats v_[kVectors] = {};
};

/// Runs strips from element `first`, as many as fit before `end`, and returns where it stopped.
template <int kVectors, bool kPartial>
HWY_NOINLINE HWY_FLATTEN int64_t run_strips(std::span<const Instruction> code,
                                            std::span<const Port> inputs, int64_t first,
                                            int64_t end, bool streams) {
  Strip<kVectors, kPartial> strip;
  constexpr int64_t kElements = strip.kElements;
  for (; first + (kPartial ? 1 : kElements) <= end; first += kElements) {
    for (const Port& input : inputs) {
      for (int64_t at = 0; input.ahead != 0 && at < kElements * input.width; at += kLine) {
        prefetch(input.data, first * input.width + at + input.ahead);
      }
    }
    for (const Instruction& instruction : code) {
      strip.run(instruction, inputs.data()[instruction.port], first, end - first, streams);
    }
  }
  return first;
}

void run_chain(std::span<const Instruction> code, std::span<const Port> inputs, int64_t count,
               const Port& out, bool stream) {
  const int64_t gap = -reinterpret_cast<uintptr_t>(out.data) % kLine;
  const bool aligns =
      out.data != nullptr && (gap & (out.width - 1)) == 0 && count * out.width >= kStreamedRowBytes;
  int64_t done = aligns ? lanes_in(gap, out.width) : 0;
  if (done > 0) run_strips<kShortStrip, true>(code, inputs, 0, done, false);
  done = run_strips<kLongStrip, false>(code, inputs, done, count, stream && aligns);
  if (done < count) run_strips<kShortStrip, true>(code, inputs, done, count, false);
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
