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
  /// `Order::lane`.
  HWY_INLINE Vec<T> lane(Vec<T> key) const { return flipped(hn::Xor(hn::Add(key, bias), invert)); }
};

template <class T>
struct LargerSigned {
  HWY_INLINE explicit LargerSigned(const Order&) {}
  HWY_INLINE Vec<T> operator()(Vec<T> x, Vec<T> y) const { return hn::Max(x, y); }
};

/// The maximum of sign-magnitude floats, in three instructions where two keys would take eight.
/// The one with the higher bits wins, unless it is a negative number: then the other is larger.
template <class T>
struct LargerBits {
  Vec<T> numbers_end;  ///< The negative numbers are the lanes below this; none, if unsigned.

  HWY_INLINE explicit LargerBits(const Order& order)
      : numbers_end(splat<T>(order.invert - order.bias)) {}

  HWY_INLINE Vec<T> operator()(Vec<T> x, Vec<T> y) const {
    const hn::RebindToUnsigned<Tag<T>> du;
    const auto a = hn::BitCast(du, x), b = hn::BitCast(du, y);
    const Vec<T> high = hn::BitCast(Tag<T>(), hn::Max(a, b));
    const auto is_number = hn::RebindMask(du, hn::Lt(high, numbers_end));
    return hn::BitCast(Tag<T>(), hn::MaskedMinOr(hn::BitCast(du, high), is_number, a, b));
  }
};

/// Whether a step that `is_plain` takes `LargerSigned` rather than `LargerBits`.
inline bool is_signed(const Order& order) { return order.flip == 0 && order.invert == 0; }

}  // namespace ndops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
