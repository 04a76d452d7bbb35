#pragma once

#include "verify/case.h"
#include "verify/random.h"

// Seeded calls that lean towards where kernels break.
//
//   for (const Signature& signature : all_signatures()) {
//     const Case c = random_case(signature, seed++);
//     if (const std::string fault = check(c, device); !fault.empty()) ... describe(c) ...
//   }
namespace ndops::verify {

/// What is fixed about a call, as in a manifest's entry. A condition is not among its data inputs.
struct Signature {
  const Operator* op = nullptr;
  DType input = DType::float32, output = DType::float32;
  int rank = -1;  ///< Of the data inputs; -1 is any.
  std::optional<DType> index_dtype = {};
  std::optional<bool> flags[Args::kMaxFlags] = {};
  std::optional<DType> other_input = {};  ///< Of the data inputs after the first, if it differs.
};

/// Every operator of the catalogue with every dtype that it takes and gives.
std::vector<Signature> all_signatures();

/// Every operator of several inputs with every two different dtypes that promote to one it takes.
std::vector<Signature> mixed_signatures();

/// The dtype of one of the operator's tensor parameters.
DType dtype_of_input(const Signature& signature, size_t index);

struct Limits {
  /// The range of the largest operand's dense size, which is drawn evenly in its logarithm.
  int64_t min_bytes = 1, max_bytes = 512 << 10;
  /// Without margins, a buffer is exactly the bytes that its view reaches: for guard pages.
  bool margins = true;
  /// One `out` in this many overlaps an input.
  int overlap_rarity = 8;
};

/// A valid call with random shapes, attributes, values and layouts, and the reference's results.
Case random_case(const Signature& signature, uint64_t seed, const Limits& limits = {});

// The pieces of `random_case`, for calls that have no signature, such as fused functions.

/// At most about `most`: a short row, a length around a vector's, or anything.
int64_t random_extent(Random& random, int64_t most);
List random_shape(Random& random, DType dtype, int rank, const Limits& limits);
/// A shape that broadcasts to `shape`.
List random_broadcast(Random& random, List shape);
/// Distinct axes in any order, some negative; perhaps none.
List random_axes(Random& random, int rank);
/// Every axis in any order, some negative.
List random_permutation(Random& random, int rank);
/// Flags and lists that are valid for an input of `shape`.
Attributes random_attributes(Random& random, const Signature& signature, const List& shape);
/// How many elements meet in each element of a reduction's result.
int64_t group_size(const Attributes& attributes, const List& shape);
/// Gives `x` a buffer and a layout. Zero strides repeat elements, so it returns what they now are.
Array add_input(Case& c, Random& random, const Array& x, const Limits& limits);
/// Usually gives the case an `out` for each of `expected`. One may share an input's buffer.
void add_outs(Case& c, Random& random, const Limits& limits);

}  // namespace ndops::verify
