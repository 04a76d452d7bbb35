// Python's slices, as a copy and as a view.

#include "ops/family.h"
#include "ops/shape_rules.h"

namespace ndops {
namespace {

/// `begin[i]:end[i]:steps[i]` on each of `axes`, which by default are the first ones.
struct Slices {
  Ints begin, end;
  std::optional<Ints> axes, steps;

  void check(std::string_view function, Ints shape) const {
    const size_t num_axes = axes.value_or(begin).size(), num_steps = steps.value_or(begin).size();
    if (end.size() != begin.size() || num_axes != begin.size() || num_steps != begin.size()) {
      fail(
          Error::Kind::value,
          "{}: the starts, ends, axes and steps have {}, {}, {} and {} values; expected as many in "
          "each",
          function, begin.size(), end.size(), num_axes, num_steps);
    }
    if (begin.size() > shape.size() && (!axes || shape.empty())) {
      fail(Error::Kind::axis, "{}: got {} slices for shape {}; expected at most one for each axis",
           function, begin.size(), to_string(shape));
    }
    if (axes) axis_set(function, shape, axes, true);
    if (steps && std::ranges::count(*steps, 0) > 0) {
      fail(Error::Kind::value, "{}: step is 0; expected any other", function);
    }
  }

  struct Range {
    int64_t first, step, count;
  };
  /// The indices that checked slices take along one axis.
  Range range(Ints shape, int axis) const {
    const int64_t extent = shape[axis];
    for (int64_t i = 0; i < std::ssize(begin); ++i) {
      const int64_t named = axes ? (*axes)[i] : i;
      if (named != axis && named != axis - std::ssize(shape)) continue;
      const int64_t step = steps ? (*steps)[i] : 1, backwards = step < 0;
      const auto place = [&](int64_t bound) {
        return std::clamp(bound < 0 ? bound + extent : bound, -backwards, extent - backwards);
      };
      const int64_t first = place(begin[i]), distance = place(end[i]) - first;
      if (backwards ? distance >= 0 : distance <= 0) return {0, 1, 0};
      const int64_t count = (distance + (backwards ? 1 : -1)) / step + 1;
      return {first, count > 1 ? step : 1, count};
    }
    return {0, 1, extent};
  }
};

constexpr auto kParams = signature({{"x", Param::Kind::tensor},
                                    {"begin", Param::Kind::indices},
                                    {"end", Param::Kind::indices},
                                    {"axes", Param::Kind::indices, false},
                                    {"strides", Param::Kind::indices, false}});

constexpr struct StridedSlice final : Selection {
  constexpr StridedSlice()
      : Selection(
            {"StridedSliceV3", "strided_slice", "Copies the elements that Python's slices select",
             R"(It takes `begin[i]:end[i]:strides[i]` along each of `axes`, which by default are the first ones.
Negative bounds count from the end, bounds are clamped, and a stride may be negative.

>>> ndops.strided_slice(numpy.arange(6), [-1], [0], strides=[-2])
array([5, 3, 1])
)",
             kParams}) {}

  static Slices slices_of(const Args& args) {
    return {*args.lists[0], *args.lists[1], args.lists[2], args.lists[3]};
  }
  void select_shape(const Args& args, const Dims& x, Dims& shape) const override {
    if (!args.lists[0] || !args.lists[1]) {
      fail(Error::Kind::value, "strided_slice: begin and end are both required");
    }
    const Slices slices = slices_of(args);
    slices.check(info.function, x);
    for (int axis = 0; axis < x.size(); ++axis) shape[axis] = slices.range(x, axis).count;
  }
  AxisSource source(const Args& args, const Dims& x, int axis) const override {
    const Slices::Range range = slices_of(args).range(x, axis);
    return {axis, range.first, range.step};
  }
} kStridedSlice;

}  // namespace

NDOPS_LIST(strided_slice, kStridedSlice)

Tensor strided_slice(const View& x, Ints begin, Ints end, Axes axes, Axes strides) {
  return evaluate(kStridedSlice, {.lists = {begin, end, axes, strides}}, x);
}
void strided_slice(const View& x, Ints begin, Ints end, Axes axes, Axes strides, const View& out) {
  evaluate_into(out, kStridedSlice, {.lists = {begin, end, axes, strides}}, x);
}
Expr strided_slice(const Expr& x, Ints begin, Ints end, Axes axes, Axes strides) {
  return trace(kStridedSlice, {.lists = {begin, end, axes, strides}}, x);
}

View sliced(const View& x, Ints begin, Ints end, Ints axes, Ints steps, std::string_view function) {
  const Slices slices = {begin, end, axes, steps};
  slices.check(function, x.shape);
  View view = x;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const auto [first, step, count] = slices.range(x.shape, axis);
    view.shape[axis] = count;
    // Where elements remain, the products below stay within the view's reach.
    if (std::ranges::count(view.shape, 0) > 0) continue;
    view.offset += first * x.strides[axis];
    view.strides[axis] *= step;
  }
  return view;
}

}  // namespace ndops
