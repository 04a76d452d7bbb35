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
  /// Floats round as `cast` does. An integer dtype refuses a fraction or a value out of range.
  Scalar(Number value, DType dtype);
  Scalar(const Scalar&) = delete;
  Scalar& operator=(const Scalar&) = delete;

 private:
  alignas(16) std::byte bytes_[16] = {};
};

}  // namespace ndops
