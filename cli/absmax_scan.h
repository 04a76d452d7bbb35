#pragma once

#include <optional>
#include <variant>

#include "ndops/io.h"
#include "progress.h"

// absmax of a checkpoint's tensors, piece by piece, so that memory does not grow with their size.
namespace ndops::cli {

/// Which elements share a result. With neither list, all of a tensor's do.
struct Grouping {
  std::optional<std::vector<int64_t>> axes, block;

  bool is_whole() const { return !axes && !block; }
  /// Throws the operator's error unless some rank suits the lists.
  void check() const;
};

/// A tensor's largest magnitude, exactly.
using Magnitude = std::variant<uint64_t, double>;

class AbsmaxScan {
 public:
  AbsmaxScan(const io::StoredTensor& tensor, const Grouping& grouping);

  /// Whether the tensor gets one value because it lacks the grouping's axes.
  bool rank_too_low() const { return rank_too_low_; }
  /// Of the saved results. Those of float4 are float32: safetensors cannot hold an odd count.
  DType dtype() const { return bits(dtype_) == 4 ? DType::float32 : dtype_; }
  const Dims& shape() const { return shape_; }

  /// Finds the largest magnitude, and saves the results as tensor number `index` of any `output`.
  Magnitude run(io::Checkpoint& checkpoint, std::optional<io::SafetensorsOutput>& output,
                size_t index, Progress& progress) const;

 private:
  Dims group() const;

  const io::StoredTensor& tensor_;
  Grouping grouping_;
  bool rank_too_low_ = false;
  DType dtype_;
  Dims shape_;
};

}  // namespace ndops::cli
