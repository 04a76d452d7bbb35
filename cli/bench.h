#pragma once

#include <array>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "ndops/catalogue.h"

// The parts of `ndops bench`: what it runs, and what it compares that with.
namespace ndops::cli::bench {

/// One way to call every operator of a family that has such parameters, for any dtype and size.
struct Form {
  Operator::Family family;
  std::string_view name;
  /// Whether it should run close to the limit, or has a shape that is hard for vectors.
  enum { dense, hard } kind;
  /// Of the data inputs; a condition takes the first. -1 is the extent that brings the first input
  /// to the size being measured. Two share it evenly.
  std::vector<std::string_view> shapes;
  /// As in "offsets=0,4 size=-1,24", by each parameter's name or alias.
  std::string_view attributes = {};
  bool transposed = false;  ///< Whether the last input is column-major.

  bool is_flat() const { return shapes[0] == "-1"; }
};

struct Case {
  const Operator& op;
  const Form& form;

  /// Whether the form casts, and to or from float32.
  bool converts() const { return op.has(Param::Kind::dtype); }
};

/// Each operator of the catalogue in each form that suits it, and some fused functions.
std::vector<Case> cases();

/// The memory that all cases share. Each tensor has the largest size being measured.
struct Buffers {
  std::array<Tensor, 3> inputs;
  Tensor condition, result;
};

/// A form's arguments at one dtype and size.
class Workload {
 public:
  static bool exists(const Case& c, DType dtype);
  Workload(const Case& c, DType dtype, int64_t elements, const Buffers& buffers);
  Workload(const Workload&) = delete;
  Workload& operator=(const Workload&) = delete;

  /// Checks the arguments afresh, as a user's call does.
  void run() const {
    const Call call(op_, args_);
    outs_.size() == 1 ? call.run(outs_[0]) : call.run_all(out_pointers_);
  }

  const Dims& shape() const { return inputs_[0].shape; }
  /// For a selection, the cache lines that it touches.
  double bytes_read() const;
  double bytes_written() const;

 private:
  void set_attributes(const Form& form);

  const Operator& op_;
  std::vector<View> inputs_, outs_;
  std::vector<const View*> input_pointers_, out_pointers_;
  std::vector<Tensor> own_results_;  ///< Those that the shared buffer has no room for.
  std::vector<int64_t> lists_[Args::kMaxLists];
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
