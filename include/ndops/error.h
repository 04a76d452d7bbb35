#pragma once

#include <stdexcept>
#include <string>

#include "ndops/export.h"

namespace ndops {

/// Every failure. The message names the operator, the argument, its value and what is accepted.
class NDOPS_API Error : public std::runtime_error {
 public:
  enum class Kind {
    value,      ///< A bad shape, bound, name or layout.
    dtype,      ///< A dtype that the operator or `out` does not take.
    axis,       ///< An axis out of range.
    no_kernel,  ///< The active manifests have no entry for the call.
    file,       ///< A file that cannot be read, understood or written.
    memory,     ///< A failed allocation, on any device.
    device,     ///< No GPU, or a CUDA failure.
  };

  Error(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

}  // namespace ndops
