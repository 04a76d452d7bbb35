// The element rules of core/element.h, a vector at a time. Highway includes this once per
// instruction set.
#if defined(NDOPS_CPU_LANE_OPS_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NDOPS_CPU_LANE_OPS_H
#undef NDOPS_CPU_LANE_OPS_H
#else
#define NDOPS_CPU_LANE_OPS_H
#endif

#include "cpu/simd.h"

HWY_BEFORE_NAMESPACE();
namespace ndops::cpu::HWY_NAMESPACE {

template <class T>
struct FloatSign {
  Vec<T> keep, toggle;

  HWY_INLINE explicit FloatSign(Sign sign)
      : keep(splat<T>(takes_magnitude(sign) ? hwy::LimitsMax<T>() : -1)),
        toggle(splat<T>(negates(sign) ? hwy::LimitsMin<T>() : 0)) {}
  HWY_INLINE Vec<T> operator()(Vec<T> x) const { return hn::Xor(hn::And(x, keep), toggle); }
};

template <class T>
struct IntegerSign {
  Vec<T> abs, neg;

  HWY_INLINE explicit IntegerSign(Sign sign)
      : abs(splat<T>(SignMasks<T>(sign).abs)), neg(splat<T>(SignMasks<T>(sign).neg)) {}
  HWY_INLINE Vec<T> operator()(Vec<T> x) const {
    const Vec<T> change = hn::Xor(hn::And(hn::BroadcastSignBit(x), abs), neg);
    return hn::Sub(hn::Xor(x, change), change);
  }
};

/// `Order::key`. It is one instruction shorter if the order is known not to invert.
template <class T, bool kInverts = true>
struct OrderKey {
  Vec<T> flip, invert, bias;

  HWY_INLINE explicit OrderKey(const Order& order)
      : flip(splat<T>(order.flip)), invert(splat<T>(order.invert)), bias(splat<T>(order.bias)) {}
  HWY_INLINE Vec<T> flipped(Vec<T> x) const {
    return hn::Xor(x, hn::And(hn::BroadcastSignBit(x), flip));
  }
  HWY_INLINE Vec<T> operator()(Vec<T> x) const {
    return hn::Sub(kInverts ? hn::Xor(flipped(x), invert) : flipped(x), bias);
  }
  /// The inverse.
  HWY_INLINE Vec<T> lane(Vec<T> key) const { return flipped(hn::Xor(hn::Add(key, bias), invert)); }
};

template <class T, Extremum kWhich>
struct SignedExtremum {
  HWY_INLINE explicit SignedExtremum(DType) {}
  HWY_INLINE Vec<T> operator()(Vec<T> x, Vec<T> y) const {
    return kWhich == Extremum::maximum ? hn::Max(x, y) : hn::Min(x, y);
  }
};

/// The maximum of sign-magnitude floats, in three instructions where two keys would take eight.
/// The operand with the higher unsigned bits wins, unless it is a negative number and not NaN: then
/// the other is larger. Unsigned dtypes have no such lanes.
template <class T>
struct LargerBits {
  Vec<T> numbers_end;  ///< The negative numbers are the lanes below this; none, if unsigned.

  HWY_INLINE explicit LargerBits(DType dtype)
      : numbers_end(splat<T>(has_no_sign(dtype) ? sign_bit(dtype) : -negative_nans(dtype))) {}

  HWY_INLINE Vec<T> operator()(Vec<T> x, Vec<T> y) const {
    const hn::RebindToUnsigned<Tag<T>> du;
    const auto a = hn::BitCast(du, x), b = hn::BitCast(du, y);
    const Vec<T> high = hn::BitCast(Tag<T>(), hn::Max(a, b));
    const auto is_number = hn::RebindMask(du, hn::Lt(high, numbers_end));
    return hn::BitCast(Tag<T>(), hn::MaskedMinOr(hn::BitCast(du, high), is_number, a, b));
  }
};

/// The minimum, as the mirror image. Of the two operands as `Compared` integers, the lower wins,
/// unless the higher is NaN or a negative float: then that one does.
template <class T, class Compared>
struct Smaller {
  using Unsigned = hwy::MakeUnsigned<T>;
  Vec<Unsigned> exceptions;  ///< As unsigned integers, those are the lanes above this.

  HWY_INLINE explicit Smaller(DType dtype)
      : exceptions(splat<Unsigned>(is_sign_magnitude(dtype)
                                       ? sign_bit(dtype) - 1 - negative_nans(dtype)
                                       : ~uint64_t{dtype == DType::float8_e8m0})) {}

  HWY_INLINE Vec<T> operator()(Vec<T> x, Vec<T> y) const {
    const Tag<Compared> d;
    const auto a = hn::BitCast(d, x), b = hn::BitCast(d, y), high = hn::Max(a, b);
    const auto usual = hn::RebindMask(d, hn::Le(hn::BitCast(Tag<Unsigned>(), high), exceptions));
    return hn::BitCast(Tag<T>(), hn::MaskedMinOr(high, usual, a, b));
  }
};

/// Calls `use.operator()<Functor>()` with the functor for a bare extremum.
template <class T, class Use>
HWY_INLINE auto with_extremum(Extremum which, DType dtype, const Use& use) {
  using enum Extremum;
  if (is_signed_integer(dtype)) {
    return which == maximum ? use.template operator()<SignedExtremum<T, maximum>>()
                            : use.template operator()<SignedExtremum<T, minimum>>();
  }
  if (which == maximum) return use.template operator()<LargerBits<T>>();
  return has_no_sign(dtype) ? use.template operator()<Smaller<T, hwy::MakeUnsigned<T>>>()
                            : use.template operator()<Smaller<T, T>>();
}

}  // namespace ndops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
