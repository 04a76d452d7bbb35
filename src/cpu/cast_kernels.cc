// The steps of Cast and complex Abs, on dense runs. Each is a *stage*: a loop that the compiler
// vectorises from one rule of core/convert.h.

#if defined(__GNUC__) && !defined(__clang__)
// Jump threading turns the rules' selects into branches, which vectorise badly or not at all.
#pragma GCC optimize("no-thread-jumps")
#endif

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "core/convert.h"
#include "cpu/kernels.h"
#include "cpu/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/cast_kernels.cc"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ndops::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Stages take whole groups, so that their loops have no tails. A group fills whole cache lines.
constexpr size_t kGroup = 64;
constexpr size_t kWidestElement = 16;

using Stage = void(std::byte* __restrict to, const std::byte* __restrict from, size_t groups,
                   const CastRule& rule);

template <class T>
HWY_INLINE T get(const std::byte* from, size_t i) {
  T x;
  std::memcpy(&x, from + i * sizeof(T), sizeof(T));
  return x;
}

template <class T>
HWY_INLINE void put(std::byte* to, size_t i, T x) {
  std::memcpy(to + i * sizeof(T), &x, sizeof(T));
}

template <DType From, class Hub>
void decode_stage(std::byte* __restrict to, const std::byte* __restrict from, size_t groups,
                  const CastRule& rule) {
  for (size_t i = 0; i < groups * kGroup; ++i) {
    put(to, i, decode<From, Hub>(get<Stored<From>>(from, i), rule));
  }
}

template <DType To, class Hub>
void encode_stage(std::byte* __restrict to, const std::byte* __restrict from, size_t groups,
                  const CastRule& rule) {
  for (size_t i = 0; i < groups * kGroup; ++i) put(to, i, encode<To>(get<Hub>(from, i), rule));
}

template <DType Part>
void modulus_stage(std::byte* __restrict to, const std::byte* __restrict from, size_t groups,
                   const CastRule&) {
  using T = Stored<Part>;
  for (size_t i = 0; i < groups * kGroup; ++i) {
    put(to, i, modulus<Part>(get<T>(from, 2 * i), get<T>(from, 2 * i + 1)));
  }
}

template <class Part>
void zero_imaginary_stage(std::byte* __restrict to, const std::byte* __restrict from, size_t groups,
                          const CastRule&) {
  for (size_t i = 0; i < groups * kGroup; ++i) {
    put(to, 2 * i, get<Part>(from, i));
    put(to, 2 * i + 1, Part{0});
  }
}

#if NDOPS_CONVERTS_FLOAT16
constexpr hn::ScalableTag<float> kFloats;
constexpr hn::Rebind<hwy::float16_t, decltype(kFloats)> kHalves;
using Floats = hn::Vec<decltype(kFloats)>;

/// Goes through bytes, since `from` may have any alignment.
template <class Tag>
HWY_INLINE auto load(Tag tag, const std::byte* from, size_t i) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(from + i * sizeof(hn::TFromD<Tag>));
  return hn::BitCast(tag, hn::LoadU(hn::Repartition<uint8_t, Tag>(), bytes));
}

template <class Vec>
HWY_INLINE void store(Vec v, std::byte* to, size_t i) {
  const hn::Repartition<uint8_t, hn::DFromV<Vec>> tag;
  hn::StoreU(hn::BitCast(tag, v), tag,
             reinterpret_cast<uint8_t*>(to + i * sizeof(hn::TFromV<Vec>)));
}

template <>
void decode_stage<DType::float16, float>(std::byte* __restrict to, const std::byte* __restrict from,
                                         size_t groups, const CastRule&) {
  for (size_t i = 0; i < groups * kGroup; i += hn::Lanes(kFloats)) {
    store(hn::PromoteTo(kFloats, load(kHalves, from, i)), to, i);
  }
}

template <>
void encode_stage<DType::float16, float>(std::byte* __restrict to, const std::byte* __restrict from,
                                         size_t groups, const CastRule& rule) {
  const Floats largest = hn::Set(kFloats, 65504.0F);
  for (size_t i = 0; i < groups * kGroup; i += hn::Lanes(kFloats)) {
    Floats x = load(kFloats, from, i);
    if (rule.saturate) x = hn::IfThenElse(hn::Gt(hn::Abs(x), largest), hn::CopySign(largest, x), x);
    store(hn::DemoteTo(kHalves, x), to, i);
  }
}

