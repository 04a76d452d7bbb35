#pragma once

#include <functional>
#include <string>

#include "ndops/catalogue.h"
#include "verify/reference.h"

// One call with its memory laid out, and the check of what it does to that memory.
namespace ndops::verify {

using Bytes = std::vector<uint8_t>;

/// A `View` into one of a case's buffers.
struct Operand {
  DType dtype = DType::float32;
  List shape, strides;
  int64_t offset = 0;
  int64_t start = 0;  ///< Of `View::data`, in bytes from the start of the buffer.
  size_t buffer = 0;
};

Array gather(const Operand& operand, const uint8_t* buffer);
void scatter(const Array& array, const Operand& operand, uint8_t* buffer);

/// Borrows the lists.
Args args_of(const Attributes& attributes);

/// What may differ from the expected bits.
enum class Leeway { none, which_nan, one_ulp };

struct Case {
  const Operator* op = nullptr;
  Attributes attributes;
  std::optional<DType> index_dtype;
  std::vector<Bytes> buffers;
  std::vector<Operand> inputs;
  std::vector<Operand> outs;  ///< None where the call allocates its results.
  std::vector<Array> expected;
  Leeway leeway = Leeway::which_nan;
  uint64_t seed = 0;
};

/// A call on row-major inputs that allocates its results, which should be the reference's.
Case dense_case(const Operator& op, std::span<const Array> inputs,
                const Attributes& attributes = {});

/// Sets `expected` and `leeway` from the reference.
void expect_reference(Case& c);

/// One line: the operator, dtypes, shapes, strides, offsets, attributes and seed.
std::string describe(const Case& c);

/// Runs the case, and says what is wrong: an error, a result's dtype, shape or elements, or a
/// change to any other bit of any buffer. It returns no text if all is well.
std::string check(const Case& c, Device device = {});

/// Gives the uint8 tensor in which a buffer of `bytes` is to live.
using Allocator = std::function<Tensor(int64_t bytes)>;

/// As `check` on the CPU, for every SIMD target with each thread count. No other call may be
/// running.
std::string check_all_targets(const Case& c, std::span<const int> thread_counts,
                              const Allocator& allocator = {});

}  // namespace ndops::verify
