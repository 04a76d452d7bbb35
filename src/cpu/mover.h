#pragma once

#include "cpu/kernels.h"

namespace ndops::cpu {

/// Moves boxes of one shape between strided layouts, with the kernel that suits them.
class Mover {
 public:
  Mover() {}  // NOLINT(modernize-use-equals-default): see Dims.

  /// Set this, then call `prepare`, which reorders it.
  Loops loops;

  /// For a copy.
  void prepare(int width);
  /// For any action. The destination's strides must be positive.
  void prepare(DType dtype, Sign sign, std::optional<Extremum> extremum);
  /// Null unless the window kernel was chosen.
  const Window* window() const { return kernel_ == Kernel::windows ? &window_ : nullptr; }

  void run(std::byte* to, const Input& from, bool stream = false, const Input& other = {}) const {
    const Box box = {loops,
                     width_,
                     to + to_start_ * width_,
                     {from.data + from_start_ * width_, from.ahead, from.level},
                     {other.data, other.ahead, other.level},
                     stream};
    if (kernel_ == Kernel::windows) return transform_windows(box, window_, action_);
    kernel_ == Kernel::runs ? copy_runs(box) : transpose(box, squares_);
  }

 private:
  void choose(int64_t run);
  void lengthen_kernel_loop(int axis);

  enum class Kernel : uint8_t { runs, windows, transpose } kernel_;
  int width_;
  int64_t to_start_, from_start_;  // Elements from the origins to where the loops begin.
  Action action_;
  Window window_;
  Squares squares_;
};

}  // namespace ndops::cpu
