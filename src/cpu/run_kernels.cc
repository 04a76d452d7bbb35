// Integer kernels on dense runs: the steps on lanes, tables, keys, and packing float4.

#include <cstring>

#include "cpu/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/run_kernels.cc"
#include <hwy/foreach_target.h>

#include "cpu/lane_ops.h"

HWY_BEFORE_NAMESPACE();
namespace ndops::cpu::HWY_NAMESPACE {
namespace {

template <class T, class Action>
void sign_step(const Step& step, const Run& out, const Input& a, const Input&, const Input&) {
  transform<T>(out, Action(step.a.sign), a);
}

/// The commonest sign actions on integers take one instruction.
template <class T, Sign kSign>
void integer_sign_step(const Step&, const Run& out, const Input& a, const Input&, const Input&) {
  transform<T>(
      out, [](Vec<T> x) HWY_ATTR { return kSign == Sign::neg ? hn::Neg(x) : hn::Abs(x); }, a);
}

template <class T, class Choice>
void bare_extremum_step(const Step& step, const Run& out, const Input& a, const Input& b,
                        const Input&) {
  transform<T>(out, Choice(step.to), a, b);
}

/// Any extremum: both sign actions, and the whole of `Order::key`.
template <class T, class Action>
void extremum_step(const Step& step, const Run& out, const Input& a, const Input& b, const Input&) {
  const Action first(step.a.sign), second(step.b.sign);
  const OrderKey<T> key(order_of(*as_extremum(step.op), step.to));
  const auto winner = [=](Vec<T> x, Vec<T> y) HWY_ATTR {
    x = first(x);
    y = second(y);
    return hn::IfThenElse(hn::Gt(key(x), key(y)), x, y);
  };
  transform<T>(out, winner, a, b);
}

/// `table[index]`, for indices below 128.
NDOPS_PERMUTE Vec<int8_t> look_up(const uint8_t* table, Vec<int8_t> index) {
  const Tag<int8_t> d;
  const auto* entries = reinterpret_cast<const int8_t*>(table);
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

void rank_step(const Step&, const Run& out, const Input& codes, const Input&, const Input&) {
  const auto rank = [](Vec<int8_t> code) HWY_ATTR {
    const Vec<int8_t> nan = splat<int8_t>(0x80);
    const Vec<int8_t> height = look_up(kHiFloat8.rank.data(), hn::AndNot(nan, code));
    return hn::IfNegativeThenElse(code, hn::Or(hn::Neg(height), nan), height);
  };
  transform<int8_t>(out, rank, codes);
}

void unrank_step(const Step&, const Run& out, const Input& lanes, const Input&, const Input&) {
  const auto code = [](Vec<int8_t> lane) HWY_ATTR {
    const Vec<int8_t> sign = splat<int8_t>(0x80);
    return hn::OrAnd(look_up(kHiFloat8.code.data(), hn::AndNot(sign, hn::Abs(lane))), lane, sign);
  };
  transform<int8_t>(out, code, lanes);
}

template <class T>
StepKernel* kernel_of_width(const Step& step, DType dtype) {
  if (step.op == Opcode::sign) {
    return is_sign_magnitude(dtype)   ? sign_step<T, FloatSign<T>>
           : step.a.sign == Sign::neg ? integer_sign_step<T, Sign::neg>
           : step.a.sign == Sign::abs ? integer_sign_step<T, Sign::abs>
                                      : sign_step<T, IntegerSign<T>>;
  }
  if (is_bare_extremum(step)) {
    return with_extremum<T>(*as_extremum(step.op), dtype, []<class Choice>() -> StepKernel* {
      return bare_extremum_step<T, Choice>;
    });
  }
  return is_sign_magnitude(dtype) ? extremum_step<T, FloatSign<T>>
                                  : extremum_step<T, IntegerSign<T>>;
}

}  // namespace

StepKernel* lane_kernel(const Step& step) {
  if (step.op == Opcode::rank) return rank_step;
  if (step.op == Opcode::unrank) return unrank_step;
  const DType dtype = real_part(step.to);
  return with_lane(lane_bytes(dtype), [&]<class T>(T) { return kernel_of_width<T>(step, dtype); });
}

void repeat_scalar(const std::byte* from, int width, std::byte* to) {
  const auto put = [&](auto copies) HWY_ATTR {
    for (int64_t at = 0; at < kScalarCopies * width; at += kVector) store(copies, to + at);
  };
  if (width == 16)
    return put(hn::LoadDup128(Tag<uint8_t>(), reinterpret_cast<const uint8_t*>(from)));
  with_lane(width, [&]<class T>(T element) HWY_ATTR {
    std::memcpy(&element, from, sizeof element);
    put(splat<T>(element));
  });
}

void look_up_run(const Run& run, const Input& from, const uint8_t* table) {
  alignas(kLine) uint8_t own[256];  // No store can change a copy, so it stays in registers.
  std::copy_n(table, sizeof own, own);
  const auto entry = [&](Vec<int8_t> x) HWY_ATTR {
    const Vec<int8_t> index = hn::And(x, splat<int8_t>(0x7F));
    return hn::IfNegativeThenElse(x, look_up(own + 128, index), look_up(own, index));
  };
  transform<int8_t, Loop::rolled>(run, entry, from);
}

void copy_run(const Run& run, const Input& from) {
  transform<int8_t>(
      run, [](Vec<int8_t> x) HWY_ATTR { return x; }, from);
}

void merge_keys(const Run& keys, const std::byte* more, int width) {
  with_lane(width, [&]<class T>(T) {
    bare_extremum_step<T, SignedExtremum<T, Extremum::maximum>>({}, keys, {keys.to}, {more}, {});
  });
}

void keys_to_lanes(const Run& run, const std::byte* keys, int width, const Order& order) {
  with_lane(width, [&]<class T>(T) HWY_ATTR {
    const OrderKey<T> key(order);
    transform<T>(
        run, [key](Vec<T> x) HWY_ATTR { return key.lane(x); }, Input{keys});
  });
}

void unpack_nibbles(const Run& lanes, const Input& packed, int64_t nibble) {
  const std::byte* from = packed.data + (nibble >> 1);
  std::byte* to = lanes.to;
  std::byte* const to_end = to + lanes.bytes;
  if ((nibble & 1) != 0) *to++ = *from++ & std::byte{0xF0};
  const std::byte* const from_end = from + (to_end - to + 1) / 2;
  const hn::Rebind<uint8_t, Tag<uint16_t>> half;
  const auto widen = [](auto bytes) HWY_ATTR {
    const Vec<uint16_t> x = hn::PromoteTo(Tag<uint16_t>(), bytes);
    return hn::And(hn::Or(hn::ShiftLeft<4>(x), hn::ShiftLeft<8>(x)), splat<uint16_t>(0xF0F0));
  };
  for (; to_end - to >= kVector; to += kVector, from += kVector / 2) {
    prefetch(from, packed.ahead);
    store(widen(hn::LoadU(half, reinterpret_cast<const uint8_t*>(from))), to);
  }
  if (to < to_end) {
    store_before(widen(hn::LowerHalf(half, load_bytes(from, from_end - from))), to, to_end);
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

StepKernel* lane_kernel(const Step& step) { NDOPS_DISPATCH(lane_kernel, step); }
void repeat_scalar(const std::byte* from, int width, std::byte* to) {
  NDOPS_DISPATCH(repeat_scalar, from, width, to);
}
void look_up_run(const Run& run, const Input& from, const uint8_t* table) {
  NDOPS_DISPATCH(look_up_run, run, from, table);
}
void copy_run(const Run& run, const Input& from) { NDOPS_DISPATCH(copy_run, run, from); }
void merge_keys(const Run& keys, const std::byte* more, int width) {
  NDOPS_DISPATCH(merge_keys, keys, more, width);
}
void keys_to_lanes(const Run& run, const std::byte* keys, int width, const Order& order) {
  NDOPS_DISPATCH(keys_to_lanes, run, keys, width, order);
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
