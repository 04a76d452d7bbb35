// The steps between lanes and bools, on dense runs: comparisons, tests of a category, and select.

#include <cstring>

#include "cpu/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/predicate_kernels.cc"
#include <hwy/foreach_target.h>

#include "cpu/lane_ops.h"

HWY_BEFORE_NAMESPACE();
namespace ndops::cpu::HWY_NAMESPACE {
namespace {

/// Runs a step whose bools are less than a vector, through buffers that hold one.
HWY_NOINLINE void run_padded(StepKernel* kernel, const Step& step, const Run& out, const Input& a,
                             const Input& b, const Input& c) {
  const int width = lane_bytes(real_part(step.from));
  const bool selects = step.op == Opcode::select;
  const int64_t count = selects ? lanes_in(out.bytes, lane_bytes(step.to)) : out.bytes;
  const int64_t bytes = selects ? out.bytes : count * width;
  alignas(kLine) std::byte buffers[4][8 * kVector] = {};
  std::memcpy(buffers[0], a.data, bytes);
  std::memcpy(buffers[1], b.data, bytes);
  if (selects) std::memcpy(buffers[2], c.data, count);
  kernel(step, {buffers[3], kVector}, {buffers[0]}, {buffers[1]}, {buffers[2]});
  std::memcpy(out.to, buffers[3], out.bytes);
}

/// Joins the masks that `test` gives for vectors of `T`, from byte `at` on, into one of `Narrow`.
template <class Narrow, class T, class Test>
HWY_INLINE hn::Mask<Tag<Narrow>> narrowed(int64_t at, const Test& test) {
  if constexpr (sizeof(Narrow) == sizeof(T)) {
    return hn::RebindMask(Tag<Narrow>(), test(at));
  } else {
    using Wide = hwy::MakeWide<Narrow>;
    return hn::OrderedDemote2MasksTo(
        Tag<Narrow>(), Tag<Wide>(), narrowed<Wide, T>(at, test),
        narrowed<Wide, T>(at + kVector * sizeof(T) / sizeof(Wide), test));
  }
}

/// out[i] = test(from[i]...) != negated, for a vector of bools or more.
template <class T, class Test, class... Inputs>
HWY_INLINE void fill_bools(const Run& out, bool negated, const Test test, const Inputs&... from) {
  const Vec<int8_t> yes = splat<int8_t>(!negated), no = splat<int8_t>(negated);
  using Each = RunReader<(sizeof...(from) > 1)>;
  const auto test_at = [&, ... source = Each(from)](int64_t at)
                           HWY_ATTR { return test(load<T>(source + at)...); };
  fill<Loop::rolled>(
      {out.to, out.bytes, out.stream}, 1,
      [&](int64_t at) HWY_ATTR {
        return hn::IfThenElse(narrowed<int8_t, T>(at * sizeof(T), test_at), yes, no);
      },
      [... source = Each(from)](int64_t at) HWY_ATTR {
        for (int64_t line = 0; line < kVector * int64_t{sizeof(T)}; line += kLine) {
          (source.fetch_ahead(at * sizeof(T) + line), ...);
        }
      });
}

template <Opcode kOp, class V>
HWY_INLINE auto relate(V x, V y) {
  if constexpr (kOp == Opcode::equal) return hn::Eq(x, y);
  if constexpr (kOp == Opcode::less) return hn::Lt(x, y);
  if constexpr (kOp == Opcode::less_equal) return hn::Le(x, y);
}

// Each way to compare is built from a dtype, and applies an opcode to two vectors of `Lane`.

template <class T, Opcode kOp>
struct AsFloats {
  using Lane = T;
  HWY_INLINE explicit AsFloats(DType) {}
  HWY_INLINE auto operator()(Vec<T> x, Vec<T> y) const { return relate<kOp>(x, y); }
};

template <class T, Opcode kOp>
struct AsIntegers {
  using Lane = T;
  Vec<T> invert;
  HWY_INLINE explicit AsIntegers(DType dtype)
      : invert(splat<T>(has_no_sign(dtype) ? sign_bit(dtype) : 0)) {}
  HWY_INLINE auto operator()(Vec<T> x, Vec<T> y) const {
    return kOp == Opcode::equal ? hn::Eq(x, y)
                                : relate<kOp>(hn::Xor(x, invert), hn::Xor(y, invert));
  }
};

/// float8_e8m0 and the ranks of hifloat8 are integers, but for one lane that is NaN.
template <class T, Opcode kOp>
struct WithOneNan : AsIntegers<T, kOp> {
  Vec<T> nan;
  HWY_INLINE explicit WithOneNan(DType dtype)
      : AsIntegers<T, kOp>(dtype), nan(splat<T>(largest_magnitude(dtype) + 1)) {}
  HWY_INLINE auto operator()(Vec<T> x, Vec<T> y) const {
    return hn::And(hn::And(hn::Ne(x, nan), hn::Ne(y, nan)), AsIntegers<T, kOp>::operator()(x, y));
  }
};

/// Narrow floats. In two's complement, both zeros are the same.
template <class T, Opcode kOp>
struct AsSignMagnitude {
  using Lane = T;
  Vec<T> largest;
  HWY_INLINE explicit AsSignMagnitude(DType dtype) : largest(splat<T>(largest_magnitude(dtype))) {}
  HWY_INLINE auto operator()(Vec<T> x, Vec<T> y) const {
    const Vec<T> mask = splat<T>(hwy::LimitsMax<T>()), a = hn::And(x, mask), b = hn::And(y, mask);
    return hn::And(hn::Le(hn::Max(a, b), largest),
                   relate<kOp>(hn::IfNegativeThenElse(x, hn::Neg(a), a),
                               hn::IfNegativeThenElse(y, hn::Neg(b), b)));
  }
};

template <class Comparison>
void compare_step(const Step& step, const Run& out, const Input& a, const Input& b,
                  const Input& c) {
  if (out.bytes < kVector) return run_padded(compare_step<Comparison>, step, out, a, b, c);
  fill_bools<typename Comparison::Lane>(out, step.negated, Comparison(real_part(step.from)), a, b);
}

template <Opcode kOp>
StepKernel* comparison_of(DType dtype) {
  if (dtype == DType::float32) return compare_step<AsFloats<float, kOp>>;
  if (dtype == DType::float64) return compare_step<AsFloats<double, kOp>>;
  if (is_sign_magnitude(dtype)) {
    return bits(dtype) == 16 ? compare_step<AsSignMagnitude<int16_t, kOp>>
                             : compare_step<AsSignMagnitude<int8_t, kOp>>;
  }
  if (is_float(dtype)) return compare_step<WithOneNan<int8_t, kOp>>;
  return with_lane(lane_bytes(dtype),
                   []<class T>(T) -> StepKernel* { return compare_step<AsIntegers<T, kOp>>; });
}

template <class T>
void category_step(const Step& step, const Run& out, const Input& a, const Input& b,
                   const Input& c) {
  if (out.bytes < kVector) return run_padded(category_step<T>, step, out, a, b, c);
  const Magnitudes range(category_of(step.op), real_part(step.from));
  const Vec<T> mask = splat<T>(range.mask), first = splat<T>(range.first),
               count = splat<T>(range.count);
  const auto contain = [=](Vec<T> x)
                           HWY_ATTR { return hn::Lt(hn::Sub(hn::And(x, mask), first), count); };
  fill_bools<T>(out, step.negated, contain, a);
}

template <class T>
void select_step(const Step& step, const Run& out, const Input& a, const Input& b, const Input& c) {
  if (out.bytes < kVector) return run_padded(select_step<T>, step, out, a, b, c);
  const RunReader<true> x(a), y(b), bools(c);
  const auto chosen = [=](int64_t at) HWY_ATTR {
    const hn::Rebind<uint8_t, Tag<T>> bytes;
    const auto condition =
        hn::LoadU(bytes, reinterpret_cast<const uint8_t*>(bools + size_t(at) / sizeof(T)));
    auto is_false = hn::Eq(condition, hn::Zero(bytes));
    if constexpr (sizeof(T) == 1) {
      return hn::IfThenElse(is_false, load<T>(y + at), load<T>(x + at));
    } else {
      return hn::IfThenElse(hn::PromoteMaskTo(Tag<T>(), bytes, is_false), load<T>(y + at),
                            load<T>(x + at));
    }
  };
  fill<Loop::rolled>({out.to, out.bytes, out.stream}, sizeof(T), chosen, [=](int64_t at) HWY_ATTR {
    x.fetch_ahead(at);
    y.fetch_ahead(at);
    bools.fetch_ahead(size_t(at) / sizeof(T));
  });
}

/// No lane is as wide as a complex128.
void select_complex128_step(const Step&, const Run& out, const Input& a, const Input& b,
                            const Input& c) {
  constexpr int64_t kWidth = 16;
  const RunReader<true> x(a), y(b), bools(c);
  for (int64_t at = 0; at < out.bytes; at += kWidth) {
    std::memmove(out.to + at, (*(bools + at / kWidth) != std::byte{0} ? x : y) + at, kWidth);
  }
}

}  // namespace

StepKernel* predicate_kernel(const Step& step) {
  const DType dtype = real_part(step.from);
  if (step.op == Opcode::equal) return comparison_of<Opcode::equal>(dtype);
  if (step.op == Opcode::less) return comparison_of<Opcode::less>(dtype);
  if (step.op == Opcode::less_equal) return comparison_of<Opcode::less_equal>(dtype);
  const bool selects = step.op == Opcode::select;
  if (selects && step.from == DType::complex128) return select_complex128_step;
  return with_lane(lane_bytes(selects ? step.from : dtype), [&]<class T>(T) -> StepKernel* {
    return selects ? select_step<hwy::MakeUnsigned<T>> : category_step<hwy::MakeUnsigned<T>>;
  });
}

}  // namespace ndops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndops::cpu {

StepKernel* predicate_kernel(const Step& step) { NDOPS_DISPATCH(predicate_kernel, step); }

}  // namespace ndops::cpu
#endif
