#pragma once

#include "cpu/kernels.h"

namespace ndops::cpu {

/// Moves boxes of one shape between strided layouts, with the kernel that suits them.
class Mover {
 public:
  /// Set this, then call `prepare`, which reorders it.
  Loops loops;

  /// For a copy.
  void prepare(int width);
  /// For any action. The destination's strides must be positive.
  void prepare(const Action& action);
  /// Null unless the kernel goes by windows.
  const Window* window() const { return kernel_ == Kernel::windows ? &window_ : nullptr; }

  void run(std::byte* to, Input from, bool stream = false, Input other = {}) const {
    const Box box = {loops,
                     width_,
                     to + to_start_ * width_,
                     {from.data + from_start_ * width_, from.ahead},
                     {other.data, other.ahead},
                     stream};
    if (kernel_ == Kernel::windows) return transform_windows(box, window_, action_);
    kernel_ == Kernel::runs ? copy_runs(box) : transpose(box, squares_);
  }

 private:
  void choose(int64_t run);
  void lengthen(int axis);

  enum class Kernel : uint8_t { runs, windows, transpose } kernel_;
  int width_;
  int64_t to_start_, from_start_;  // Elements from the origins to where the loops begin.
  Action action_;
  Window window_;
  Squares squares_;
};

}  // namespace ndops::cpu
