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

Sought sought_by(Random& random, std::string_view op) {
  if (op == "AbsMax") return Sought::magnitude;
  const bool smallest = op == "ReduceMin" || op == "ArgMin" || (op == "MinMax" && random.one_in(2));
  return smallest ? Sought::smallest : Sought::largest;
}

/// For any operator but a reduction.
void add_edge_inputs(Case& c, Random& random, const Signature& signature, const List& shape,
                     const Limits& limits) {
  const Operator& op = *signature.op;
  const auto cast_to = op.has(Param::Kind::dtype) ? std::optional(signature.output) : std::nullopt;
  Array first;
  for (size_t i = 0; i < op.num_inputs; ++i) {
    List own = op.num_inputs > 1 && random.one_in(3) ? random_broadcast(random, shape) : shape;
    if (signature.rank >= 0) own.insert(own.begin(), shape.size() - own.size(), 1);
    Array x = edge_values(random, dtype_of_input(signature, i), own, cast_to);
    if (op.num_conditions == 0 && random.one_in(2)) mimic(random, first, x);
    x = add_input(c, random, x, limits);
    if (i == 0) first = std::move(x);
  }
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
            op->num_inputs - op->num_conditions > 1 && a != b ? promoted(a, b) : std::nullopt;
        if (const auto output = common ? op->result_dtype(*common) : std::nullopt) {
          signatures.push_back({.op = op, .input = a, .output = *output, .other_input = b});
        }
      }
    }
  }
  return signatures;
}

DType dtype_of_input(const Signature& signature, size_t index) {
  const size_t first = signature.op->num_conditions;
  if (index < first) return DType::bool_;
  return index == first ? signature.input : signature.other_input.value_or(signature.input);
}

int64_t random_extent(Random& random, int64_t most) {
  const int64_t any = random_scale(random, 1, most);
  const auto power = static_cast<int64_t>(std::bit_floor(uint64_t(any)));
  const int64_t extent = random.pick({any, power, power + random.between(-1, 1),
                                      random.between(1, 9), std::min(any, random.between(2, 33))});
  return std::clamp<int64_t>(extent, 1, most + 1);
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

Case random_case(const Signature& signature, uint64_t seed, const Limits& limits) {
  Random random(seed);
  const Operator& op = *signature.op;
  const DType dtype = signature.input;
  const bool is_index = op.info.outputs[0].is_index;
  const DType wider = bits(signature.output) > bits(dtype) && !is_index ? signature.output : dtype;
  List shape = random_shape(random, wider, signature.rank, limits);

  Case c{.op = &op,
         .attributes = random_attributes(random, signature, shape),
         .index_dtype = signature.index_dtype,
         .seed = seed};
  if (op.family == Operator::Family::reduction) {
    // An empty group has no index to give.
    if (is_index && group_size(c.attributes, shape) == 0) std::ranges::replace(shape, 0, 1);
    const int64_t group = group_size(c.attributes, shape);
    const Sought sought = sought_by(random, op.info.name);
    add_input(c, random, needle_values(random, dtype, shape, group, sought), limits);
  } else {
    add_edge_inputs(c, random, signature, shape, limits);
  }
  expect_reference(c);
  add_outs(c, random, limits);
  return c;
}

}  // namespace ndops::verify
