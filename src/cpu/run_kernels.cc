// Kernels on dense runs.

#include "cpu/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/run_kernels.cc"
#include <hwy/foreach_target.h>

#include "cpu/lane_ops.h"

HWY_BEFORE_NAMESPACE();
namespace ndops::cpu::HWY_NAMESPACE {
namespace {

/// Any step: both sign actions, and the whole of `Order::key`.
template <class T, class Action>
void pick_signed(const Run& run, const Input& a, const Input& b, const Step& step) {
  const Action first(step.a.sign), second(step.b.sign);
  const OrderKey<T> key(step.order);
  const auto winner = [=](Vec<T> x, Vec<T> y) HWY_ATTR {
    x = first(x);
    y = second(y);
    return hn::IfThenElse(hn::Gt(key(x), key(y)), x, y);
  };
  transform<T>(run, winner, a, b);
}

/// `table[index]`, for indices below 128.
NDOPS_PERMUTE Vec<int8_t> look_up(const std::array<uint8_t, 128>& table, Vec<int8_t> index) {
  const Tag<int8_t> d;
  const auto* entries = reinterpret_cast<const int8_t*>(table.data());
#if HWY_TARGET <= HWY_AVX3_DL
  return hn::TwoTablesLookupLanes(d, hn::LoadU(d, entries), hn::LoadU(d, entries + 64),
                                  hn::IndicesFromVec(d, index));
#else
  const Vec<int8_t> column = hn::And(index, hn::Set(d, 15));
  Vec<int8_t> found = hn::TableLookupBytes(hn::LoadDup128(d, entries), column);
  for (int8_t row = 1; row < 8; ++row) {
    found =
        hn::IfThenElse(hn::Gt(index, hn::Set(d, 16 * row - 1)),
                       hn::TableLookupBytes(hn::LoadDup128(d, entries + 16 * row), column), found);
  }
  return found;
#endif
}

}  // namespace

void apply_sign(const Run& run, const Input& from, DType dtype, Sign sign) {
  with_lane(lane_bytes(dtype), [&]<class T>(T) HWY_ATTR {
    if (sign == Sign::keep || is_sign_magnitude(dtype))
      return transform<T>(run, FloatSign<T>(sign), from);
    if (sign == Sign::neg)
      return transform<T>(
          run, [](Vec<T> x) HWY_ATTR { return hn::Neg(x); }, from);
    if (sign == Sign::abs)
      return transform<T>(
          run, [](Vec<T> x) HWY_ATTR { return hn::Abs(x); }, from);
    transform<T>(run, IntegerSign<T>(sign), from);
  });
}

void pick_winners(const Run& run, const Input& a, const Input& b, DType dtype, const Step& step) {
  with_lane(lane_bytes(dtype), [&]<class T>(T) HWY_ATTR {
    if (is_plain(step, dtype)) {
      if (is_signed(step.order)) return transform<T>(run, LargerSigned<T>(step.order), a, b);
      return transform<T>(run, LargerBits<T>(step.order), a, b);
    }
    if (is_sign_magnitude(dtype)) return pick_signed<T, FloatSign<T>>(run, a, b, step);
    pick_signed<T, IntegerSign<T>>(run, a, b, step);
  });
}

void keys_to_lanes(const Run& run, const std::byte* keys, DType dtype, const Order& order) {
  with_lane(lane_bytes(dtype), [&]<class T>(T) HWY_ATTR {
    const OrderKey<T> key(order);
    transform<T>(
        run, [key](Vec<T> x) HWY_ATTR { return key.lane(x); }, Input{keys, 0});
  });
}

void rank_hifloat8(const Run& run, const Input& codes) {
  const auto rank = [](Vec<int8_t> code) HWY_ATTR {
    const Vec<int8_t> nan = splat<int8_t>(0x80);
    const Vec<int8_t> height = look_up(kHiFloat8.rank, hn::AndNot(nan, code));
    return hn::IfNegativeThenElse(code, hn::Or(hn::Neg(height), nan), height);
  };
  transform<int8_t>(run, rank, codes);
}

void unrank_hifloat8(const Run& run, const std::byte* lanes) {
  const auto code = [](Vec<int8_t> lane) HWY_ATTR {
    const Vec<int8_t> sign = splat<int8_t>(0x80);
    return hn::OrAnd(look_up(kHiFloat8.code, hn::AndNot(sign, hn::Abs(lane))), lane, sign);
  };
  transform<int8_t>(run, code, Input{lanes, 0});
}

void unpack_nibbles(const Run& lanes, const Input& packed, int64_t nibble) {
  const std::byte* from = packed.data + (nibble >> 1);
  std::byte* to = lanes.to;
  std::byte* const to_end = to + lanes.bytes;
  if ((nibble & 1) != 0) *to++ = *from++ & std::byte{0xF0};
  const std::byte* const from_end = from + (to_end - to + 1) / 2;
  const hn::Rebind<uint8_t, Tag<uint16_t>> half;
  const auto spread = [](auto bytes) HWY_ATTR {
    const Vec<uint16_t> x = hn::PromoteTo(Tag<uint16_t>(), bytes);
    return hn::And(hn::Or(hn::ShiftLeft<4>(x), hn::ShiftLeft<8>(x)), splat<uint16_t>(0xF0F0));
  };
  for (; to_end - to >= kVector; to += kVector, from += kVector / 2) {
    prefetch(from, packed.ahead);
    store(spread(hn::LoadU(half, reinterpret_cast<const uint8_t*>(from))), to);
  }
  if (to < to_end) {
    store_before(spread(hn::LowerHalf(half, load_bytes(from, from_end - from))), to, to_end);
  }
}

void pack_nibbles(const Run& run, const std::byte* lanes) {
  const auto pack = [](Vec<uint16_t> first, Vec<uint16_t> second) HWY_ATTR {
    const Tag<uint8_t> d;
    const auto join = [&](Vec<uint16_t> x) HWY_ATTR {  // Into the high byte.
      x = hn::And(x, splat<uint16_t>(0xF0F0));
      return hn::BitCast(d, hn::Or(x, hn::ShiftLeft<4>(x)));
    };
    return hn::ConcatOdd(d, join(second), join(first));
  };
  if (run.bytes < kVector) {
    const std::byte* const end = lanes + 2 * run.bytes;
    return store_bytes(
        pack(load_before<uint16_t>(lanes, end), load_before<uint16_t>(lanes + kVector, end)),
        run.to, run.bytes);
  }
  fill(
      run, 1,
      [&](int64_t at) HWY_ATTR {
        return pack(load<uint16_t>(lanes + 2 * at), load<uint16_t>(lanes + 2 * at + kVector));
      },
      [](int64_t) {});
}

}  // namespace ndops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndops::cpu {

void apply_sign(const Run& run, const Input& from, DType dtype, Sign sign) {
  NDOPS_DISPATCH(apply_sign, run, from, dtype, sign);
}
void pick_winners(const Run& run, const Input& a, const Input& b, DType dtype, const Step& step) {
  NDOPS_DISPATCH(pick_winners, run, a, b, dtype, step);
}
void keys_to_lanes(const Run& run, const std::byte* keys, DType dtype, const Order& order) {
  NDOPS_DISPATCH(keys_to_lanes, run, keys, dtype, order);
}
void rank_hifloat8(const Run& run, const Input& codes) {
  NDOPS_DISPATCH(rank_hifloat8, run, codes);
}
void unrank_hifloat8(const Run& run, const std::byte* lanes) {
  NDOPS_DISPATCH(unrank_hifloat8, run, lanes);
}
void unpack_nibbles(const Run& lanes, const Input& packed, int64_t nibble) {
  NDOPS_DISPATCH(unpack_nibbles, lanes, packed, nibble);
}
void pack_nibbles(const Run& run, const std::byte* lanes) {
  NDOPS_DISPATCH(pack_nibbles, run, lanes);
}
void end_streaming() { hwy::FlushStream(); }

}  // namespace ndops::cpu
#endif
