// Where the largest and smallest elements lie.

#include "ops/family.h"
#include "ops/shape_rules.h"

namespace ndops {
namespace {

constexpr auto kParams = signature(
    {{"x", Param::Kind::tensor},
     {.name = "dimension", .kind = Param::Kind::indices, .required = false, .alias = "axis"},
     kKeepDimsParam});

class Search final : public Reduction {
 public:
  constexpr Search(Extremum which, const Info& info) : Reduction(info), which_(which) {}

  std::optional<DType> result_dtype(DType x, DType) const override {
    return is_complex(x) ? std::nullopt : std::optional(DType::int64);
  }
  Grouping grouping(const Args& args, Ints x) const override {
    const std::optional<Ints>& axis = args.lists[0];
    if (axis && axis->size() != 1) {
      fail(Error::Kind::value, "{}: axis is {}; expected one axis, or none for all elements",
           info.function, to_string(*axis));
    }
    const uint32_t axes = axis_set(info.function, x, axis, true);
    for (size_t i = 0; i < x.size(); ++i) {
      if (x[i] > 0 || (axes >> i & 1) == 0) continue;
      fail(Error::Kind::value, "{}: axis {} of shape {} is empty; expected an element to find",
           info.function, i, to_string(x));
    }
    return {axes, args.flags[0]};
  }
  void emit(Builder& program, const Operands& x) const override { program.search(which_, x[0]); }

 private:
  Extremum which_;
};

constexpr Output kMaxOutput[] = {{.joiner = "argmax", .is_index = true}};
constexpr Output kMinOutput[] = {{.joiner = "argmin", .is_index = true}};

constexpr Search kArgMax(
    Extremum::maximum,
    {"ArgMaxV2", "argmax", "The index of the largest element along an axis",
     R"(Ties give the first index, as does NaN, and -0 equals +0. With no `axis`, elements count in
row-major order. The result is int64.

>>> ndops.argmax(numpy.array([[1, 9, 9], [4, 3, 0]]), 1)
array([1, 0])
)",
     kParams, kMaxOutput});

constexpr Search kArgMin(
    Extremum::minimum,
    {"ArgMin", "argmin", "The index of the smallest element along an axis",
     R"(Ties give the first index, as does NaN, and -0 equals +0. With no `axis`, elements count in
row-major order. The result is int64.

>>> ndops.argmin(numpy.array([[1, 9, 1], [4, 3, 0]]), 1)
array([0, 2])
)",
     kParams, kMinOutput});

/// Borrows `axis`.
Args attributes(const std::optional<int64_t>& axis, bool keep_dims) {
  return {.lists = {axis ? Axes(Ints(&*axis, 1)) : kAllAxes}, .flags = {keep_dims}};
}

}  // namespace

NDOPS_LIST(argmax, kArgMax)
NDOPS_LIST(argmin, kArgMin)

Tensor argmax(const View& x, std::optional<int64_t> axis, bool keep_dims) {
  return evaluate(kArgMax, attributes(axis, keep_dims), x);
}
void argmax(const View& x, std::optional<int64_t> axis, bool keep_dims, const View& out) {
  evaluate_into(out, kArgMax, attributes(axis, keep_dims), x);
}
Expr argmax(const Expr& x, std::optional<int64_t> axis, bool keep_dims) {
  return trace(kArgMax, attributes(axis, keep_dims), x);
}

Tensor argmin(const View& x, std::optional<int64_t> axis, bool keep_dims) {
  return evaluate(kArgMin, attributes(axis, keep_dims), x);
}
void argmin(const View& x, std::optional<int64_t> axis, bool keep_dims, const View& out) {
  evaluate_into(out, kArgMin, attributes(axis, keep_dims), x);
}
Expr argmin(const Expr& x, std::optional<int64_t> axis, bool keep_dims) {
  return trace(kArgMin, attributes(axis, keep_dims), x);
}

}  // namespace ndops
