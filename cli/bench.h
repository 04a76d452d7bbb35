#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "ndops/catalogue.h"

// The parts of `ndops bench`: what it runs, and what it compares that with.
namespace ndops::cli::bench {

/// One way to call every operator that has these parameters, for any dtype and size.
struct Form {
  std::string_view
      params;  ///< Those that it gives, as in "x1 x2". Lists that it omits are optional.
  std::string_view name;
  /// Whether it should run close to the limit, or has a shape that is hard for vectors.
  enum { dense, hard } kind;
  /// -1 is the extent that brings the input to the size being measured. Two share it evenly.
  const char* shape;
  const char* second = nullptr;  ///< x2's shape, where -1 is what it is in `shape`.
  const char* lists[2] = {};     ///< In the order of `params`.
  bool transposed = false;       ///< Whether the last input is column-major.

  bool is_flat() const { return std::string_view(shape) == "-1"; }
};

struct Case {
  const Operator& op;
  const Form& form;

  /// Whether the form casts, and to or from float32.
  bool converts() const { return op.has(Param::Kind::dtype); }
};

/// Each operator of the catalogue in each form that suits it, and some fused functions.
std::vector<Case> cases();

/// A form's arguments at one dtype and size, as views of the benchmark's three buffers.
class Workload {
 public:
  static bool exists(const Case& c, DType dtype);
  Workload(const Case& c, DType dtype, int64_t elements, std::span<const Tensor, 3> buffers);
  Workload(const Workload&) = delete;
  Workload& operator=(const Workload&) = delete;

  /// Checks the arguments afresh, as a user's call does.
  void run() const { Call(op_, args_).run(out_); }

  const Dims& shape() const { return inputs_[0].shape; }
  /// For a selection, the cache lines that it touches.
  double bytes_read() const;
  double bytes_written() const { return static_cast<double>(out_.nbytes()); }

 private:
  const Operator& op_;
  View inputs_[2], out_;
  const View* tensors_[2] = {&inputs_[0], &inputs_[1]};
  std::vector<int64_t> lists_[2];
  Args args_;
};

/// Does some work `n` times, and waits for it.
using Batch = std::function<void(int64_t n)>;

/// The best time that each job takes once. They take turns for about `seconds` in all, since the
/// speed of a shared machine's memory changes from one moment to the next.
std::vector<double> best_times(std::span<const Batch> jobs, double seconds);

/// The fastest ways found to only read some bytes, and to only copy them.
struct Limits {
  Batch read;  ///< Unset on a GPU, where reading counts as half of a copy.
  Batch copy;
};

/// On the first `bytes` of each buffer, with the library's threads and the SIMD target now in use.
Limits find_limits(const Tensor& from, const Tensor& to, int64_t bytes, double seconds);

}  // namespace ndops::cli::bench
