#include "verify/generate.h"

#include <bit>

namespace ndops::verify {
namespace {

/// Even in its logarithm.
int64_t random_scale(Random& random, int64_t low, int64_t high) {
  const auto width = [](int64_t n) { return static_cast<int64_t>(std::bit_width(uint64_t(n))); };
  const int64_t base = int64_t{1} << (random.between(width(low), width(high)) - 1);
  return random.between(std::max(base, low), std::min(2 * base - 1, high));
}

/// At most about `most`: a short row, a length around a vector's, or anything.
int64_t random_extent(Random& random, int64_t most) {
  const int64_t any = random_scale(random, 1, most);
  const auto power = static_cast<int64_t>(std::bit_floor(uint64_t(any)));
  const int64_t extent = random.pick({any, power, power + random.between(-1, 1),
                                      random.between(1, 9), std::min(any, random.between(2, 33))});
  return std::clamp<int64_t>(extent, 1, most + 1);
}

std::optional<List> axes_or_all(Random& random, const Signature& signature, int rank) {
  if (!signature.index_dtype && random.one_in(6)) return std::nullopt;
  return random_axes(random, rank);
}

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

/// How many elements meet in each element of a reduction's result.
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

}  // namespace

std::vector<Signature> all_signatures() {
  std::vector<Signature> signatures;
  for (const Operator* op : catalogue()) {
    for (DType input : all_dtypes()) {
      std::optional<DType> last;
      for (DType requested : all_dtypes()) {
        const std::optional<DType> output = op->result_dtype(input, requested);
        if (output && output != last) signatures.push_back({op, input, *(last = output)});
      }
    }
  }
  return signatures;
}

std::vector<Signature> mixed_signatures() {
  std::vector<Signature> signatures;
  for (const Operator* op : catalogue()) {
    for (DType a : all_dtypes()) {
      for (DType b : all_dtypes()) {
        const std::optional<DType> common =
            op->num_inputs > 1 && a != b ? promoted(a, b) : std::nullopt;
        if (const auto output = common ? op->result_dtype(*common) : std::nullopt) {
          signatures.push_back({.op = op, .input = a, .output = *output, .other_input = b});
        }
      }
    }
  }
  return signatures;
}

List random_shape(Random& random, DType dtype, int rank, const Limits& limits) {
  int64_t left = random_scale(random, limits.min_bytes, limits.max_bytes) * 8 / bits(dtype) + 1;
  if (rank < 0) {
    rank =
        static_cast<int>(random.one_in(40) ? random.between(7, kMaxRank)
                                           : random.pick({1, 1, 2, 2, 2, 2, 2, 3, 3, 3, 4, 5, 6}));
    if (left < 8 && random.one_in(4)) rank = 0;
  }
  List shape;
  for (int k = 1; k < rank; ++k) {
    shape.push_back(random_extent(random, rank > 6 ? std::min<int64_t>(left, 2) : left));
    if (shape.back() > left) shape.back() = left;
    left /= shape.back();
  }
  if (rank > 0) {
    const int64_t whole = left - left % (int64_t{1} << random.between(0, 7));
    shape.push_back(whole > 1 ? whole + random.pick({0, 0, 1, -1}) : left);
    if (limits.min_bytes <= 1 && random.one_in(40)) shape[0] = 0;
  }
  random.shuffle(shape);
  return shape;
}

List random_broadcast(Random& random, List shape) {
  const int64_t rarity = random.pick({1, 2, 2, 2, 3});
  for (int64_t& extent : shape) {
    if (random.one_in(rarity)) extent = 1;
  }
  if (random.one_in(3))
    shape.erase(shape.begin(), shape.begin() + random.between(0, std::ssize(shape)));
  return shape;
}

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

Case random_case(const Signature& signature, uint64_t seed, const Limits& limits) {
  Random random(seed);
  const std::string_view op = signature.op->info.name;
  const DType dtype = signature.input;
  const DType wider = bits(signature.output) > bits(dtype) ? signature.output : dtype;
  const List shape = random_shape(random, wider, signature.rank, limits);
  const int rank = static_cast<int>(shape.size());

  Case c{.op = signature.op, .index_dtype = signature.index_dtype, .seed = seed};
  Attributes& attributes = c.attributes;
  if (op == "Slice") attributes = random_window(random, shape);
  attributes.dtype = signature.output;
  const size_t tensors = signature.op->num_inputs;
  for (const Param& param : signature.op->info.params) {
    if (param.kind != Param::Kind::flag) continue;
    attributes.flags[param.slot] = signature.flags[param.slot].value_or(random.one_in(2));
  }

  if (op == "ReduceMax" || op == "AbsMax") {
    if (op == "AbsMax" && rank >= 2 && !attributes.flags[0] && !random.one_in(4)) {
      attributes.lists[1] = random_block(random, shape);
    } else {
      attributes.lists[0] = axes_or_all(random, signature, rank);
    }
    const int64_t group = group_size(attributes, shape);
    add_input(c, random, needle_values(random, dtype, shape, group, op == "AbsMax"), limits);
  } else {
    const auto cast_to = op == "Cast" ? std::optional(signature.output) : std::nullopt;
    for (size_t i = 0; i < tensors; ++i) {
      List own = tensors > 1 && random.one_in(3) ? random_broadcast(random, shape) : shape;
      if (signature.rank >= 0) own.insert(own.begin(), shape.size() - own.size(), 1);
      const DType own_dtype = i == 0 ? dtype : signature.other_input.value_or(dtype);
      add_input(c, random, edge_values(random, own_dtype, own, cast_to), limits);
    }
  }
  expect_reference(c);
  add_out(c, random, limits);
  return c;
}

}  // namespace ndops::verify
