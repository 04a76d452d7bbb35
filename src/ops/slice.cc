#include "ndops/shape.h"
#include "ops/family.h"
#include "ops/shape_rules.h"

namespace ndops {
namespace {

constexpr Param kParams[] = {
    {"x", Param::Kind::tensor}, {"offsets", Param::Kind::indices}, {"size", Param::Kind::indices}};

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

constexpr struct Slice final : Builtin {
  constexpr Slice()
      : Builtin({"Slice", "slice", "Copies a box of elements", kParams, Role::slice}) {}

  std::optional<DType> result_dtype(DType x, DType) const override { return x; }

  void infer(const Args& args, Inferred& result) const override {
    Builtin::infer(args, result);
    if (!args.lists[0] || !args.lists[1]) {
      fail(Error::Kind::value, "slice: offsets and size are both required");
    }
    slice_extents(args.tensors[0]->shape, args.lists[0], *args.lists[1], result.shape);
  }
  void launch(const Args& args, const View& out) const override {
    const View& x = *args.tensors[0];
    Plan plan(Plan::Kind::map, x.dtype, x.dtype);
    set_loops(plan, out.shape);
    skip(plan, add_input(plan, x), *args.lists[0]);
    execute_into(plan, out);
  }
} kOperator;

}  // namespace

constinit const Operator& kSlice = kOperator;

Tensor slice(const View& x, Ints offsets, Ints size) {
  return evaluate(kSlice, {.lists = {offsets, size}}, x);
}
void slice(const View& x, Ints offsets, Ints size, const View& out) {
  evaluate_into(out, kSlice, {.lists = {offsets, size}}, x);
}
Expr slice(const Expr& x, Ints offsets, Ints size) {
  return trace(kSlice, {.lists = {offsets, size}}, x);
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
