#pragma once

#include <string>

#include "ndops/export.h"

// The GPU. Calls on CUDA tensors are queued on the thread's current stream and do not wait.
namespace ndops::cuda {

/// 0 where the build has no CUDA or the machine has no driver or GPU.
NDOPS_API int device_count();
/// The GPUs' names, or why there are none.
NDOPS_API std::string describe();

/// Waits for the work queued on the current stream of GPU `device`.
NDOPS_API void synchronize(int device = 0);

/// This thread's `cudaStream_t`; null, the legacy default stream, outside any `StreamScope`.
NDOPS_API void* current_stream();

class NDOPS_API StreamScope {
 public:
  explicit StreamScope(void* stream);
  ~StreamScope();
  StreamScope(const StreamScope&) = delete;
  StreamScope& operator=(const StreamScope&) = delete;

 private:
  void* previous_;
};

}  // namespace ndops::cuda
