#include "ops/family.h"
#include "ops/shape_rules.h"

namespace ndops {
namespace {

constexpr auto kParams =
    signature({{"x", Param::Kind::tensor},
               {.name = "perm", .kind = Param::Kind::indices, .required = false, .alias = "axes"}});

constexpr struct Transpose final : Selection {
  constexpr Transpose()
      : Selection(
            {"Transpose", "transpose", "A row-major copy with the axes in another order",
             R"(Axis `i` of the result is `axes[i]` of `x`. By default their order is reversed.

>>> ndops.transpose(numpy.array([[1], [2]]))
array([[1, 2]])
)",
             kParams},
            Layout::row_major) {}

  void select_shape(const Args& args, const Dims& x, Dims& shape) const override {
    const std::optional<Ints>& axes = args.lists[0];
    if (axes && std::ssize(*axes) != x.size()) {
      fail(Error::Kind::value, "transpose: axes is {} for shape {}; expected each axis once",
           to_string(*axes), to_string(x));
    }
    axis_set(info.function, x, axes, true);
    for (int axis = 0; axis < x.size(); ++axis) shape[axis] = x[source(args, x, axis).axis];
  }
  AxisSource source(const Args& args, const Dims& x, int axis) const override {
    const int named = args.lists[0] ? static_cast<int>((*args.lists[0])[axis]) : -1 - axis;
    return {named < 0 ? named + x.size() : named, 0, 1};
  }
} kTranspose;

}  // namespace

NDOPS_LIST(transpose, kTranspose)

Tensor transpose(const View& x, Axes axes) { return evaluate(kTranspose, {.lists = {axes}}, x); }
void transpose(const View& x, Axes axes, const View& out) {
  evaluate_into(out, kTranspose, {.lists = {axes}}, x);
}
Expr transpose(const Expr& x, Axes axes) { return trace(kTranspose, {.lists = {axes}}, x); }

}  // namespace ndops
