#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <memory>

#include "cuda/tuning.h"

// The CUDA runtime, as the kernels' launchers use it.
namespace ndops::cuda {

/// Throws an `Error` unless `status` is success. `action` follows "cannot".
void check(cudaError_t status, const char* action);

/// Makes a GPU the thread's current one while it lives.
class Gpu {
 public:
  /// The most that `zeros` gives.
  static constexpr size_t kZeroBytes = size_t{4} << 20;

  explicit Gpu(int index);
  ~Gpu();
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;

  int multiprocessors() const;

  /// Zeroed memory for the next kernel, which must leave it zeroed.
  std::shared_ptr<void> zeros(size_t bytes) const;

  template <class... Parameters>
  void launch(void (*kernel)(Parameters...), unsigned blocks,
              const std::type_identity_t<Parameters>&... parameters) const {
    void* pointers[] = {const_cast<Parameters*>(&parameters)...};
    check(cudaLaunchKernel(kernel, blocks, kThreads, pointers, 0, stream_), "launch a kernel");
  }

 private:
  int index_, previous_ = 0;
  cudaStream_t stream_;
};

}  // namespace ndops::cuda