template <>
void modulus_stage<DType::float16>(std::byte* __restrict to, const std::byte* __restrict from,
                                   size_t groups, const CastRule&) {
  const size_t lanes = hn::Lanes(kFloats);
  for (size_t i = 0; i < groups * kGroup; i += lanes) {
    Floats low = hn::PromoteTo(kFloats, load(kHalves, from, 2 * i));
    Floats high = hn::PromoteTo(kFloats, load(kHalves, from, 2 * i + lanes));
    low = hn::Mul(low, low);
    high = hn::Mul(high, high);
    const Floats a = hn::ConcatEven(kFloats, high, low), b = hn::ConcatOdd(kFloats, high, low);
    const Floats inf = hn::Inf(kFloats);
    const Floats sum = hn::IfThenElse(hn::Or(hn::Eq(a, inf), hn::Eq(b, inf)), inf, hn::Add(a, b));
    store(hn::DemoteTo(kHalves, hn::Sqrt(sum)), to, i);
  }
}

/// float64 square roots cannot keep up with memory. Where no square leaves the range of float32,
/// it is within 1 ulp by itself; the other elements are marked NaN and then take the exact rule.
template <>
void modulus_stage<DType::float32>(std::byte* __restrict to, const std::byte* __restrict from,
                                   size_t groups, const CastRule&) {
  const hn::RebindToSigned<decltype(kFloats)> words;
  const size_t lanes = hn::Lanes(words);
  const auto magnitude = hn::Set(words, floats::kMagnitude);
  for (size_t first = 0; first < groups * kGroup; first += kGroup) {
    auto marked = hn::MaskFalse(kFloats);
    for (size_t i = first; i < first + kGroup; i += lanes) {
      const auto low = hn::And(load(words, from, 2 * i), magnitude);
      const auto high = hn::And(load(words, from, 2 * i + lanes), magnitude);
      const auto a = hn::ConcatEven(words, high, low), b = hn::ConcatOdd(words, high, low);
      const Floats larger = hn::BitCast(kFloats, hn::Max(a, b));  // As integers, so NaN wins.
      const Floats smaller = hn::BitCast(kFloats, hn::Min(a, b));
      const Floats root = hn::Sqrt(hn::MulAdd(larger, larger, hn::Mul(smaller, smaller)));
      const auto in_range = hn::And(
          hn::Lt(larger, hn::Set(kFloats, 0x1p63F)),
          hn::Or(hn::Gt(larger, hn::Set(kFloats, 0x1p-60F)), hn::Eq(larger, hn::Zero(kFloats))));
      marked = hn::Or(marked, hn::Not(in_range));
      store(hn::IfThenElse(in_range, root, hn::NaN(kFloats)), to, i);
    }
    if (hn::AllFalse(kFloats, marked)) continue;
    for (size_t i = 0; i < kGroup; ++i) {
      const size_t at = first + i;
      const float exact =
          modulus<DType::float32>(get<float>(from, 2 * at), get<float>(from, 2 * at + 1));
      put(to, at, std::isnan(get<float>(to, at)) ? exact : get<float>(to, at));
    }
  }
}
#endif

/// A stage, with what it needs for runs of any length and alignment.
class StageRunner {
 public:
  StageRunner(Stage* stage, const Step& step)
      : stage_(stage), rule_(real_part(step.target), step.saturate) {
    const bool by_parts = is_complex(step.from) && is_complex(step.to);
    from_size_ = lane_bytes(step.from) >> by_parts;
    to_size_ = lane_bytes(step.to) >> by_parts;
  }

  void run(const Run& out, const Input& in) {
    const size_t n = lanes_in(out.bytes, to_size_);
    // Streaming needs whole lines, which an element that straddles two never reaches.
    const size_t gap = -reinterpret_cast<uintptr_t>(out.to) % kLine;
    const bool stream = out.stream && (gap & (to_size_ - 1)) == 0;
    size_t done = stream ? std::min<size_t>(n, lanes_in(gap, to_size_)) : 0;
    if (done > 0) run_padded(out.to, in.data, done);
    const bool direct = !stream && out.to != in.data, prefetches = in.level == Level::memory;
    const size_t staged = prefetches ? kStreamedCastElements : lanes_in(sizeof results_, to_size_);
    const size_t most = !direct ? staged : prefetches ? kPrefetchedCastElements : n;
    while (n - done >= kGroup) {
      const size_t groups = std::min(n - done, most) / kGroup, count = groups * kGroup;
      std::byte* const to = out.to + done * to_size_;
      const std::byte* const from = in.data + done * from_size_;
      if (prefetches) prefetch(from + in.ahead, count * from_size_);
      stage_(direct ? to : results_, from, groups, rule_);
      if (stream) {
        stream_results(to, count * to_size_);
      } else if (!direct) {
        std::memcpy(to, results_, count * to_size_);
      }
      done += count;
    }
    if (done == n) return;
    if (direct && n >= kGroup) {  // The last group overlaps the one before it.
      return stage_(out.to + (n - kGroup) * to_size_, in.data + (n - kGroup) * from_size_, 1,
                    rule_);
    }
    run_padded(out.to + done * to_size_, in.data + done * from_size_, n - done);
  }

