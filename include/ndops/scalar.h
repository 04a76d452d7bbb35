#pragma once

#include <cstdint>
#include <variant>

#include "ndops/tensor.h"

namespace ndops {

/// A number that has no dtype yet.
using Number = std::variant<int64_t, uint64_t, double>;

/// A number as a CPU tensor of rank 0 that needs no allocation. It goes with any device.
class NDOPS_API Scalar : public View {
 public:
  /// A plain number. It takes the dtype of the operands that it meets, by the rule below.
  explicit Scalar(Number value);
  /// Rounds as `cast` does. It is an error if that would make the number NaN, clamp it, wrap it,
  /// or drop its NaN or its fraction. An infinity that `dtype` lacks stays a plain number, which
  /// `maximum` or `minimum` may still take as no bound.
  Scalar(Number value, DType dtype);
  Scalar(const Scalar&) = delete;
  Scalar& operator=(const Scalar&) = delete;

 private:
  alignas(16) std::byte bytes_[16] = {};
};

}  // namespace ndops
