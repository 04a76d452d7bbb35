// Casts and complex Abs on dense runs. A conversion is up to three *stages*, each a loop that the
// compiler vectorises from one rule of core/convert.h; blocks pass between them in L1.

#if defined(__GNUC__) && !defined(__clang__)
// Jump threading turns the rules' selects into branches, which vectorise badly or not at all.
#pragma GCC optimize("no-thread-jumps")
#endif

#include "cpu/convert.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "core/convert.h"
#include "cpu/float_mode.h"
#include "cpu/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/convert.cc"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ndops::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t kLine = 64;
/// Stages take whole groups, so that their loops have no tails. A group fills whole cache lines.
constexpr size_t kGroup = 64;
constexpr size_t kBlock = 8 * kGroup;
/// A lone stage keeps up with memory, and streams best when reads and writes alternate often.
constexpr size_t kShortBlock = 2 * kGroup;
constexpr size_t kBlockBytes = kBlock * 16;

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
void add_imaginary_stage(std::byte* __restrict to, const std::byte* __restrict from, size_t groups,
                         const CastRule&) {
  for (size_t i = 0; i < groups * kGroup; ++i) {
    put(to, 2 * i, get<Part>(from, i));
    put(to, 2 * i + 1, Part{0});
  }
}

#if HWY_TARGET <= HWY_AVX2 || HWY_ARCH_ARM_A64  // These have FMA and convert float16.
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

/// The stages into and out of one hub, by dtype; null where no cast needs one.
struct HubStages {
  std::array<Stage*, kNumRealDTypes> decode, encode;
};

template <DType kHub, size_t... kTypes>
constexpr HubStages hub_stages(std::index_sequence<kTypes...>) {
  HubStages stages{};
  const auto add = [&]<DType T>() {
    constexpr auto kIndex = static_cast<size_t>(T);
    if constexpr (decodes_to(T, kHub)) stages.decode[kIndex] = decode_stage<T, Stored<kHub>>;
    if constexpr (encodes_from(T, kHub)) stages.encode[kIndex] = encode_stage<T, Stored<kHub>>;
  };
  (add.template operator()<static_cast<DType>(kTypes)>(), ...);
  return stages;
}

template <DType kHub>
constexpr HubStages kStages = hub_stages<kHub>(std::make_index_sequence<kNumRealDTypes>());

template <class T>
T by_width(DType part, T if16, T if32, T if64) {
  return bits(part) == 16 ? if16 : bits(part) == 32 ? if32 : if64;
}

class Pipeline {
 public:
  Pipeline(DType from, DType to, bool saturate)
      : rule_(real_part(to), saturate),
        from_size_(lane_bits(from) / 8),
        to_size_(lane_bits(to) / 8) {
    const DType part = real_part(to);
    if (is_complex(from)) {
      add(by_width<Stage*>(to, modulus_stage<DType::float16>, modulus_stage<DType::float32>,
                           modulus_stage<DType::float64>));
      return;
    }
    const DType hub = hub_of(from, part);
    const HubStages& stages =
        is_float(hub) ? (bits(hub) == 32 ? kStages<DType::float32> : kStages<DType::float64>)
                      : (bits(hub) == 32 ? kStages<DType::uint32> : kStages<DType::uint64>);
    const auto is_hub = [&](DType t) {
      return bits(t) == bits(hub) && is_float(t) == is_float(hub);
    };
    const bool decodes = !is_hub(from) || (saturate && !is_float(hub));
    if (decodes) add(stages.decode[static_cast<size_t>(from)]);
    if (!decodes || !is_hub(part) || (saturate && is_float(hub))) {
      add(stages.encode[static_cast<size_t>(part)]);
    }
    if (is_complex(to)) {
      add(by_width<Stage*>(part, add_imaginary_stage<uint16_t>, add_imaginary_stage<uint32_t>,
                           add_imaginary_stage<uint64_t>));
    }
  }

  void run(std::byte* to, const std::byte* from, size_t n, bool stream) {
    // Streaming needs whole lines, which an element that straddles two never reaches.
    const size_t gap = -reinterpret_cast<uintptr_t>(to) % kLine;
    stream = stream && gap % to_size_ == 0;
    size_t done = stream ? std::min(n, gap / to_size_) : 0;
    if (done > 0) run_padded(to, from, done);
    const bool direct = !stream && to != from;
    const size_t most = count_ > 1 ? kBlock : direct ? n : kShortBlock;
    while (n - done >= kGroup) {
      const size_t groups = std::min(n - done, most) / kGroup;
      std::byte* const target = to + done * to_size_;
      const std::byte* const source = from + done * from_size_;
      if (stream) prefetch(source + kAhead, groups * kGroup * from_size_);
      run_stages(direct ? target : result_, source, groups);
      if (stream) {
        stream_result(target, groups * kGroup * to_size_);
      } else if (!direct) {
        std::memcpy(target, result_, groups * kGroup * to_size_);
      }
      done += groups * kGroup;
    }
    if (done < n) run_padded(to + done * to_size_, from + done * from_size_, n - done);
  }

 private:
  static constexpr size_t kAhead = 4096;

  void add(Stage* stage) { stages_[count_++] = stage; }

  void run_stages(std::byte* to, const std::byte* from, size_t groups) {
    for (int i = 0; i < count_; ++i) {
      std::byte* const next = i + 1 == count_ ? to : between_[i];
      stages_[i](next, from, groups, rule_);
      from = next;
    }
  }

  /// Less than a group.
  void run_padded(std::byte* to, const std::byte* from, size_t n) {
    alignas(kLine) std::byte padded[kGroup * 16];
    std::memset(padded, 0, kGroup * from_size_);
    std::memcpy(padded, from, n * from_size_);
    run_stages(result_, padded, 1);
    std::memcpy(to, result_, n * to_size_);
  }

  static void prefetch(const std::byte* from, size_t bytes) {
    for (size_t i = 0; i < bytes; i += kLine) hwy::Prefetch(from + i);
  }

  void stream_result(std::byte* to, size_t bytes) const {
    const hn::ScalableTag<uint8_t> tag;
    for (size_t i = 0; i < bytes; i += hn::Lanes(tag)) {
      hn::Stream(hn::Load(tag, reinterpret_cast<const uint8_t*>(result_ + i)), tag,
                 reinterpret_cast<uint8_t*>(to + i));
    }
  }

  alignas(kLine) std::byte between_[2][kBlockBytes / 2];
  alignas(kLine) std::byte result_[kBlockBytes];
  CastRule rule_;
  size_t from_size_, to_size_;
  Stage* stages_[3];
  int count_ = 0;
};

}  // namespace

void convert(const Conversion& how, std::byte* to, const std::byte* from, size_t n) {
  const bool by_parts = is_complex(how.from) && is_complex(how.to);
  Pipeline(by_parts ? real_part(how.from) : how.from, by_parts ? real_part(how.to) : how.to,
           how.saturate)
      .run(to, from, by_parts ? 2 * n : n, how.stream);
}

}  // namespace ndops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndops::cpu {

void convert(const Conversion& how, std::byte* to, const std::byte* from, size_t n) {
  static constexpr decltype(&convert) kConvert[] = NDOPS_TARGETS(convert);
  const DefaultFloatMode mode;
  kConvert[target_index()](how, to, from, n);
}

}  // namespace ndops::cpu
#endif