 private:
  /// Less than a group.
  void run_padded(std::byte* to, const std::byte* from, size_t n) {
    alignas(kLine) std::byte padded[kGroup * kWidestElement];
    std::memset(padded, 0, kGroup * from_size_);
    std::memcpy(padded, from, n * from_size_);
    stage_(results_, padded, 1, rule_);
    std::memcpy(to, results_, n * to_size_);
  }

  static void prefetch(const std::byte* from, size_t bytes) {
    for (size_t i = 0; i < bytes; i += kLine) hwy::Prefetch(from + i);
  }

  void stream_results(std::byte* to, size_t bytes) const {
    const hn::ScalableTag<uint8_t> tag;
    for (size_t i = 0; i < bytes; i += hn::Lanes(tag)) {
      hn::Stream(hn::Load(tag, reinterpret_cast<const uint8_t*>(results_ + i)), tag,
                 reinterpret_cast<uint8_t*>(to + i));
    }
  }

  alignas(kLine) std::byte results_[kStreamedCastElements * kWidestElement];
  Stage* stage_;
  CastRule rule_;
  size_t from_size_, to_size_;
};

HWY_NOINLINE void run_stage(Stage* stage, const Step& step, const Run& out, const Input& in) {
  StageRunner(stage, step).run(out, in);
}

template <Stage* kStage>
void stage_step(const Step& step, const Run& out, const Input& a, const Input&, const Input&) {
  run_stage(kStage, step, out, a);
}

/// The kernels into and out of one hub, by dtype; null where no cast needs one.
struct HubKernels {
  std::array<StepKernel*, kNumRealDTypes> decode, encode;
};

template <DType kHub, size_t... kTypes>
constexpr HubKernels hub_kernels(std::index_sequence<kTypes...>) {
  HubKernels kernels{};
  const auto add = [&]<DType T>() {
    constexpr auto kIndex = static_cast<size_t>(T);
    using Hub = Stored<kHub>;
    if constexpr (decodes_to(T, kHub)) kernels.decode[kIndex] = stage_step<decode_stage<T, Hub>>;
    if constexpr (encodes_from(T, kHub)) kernels.encode[kIndex] = stage_step<encode_stage<T, Hub>>;
  };
  (add.template operator()<static_cast<DType>(kTypes)>(), ...);
  return kernels;
}

template <DType kHub>
constexpr HubKernels kKernels = hub_kernels<kHub>(std::make_index_sequence<kNumRealDTypes>());

const HubKernels& kernels_of(DType hub) {
  if (is_float(hub)) return bits(hub) == 32 ? kKernels<DType::float32> : kKernels<DType::float64>;
  return bits(hub) == 32 ? kKernels<DType::uint32> : kKernels<DType::uint64>;
}

template <Stage* kIf16, Stage* kIf32, Stage* kIf64>
StepKernel* by_width(DType part) {
  return bits(part) == 16   ? stage_step<kIf16>
         : bits(part) == 32 ? stage_step<kIf32>
                            : stage_step<kIf64>;
}

}  // namespace

StepKernel* cast_kernel(const Step& step) {
  const DType from = real_part(step.from), to = real_part(step.to);
  if (step.op == Opcode::decode) return kernels_of(to).decode[static_cast<size_t>(from)];
  if (step.op == Opcode::encode) return kernels_of(from).encode[static_cast<size_t>(to)];
  if (step.op == Opcode::modulus) {
    return by_width<modulus_stage<DType::float16>, modulus_stage<DType::float32>,
                    modulus_stage<DType::float64>>(to);
  }
  return by_width<zero_imaginary_stage<uint16_t>, zero_imaginary_stage<uint32_t>,
                  zero_imaginary_stage<uint64_t>>(to);
}

}  // namespace ndops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndops::cpu {

StepKernel* cast_kernel(const Step& step) { NDOPS_DISPATCH(cast_kernel, step); }

}  // namespace ndops::cpu
#endif
