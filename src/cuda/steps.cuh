#pragma once

#include <bit>

#include "core/convert.h"
#include "cuda/groups.cuh"
#include "cuda/value_keys.cuh"

// Each kind of step, on the elements that one thread holds. Branches depend on the program alone,
// so they cost a warp little.
namespace ndops::cuda {

/// One value of a thread's elements, each as its `Stored` bits in the low end of a word.
///
/// 32-bit words serve programs whose dtypes are all real and no wider. With 64-bit words, the
/// second half holds the imaginary parts of a complex value.
template <class W>
struct Registers {
  static constexpr bool kWide = sizeof(W) == 8;
  static constexpr int kGroups = kWide ? 1 : 4, kElements = kGroups * kGroup;
  static constexpr int kWords = kWide ? 2 * kElements : kElements;

  W words[kWords];

  template <class T>
  __device__ T get(int i) const {
    return std::bit_cast<T>(static_cast<Lane<8 * sizeof(T)>>(words[i]));
  }
  template <class T>
  __device__ void set(int i, T x) {
    words[i] = std::bit_cast<Lane<8 * sizeof(T)>>(x);
  }
  /// Calls `visit(i)` for each word that a value of `dtype` uses.
  template <class Visit>
  static __device__ void each(DType dtype, const Visit& visit) {
#pragma unroll
    for (int i = 0; i < kWords; ++i) {
      if (i < kElements || is_complex(dtype)) visit(i);
    }
  }
};

/// Calls `function` with a value of the hub's type.
template <class W, class Function>
__device__ void with_hub(DType hub, const Function& function) {
  if constexpr (sizeof(W) == 8) {
    if (bits(hub) == 64) return is_float(hub) ? function(double{}) : function(uint64_t{});
  }
  is_float(hub) ? function(float{}) : function(uint32_t{});
}

/// Sign actions and extrema, on lanes moved to the top of a word, where they need no masks.
template <class W>
__device__ void on_lanes(const Step& step, Registers<W>& a, const Registers<W>& b) {
  using Top = std::make_signed_t<W>;
  const DType dtype = real_part(step.to);
  const int up = 8 * sizeof(W) - lane_bits(dtype);
  const bool sign_magnitude = is_sign_magnitude(dtype);
  const SignMasks<Top> first(step.a.sign), second(step.b.sign);
  const std::optional<Extremum> extremum = as_extremum(step.op);
  const Order order = order_of(extremum.value_or(Extremum::maximum), dtype).shifted(up);
  Registers<W>::each(step.to, [&](int i) {
    Top x = first.apply(static_cast<Top>(a.words[i] << up), sign_magnitude);
    if (extremum)
      x = order.winner(x, second.apply(static_cast<Top>(b.words[i] << up), sign_magnitude));
    a.words[i] = static_cast<W>(x) >> up;
  });
}

/// Either half of a cast.
template <class W>
__device__ void convert(const Step& step, Registers<W>& x) {
  const bool decodes = step.op == Opcode::decode;
  const CastRule rule(real_part(step.target), step.saturate);
  with_hub<W>(real_part(decodes ? step.to : step.from), [&](auto hub) {
    using Hub = decltype(hub);
    with_dtype(real_part(decodes ? step.from : step.to), [&](auto dtype) {
      constexpr DType kHub = *detail::dtype_of<Hub>(), kOther = decltype(dtype)::value;
      using Other = Stored<kOther>;
      // No complex dtype has parts of any other type, so the rest need only the real words.
      const DType used =
          is_float(kOther) && is_float(kHub) && bits(kOther) >= 16 ? step.to : kOther;
      if constexpr (sizeof(Other) <= sizeof(W) && decodes_to(kOther, kHub)) {
        if (decodes) {
          x.each(used,
                 [&](int i) { x.set(i, decode<kOther, Hub>(x.template get<Other>(i), rule)); });
        }
      }
      if constexpr (sizeof(Other) <= sizeof(W) && encodes_from(kOther, kHub)) {
        if (!decodes) {
          x.each(used, [&](int i) { x.set(i, encode<kOther>(x.template get<Hub>(i), rule)); });
        }
      }
    });
  });
}

template <DType kPart, class W>
__device__ void take_moduli(Registers<W>& x) {
  using T = Stored<kPart>;
  x.each(kPart, [&](int i) {
    x.set(i, modulus<kPart>(x.template get<T>(i), x.template get<T>(i + Registers<W>::kElements)));
  });
}

/// Arithmetic on floats that the hardware has.
template <class T, class W>
__device__ void on_floats(const Step& step, Registers<W>& a, const Registers<W>& b) {
  const auto with = [&](auto rule) {
    a.each(step.to,
           [&](int i) { a.template set<T>(i, rule(a.template get<T>(i), b.template get<T>(i))); });
  };
  switch (step.op) {
    case Opcode::add:
      return with([](T x, T y) { return x + y; });
    case Opcode::subtract:
      return with([](T x, T y) { return x - y; });
    case Opcode::multiply:
      return with([](T x, T y) { return x * y; });
    case Opcode::divide:
      return with([](T x, T y) { return x / y; });
    case Opcode::signum:
      return with([](T x, T) { return x != x ? x : T((x > 0) - (x < 0)); });
    case Opcode::sqrt:
      return with([](T x, T) { return std::sqrt(x); });
    case Opcode::round:
      return with([](T x, T) { return std::rint(x); });
    case Opcode::floor:
      return with([](T x, T) { return std::floor(x); });
    case Opcode::ceil:
      return with([](T x, T) { return std::ceil(x); });
    default:
      return with([](T x, T) { return std::trunc(x); });
  }
}

/// An integer narrower than its word may be left with bits above its own, which every reader
/// ignores.
template <class W>
__device__ void on_integers(const Step& step, Registers<W>& a, const Registers<W>& b) {
  const auto with = [&](auto rule) {
    a.each(DType::bool_, [&](int i) { a.words[i] = rule(a.words[i], b.words[i]); });
  };
  const W all = magnitude_mask(step.to), sign = is_signed_integer(step.to) ? sign_bit(step.to) : 0;
  switch (step.op) {
    case Opcode::add:
      return with([](W x, W y) { return x + y; });
    case Opcode::subtract:
      return with([](W x, W y) { return x - y; });
    case Opcode::multiply:
      return with([](W x, W y) { return x * y; });
    case Opcode::signum:
      return with([&](W x, W) { return (x & sign) != 0 ? all : W{(x & all) != 0}; });
    case Opcode::bitwise_and:
      return with([](W x, W y) { return x & y; });
    case Opcode::bitwise_or:
      return with([](W x, W y) { return x | y; });
    default:
      return with([](W x, W) { return ~x; });
  }
}

template <DType kHalf, class W>
__device__ void widen(DType dtype, Registers<W>& x) {
  x.each(dtype,
         [&](int i) { x.set(i, floats::Format<kHalf>::decode(x.template get<uint16_t>(i))); });
}
template <DType kHalf, class W>
__device__ void narrow(DType dtype, Registers<W>& x) {
  x.each(dtype, [&](int i) {
    x.words[i] = floats::Format<kHalf>::encode(x.template get<float>(i), false);
  });
}

template <class W>
__device__ void arithmetic(const Step& step, Registers<W>& a, Registers<W>& b) {
  const DType part = real_part(step.to);
  if (!is_float(part)) return on_integers(step, a, b);
  if constexpr (Registers<W>::kWide) {
    if (part == DType::float64) return on_floats<double>(step, a, b);
  }
  for (Registers<W>* x : {&a, &b}) {
    if (part == DType::float16) widen<DType::float16>(step.to, *x);
    if (part == DType::bfloat16) widen<DType::bfloat16>(step.to, *x);
  }
  on_floats<float>(step, a, b);
  if (part == DType::float16) narrow<DType::float16>(step.to, a);
  if (part == DType::bfloat16) narrow<DType::bfloat16>(step.to, a);
}

template <class W>
__device__ void predicate(const Step& step, Registers<W>& a, const Registers<W>& b) {
  using R = Registers<W>;
  const DType part = real_part(step.from);
  if (is_comparison(step.op)) {
    const ValueKeys<std::make_signed_t<W>> key(Extremum::maximum, part);
    const bool if_less = step.op != Opcode::equal, if_equal = step.op != Opcode::less;
    R::each(step.from, [&](int i) {
      const auto x = key(a.words[i]), y = key(b.words[i]);
      const bool ordered = !key.is_nan(a.words[i]) && !key.is_nan(b.words[i]);
      a.words[i] = (ordered && (x == y ? if_equal : if_less && x < y)) != step.negated;
    });
  } else {
    const Magnitudes range(category_of(step.op), part);
    R::each(step.from, [&](int i) { a.words[i] = range.contain(a.words[i]) != step.negated; });
  }
  if (!is_complex(step.from)) return;
#pragma unroll
  for (int i = R::kElements; i < R::kWords; ++i) a.words[i - R::kElements] |= a.words[i] << 8;
}

/// Leaves the result in `a`, and may use up `b`.
template <class W>
__device__ void apply(const Step& step, Registers<W>& a, Registers<W>& b, const Registers<W>& c) {
  using R = Registers<W>;
  switch (step.op) {
    case Opcode::sign:
    case Opcode::maximum:
    case Opcode::minimum:
      return on_lanes(step, a, b);
    case Opcode::rank:
    case Opcode::unrank: {
      const uint8_t* table = step.op == Opcode::rank ? kHiFloat8Tables.lane : kHiFloat8Tables.code;
      return R::each(DType::hifloat8,
                     [&](int i) { a.words[i] = __ldg(table + (a.words[i] & 0xFF)); });
    }
    case Opcode::decode:
    case Opcode::encode:
      return convert(step, a);
    case Opcode::zero_imaginary:
#pragma unroll
      for (int i = R::kElements; i < R::kWords; ++i) a.words[i] = 0;
      return;
    case Opcode::modulus:
      if constexpr (R::kWide) {
        bits(step.to) == 16   ? take_moduli<DType::float16>(a)
        : bits(step.to) == 32 ? take_moduli<DType::float32>(a)
                              : take_moduli<DType::float64>(a);
      }
      return;
    case Opcode::select:
      return R::each(step.to, [&](int i) {
        if (c.template get<uint8_t>(i % R::kElements) == 0) a.words[i] = b.words[i];
      });
    default:
      return is_arithmetic(step.op) ? arithmetic(step, a, b) : predicate(step, a, b);
  }
}

}  // namespace ndops::cuda
