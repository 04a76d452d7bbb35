#pragma once

#include "cpu/kernels.h"
#include "cpu/loops.h"

namespace ndops::cpu {

/// Copies boxes of one shape between two strided layouts, with the kernel that suits them.
class Mover {
 public:
  /// Set this, then call `prepare`, which reorders it.
  Loops loops;

  void prepare(int width);
  void run(std::byte* to, Input from, bool stream = false) const;

 private:
  bool try_permute();
  bool try_transpose();
  void use_runs();

  enum class Kernel : uint8_t { runs, permute, transpose } kernel_;
  int width_;
  int first_;         // The first of the two loops that the kernel runs.
  int64_t run_;       // Elements: in each run, or in the whole destination for `permute`.
  int64_t from_end_;  // Elements to past the highest in the source.
  int64_t to_start_, from_start_;  // Elements from the origins to where the loops begin.
  Window window_;
};

}  // namespace ndops::cpu
