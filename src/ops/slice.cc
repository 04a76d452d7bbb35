#include "ndops/shape.h"
#include "ops/family.h"
#include "ops/shape_rules.h"

namespace ndops {
namespace {

constexpr const char* kDetails = R"(The box has `size` elements from `offsets` on, along each axis.

A size of -1 means to the end. Anything out of bounds is an error.

>>> ndops.slice(numpy.arange(12).reshape(3, 4), (1, 2), (1, -1))
array([[6, 7]])
)";

constexpr auto kParams = signature({{"x", Param::Kind::tensor},
                                    {"offsets", Param::Kind::indices},
                                    {"size", Param::Kind::indices}});

void check_length(std::string_view list, int64_t length, Ints x) {
  if (length == std::ssize(x)) return;
  fail(Error::Kind::value, "slice: {} has {} entries for shape {}; expected {}, one per axis", list,
       length, to_string(x), x.size());
}

/// Turns the input's shape into the result's.
void slice_extents(Ints x, std::optional<Ints> offsets, Ints size, Dims& shape) {
  if (offsets) check_length("offsets", std::ssize(*offsets), x);
  check_length("size", std::ssize(size), x);
  shape.resize(x.size());
  for (int axis = 0; axis < shape.size(); ++axis) {
    const bool known = x[axis] != kUnknownExtent;
    const int64_t extent = known ? x[axis] : INT64_MAX, offset = offsets ? (*offsets)[axis] : 0;
    if (offset < 0 || offset > extent) {
      fail(Error::Kind::value,
           "slice: offsets[{}] is {}, out of bounds for shape {}; expected 0 to {}", axis, offset,
           to_string(x), extent);
    }
    if (size[axis] < -1 || size[axis] > extent - offset) {
      fail(Error::Kind::value,
           "slice: size[{}] is {}, out of bounds at offset {} of shape {}; expected 0 to {}, or -1 "
           "for the rest",
           axis, size[axis], offset, to_string(x), extent - offset);
    }
    shape[axis] = size[axis] == -1 && known && offsets ? extent - offset : size[axis];
  }
}

Dims unknown_extents(size_t rank) {
  Dims shape;
  shape.resize(rank);
  std::fill(shape.begin(), shape.end(), kUnknownExtent);
  return shape;
}

constexpr struct Slice final : Selection {
  constexpr Slice()
      : Selection({"Slice", "slice", "Copies a box of elements", kDetails, kParams}) {}

  void select_shape(const Args& args, const Dims& x, Dims& shape) const override {
    if (!args.lists[0] || !args.lists[1]) {
      fail(Error::Kind::value, "slice: offsets and size are both required");
    }
    slice_extents(x, args.lists[0], *args.lists[1], shape);
  }
  AxisSource source(const Args& args, const Dims&, int axis) const override {
    return {axis, (*args.lists[0])[axis], 1};
  }
} kOperator;

}  // namespace

NDOPS_LIST(slice, kOperator)

Tensor slice(const View& x, Ints offsets, Ints size) {
  return evaluate(kOperator, {.lists = {offsets, size}}, x);
}
void slice(const View& x, Ints offsets, Ints size, const View& out) {
  evaluate_into(out, kOperator, {.lists = {offsets, size}}, x);
}
Expr slice(const Expr& x, Ints offsets, Ints size) {
  return trace(kOperator, {.lists = {offsets, size}}, x);
}

Dims slice_shape(Ints x, std::optional<Ints> offsets, Ints size) {
  Dims shape;
  slice_extents(has_known_rank("slice", x) ? Dims(x) : unknown_extents(size.size()), offsets, size,
                shape);
  return shape;
}

Dims slice_shape(Ints x, UnknownList offsets, UnknownList size) {
  const int64_t rank = std::max(
      {offsets.length, size.length, has_known_rank("slice", x) ? std::ssize(x) : int64_t{0}});
  return rank == 0 ? Dims{kUnknownRank} : unknown_extents(rank);
}

}  // namespace ndops
