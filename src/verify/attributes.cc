// Random lists for the operators that take them: axes, blocks, bounds and permutations.

#include <numeric>

#include "verify/generate.h"

namespace ndops::verify {
namespace {

List random_block(Random& random, const List& shape) {
  const auto side = [&](int64_t extent) {
    return random.one_in(2) ? random.pick({16, 32, 128}) : random_extent(random, extent + 2);
  };
  return {random.one_in(2) ? 1 : side(shape[shape.size() - 2]), side(shape.back())};
}

/// Slice's offsets and size.
Attributes random_window(Random& random, const List& shape) {
  List offsets, size;
  for (int64_t extent : shape) {
    int64_t length = random.pick({extent, extent, extent - random.between(1, 3), extent / 2,
                                  random_extent(random, extent + 1)});
    length = random.one_in(100) ? 0 : std::min(std::max<int64_t>(length, 1), extent);
    const int64_t spare = extent - length;
    offsets.push_back(random.pick({0, spare, random.between(0, spare)}));
    size.push_back(offsets.back() == spare && random.one_in(2) ? -1 : length);
  }
  return {.lists = {offsets, size}};
}

/// StridedSliceV3's four lists. Most select much of each axis; `huge` is the largest entry.
Attributes random_python_slices(Random& random, const List& shape, int64_t huge) {
  const int rank = static_cast<int>(shape.size());
  const bool has_axes = random.one_in(2), has_steps = !random.one_in(4);
  List axes = random_permutation(random, rank), begin, end, steps;
  if (!has_axes) std::iota(axes.begin(), axes.end(), 0);
  if (random.one_in(2)) axes.resize(random.between(0, rank));
  for (const int64_t axis : axes) {
    const int64_t extent = shape[(axis + rank) % rank];
    int64_t step = has_steps ? random.pick({1, 1, 1, -1, -1, 2, 2, -2, 3, -5}) : 1;
    int64_t low = random.pick({0, random.between(0, extent / 2), -extent, -extent - 1, -huge - 1});
    int64_t high = random.pick({extent, extent - random.between(0, extent / 3), extent + 1, huge});
    if (extent > 2 && random.one_in(4)) high = random.pick({-1, -2});
    if (has_steps && random.one_in(30)) step = random.pick({extent + 1, huge, -huge - 1});
    if ((step < 0) != random.one_in(60)) std::swap(low, high);
    begin.push_back(low);
    end.push_back(high);
    steps.push_back(step);
  }
  Attributes attributes{.lists = {begin, end}};
  if (has_axes) attributes.lists[2] = axes;
  if (has_steps) attributes.lists[3] = steps;
  return attributes;
}

}  // namespace

List random_axes(Random& random, int rank) {
  if (random.one_in(16)) return {};
  if (rank == 0) return {random.between(-1, 0)};
  List axes;
  const int64_t surely = random.between(0, rank - 1);
  for (int k = 0; k < rank; ++k) {
    if (k == surely || random.one_in(4)) axes.push_back(random.one_in(3) ? k - rank : k);
  }
  random.shuffle(axes);
  return axes;
}

List random_permutation(Random& random, int rank) {
  List axes;
  for (int k = 0; k < rank; ++k) axes.push_back(random.one_in(3) ? k - rank : k);
  random.shuffle(axes);
  return axes;
}

Attributes random_attributes(Random& random, const Signature& signature, const List& shape) {
  const Operator& op = *signature.op;
  const int rank = static_cast<int>(shape.size());
  Attributes attributes;
  if (op.info.name == "Slice") attributes = random_window(random, shape);
  if (op.info.name == "StridedSliceV3") {
    const int64_t huge = signature.index_dtype == DType::int32 ? INT32_MAX : INT64_MAX;
    attributes = random_python_slices(random, shape, huge);
  }
  attributes.dtype = signature.output;
  for (const Param& param : op.info.params) {
    if (param.kind != Param::Kind::flag) continue;
    attributes.flags[param.slot] = signature.flags[param.slot].value_or(random.one_in(2));
  }

  if (op.info.name == "AbsMax" && rank >= 2 && !attributes.flags[0] && !random.one_in(4)) {
    attributes.lists[1] = random_block(random, shape);
  } else if (!signature.index_dtype && random.one_in(6)) {
    return attributes;  // The axes are omitted.
  } else if (op.info.name == "Transpose") {
    attributes.lists[0] = random_permutation(random, rank);
  } else if (op.info.outputs[0].is_index) {
    attributes.lists[0] = List{random.between(-std::max(rank, 1), std::max(rank, 1) - 1)};
  } else if (op.family == Operator::Family::reduction) {
    attributes.lists[0] = random_axes(random, rank);
  }
  return attributes;
}

int64_t group_size(const Attributes& attributes, const List& shape) {
  const int64_t rank = std::ssize(shape);
  if (const auto& block = attributes.lists[1]) {
    return std::min((*block)[0], shape[rank - 2]) * std::min((*block)[1], shape[rank - 1]);
  }
  const auto& axes = attributes.lists[0];
  if (!axes || rank == 0 || (axes->empty() && !attributes.flags[1])) return product(shape);
  int64_t group = 1;
  for (int64_t axis : *axes) group *= shape[(axis + rank) % rank];
  return group;
}

}  // namespace ndops::verify
