#include "ops/shape_rules.h"

#include "core/fail.h"
#include "ndops/shape.h"
#include "ndops/tensor.h"

namespace ndops {

void broadcast(std::string_view function, Ints x1, Ints x2, Dims& result) {
  result.resize(std::max(x1.size(), x2.size()));
  for (size_t back = 1; back <= static_cast<size_t>(result.size()); ++back) {
    const int64_t a = back <= x1.size() ? x1[x1.size() - back] : 1;
    const int64_t b = back <= x2.size() ? x2[x2.size() - back] : 1;
    const bool takes_b = a == 1 || (a == kUnknownExtent && b != 1);
    if (!takes_b && a != b && b != 1 && b != kUnknownExtent) {
      fail(Error::Kind::value,
           "{}: shapes {} and {} do not broadcast: on axis -{} the extents are {} and {}; "
           "expected them equal, or one of them 1",
           function, to_string(x1), to_string(x2), back, a, b);
    }
    result[result.size() - static_cast<int>(back)] = takes_b ? b : a;
  }
}

uint32_t axis_set(std::string_view function, Ints shape, std::optional<Ints> axes,
                  bool noop_with_empty_axes) {
  const auto all = static_cast<uint32_t>((uint64_t{1} << shape.size()) - 1);
  if (!axes || (axes->empty() && !noop_with_empty_axes)) return all;
  const int64_t rank = std::max<int64_t>(std::ssize(shape), 1);  // A scalar takes 0 and -1.
  uint32_t set = 0;
  for (int64_t axis : *axes) {
    if (axis < -rank || axis >= rank) {
      fail(Error::Kind::axis, "{}: axis {} is out of range for shape {}; expected {} to {}",
           function, axis, to_string(shape), -rank, rank - 1);
    }
    const int64_t index = axis < 0 ? axis + rank : axis;
    if ((set >> index & 1) != 0) {
      fail(Error::Kind::value, "{}: axes {} repeat axis {} of shape {}; expected each at most once",
           function, to_string(*axes), index, to_string(shape));
    }
    set |= uint32_t{1} << index;
  }
  return set & all;
}

void check_block(std::string_view function, Ints shape, Ints block) {
  if (block.size() != 2 || block[0] < 1 || block[1] < 1) {
    fail(Error::Kind::value, "{}: block is {}; expected two positive integers, rows and columns",
         function, to_string(block));
  }
  if (shape.size() < 2) {
    fail(Error::Kind::value, "{}: x has shape {}; a block needs at least two axes", function,
         to_string(shape));
  }
}

void reduce_shape(uint32_t axes, bool keep_dims, Dims& shape) {
  int rank = 0;
  for (int axis = 0; axis < shape.size(); ++axis) {
    const bool reduced = (axes >> axis & 1) != 0;
    if (!reduced || keep_dims) shape[rank++] = reduced ? 1 : shape[axis];
  }
  shape.resize(rank);
}

bool has_known_rank(std::string_view function, Ints shape) {
  if (shape.size() == 1 && shape[0] == kUnknownRank) return false;
  for (int64_t extent : Dims(shape)) {
    if (extent >= kUnknownExtent) continue;
    fail(Error::Kind::value, "{}: shape {} has extent {}; expected -1 or more, or the shape (-2,)",
         function, to_string(shape), extent);
  }
  return true;
}

}  // namespace ndops
