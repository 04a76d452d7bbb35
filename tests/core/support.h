#pragma once

#include <gtest/gtest.h>

#include <initializer_list>
#include <limits>
#include <utility>

#include "cpu/overrides.h"
#include "ndops/ndops.h"
#include "verify/generate.h"

namespace ndops::test {

using verify::Array;
using verify::Attributes;
using verify::Case;
using verify::Code;
using verify::List;
using verify::Sought;
using verify::Value;

inline constexpr Value kInf = std::numeric_limits<Value>::infinity();
inline constexpr Value kNan = std::numeric_limits<Value>::quiet_NaN();

inline constexpr int kOneThread[] = {1};
inline constexpr int kThreadCounts[] = {1, 2, 7};

/// `count` times NDOPS_TEST_SCALE, rounded up.
int scaled(int count);

/// A new seed each time. The sequence depends only on the running test and NDOPS_TEST_SEED.
uint64_t next_seed();

/// Whether the case is right on every SIMD target; a failure describes it in one line.
testing::AssertionResult passes(const Case& c, std::span<const int> thread_counts = kOneThread,
                                const verify::Allocator& allocator = {});

/// Whether the running test has failed so often that it should stop.
bool has_seen_enough();

const Operator& op_named(std::string_view name);
bool takes(std::string_view op, DType dtype);

/// The elementwise operators that take this many operands of `dtype` and nothing else, and, if
/// `result` is set, give that.
std::vector<std::string_view> operators_on(size_t operands, DType dtype,
                                           std::optional<DType> result = {});

/// Operators that share kernels share a budget of random cases, so the tests' time does not grow
/// with the catalogue. Every operator is in one of these groups.
inline constexpr const char* kGroups[] = {"Signs", "Extrema",    "Arithmetic", "Conditions",
                                          "Casts", "Selections", "Reductions", "Searches"};

/// `count` signatures: the group's operators take turns, and each goes through its dtypes.
std::vector<verify::Signature> draw_signatures(std::string_view group, int count);
/// Likewise, for all operators of several inputs, on two different dtypes.
std::vector<verify::Signature> draw_mixed_signatures(int count);

/// A few short axes with any small strides, and whether two of the elements share a place.
struct SmallLayout {
  explicit SmallLayout(verify::Random& random);
  List shape, strides;
  bool overlaps_itself;
};

std::vector<DType> dtypes_up_to(int width);
Array every_code(DType dtype);

/// Numbers as elements of `dtype`, two for each complex one, as the reference encodes them.
Array array_of(DType dtype, const std::vector<Value>& values);
Tensor tensor_of(const Array& array);
inline Tensor tensor_of(DType dtype, const std::vector<Value>& values) {
  return tensor_of(array_of(dtype, values));
}
Array read(const View& view);
std::vector<Value> values_of(const Array& array);

/// Whether the view's elements are these numbers: NaN equals NaN, and -0 differs from +0.
testing::AssertionResult holds(const View& view, const std::vector<Value>& values);

/// Zeros that take no memory until they are written.
Tensor reserve_zeros(DType dtype, Ints shape);

/// Whether `action` throws an `Error` of this kind, whose message has all these words.
testing::AssertionResult refuses(const std::function<void()>& action, Error::Kind kind,
                                 std::initializer_list<std::string_view> words);

/// Runs `body` on a thread with this much stack.
void on_stack_of(size_t bytes, std::function<void()> body);

/// Sets a variable while it lives.
template <class T>
class Override {
 public:
  Override(T& variable, std::type_identity_t<T> value)
      : variable_(variable), usual_(std::exchange(variable, value)) {}
  ~Override() { variable_ = usual_; }

 private:
  T& variable_;
  T usual_;
};

/// While it lives, every job that can be split goes to all the threads. It then fails the test,
/// unless workers have run parts of at least `jobs`.
class OnWorkers {
 public:
  explicit OnWorkers(int64_t jobs) : goal_(cpu::overrides.shared_jobs + jobs) {}
  ~OnWorkers() { EXPECT_GE(cpu::overrides.shared_jobs, goal_) << "too few calls used threads"; }

 private:
  const Override<bool> forced_{cpu::overrides.force_threads, true};
  int64_t goal_;
};

/// Runs `body` on each SIMD target.
void on_each_target(const std::function<void()>& body);

}  // namespace ndops::test
