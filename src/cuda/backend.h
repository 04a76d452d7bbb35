#pragma once

#include <cstddef>
#include <memory>

#include "plan/plan.h"

// What the rest of the library needs from the GPU. All work goes on `current_stream()`.
namespace ndops::cuda {

/// Queues a simplified plan on GPU `device`.
void run(const Plan& plan, int device);

/// Stream-ordered memory: it may be dropped while work that uses it is still queued.
std::shared_ptr<void> allocate(size_t bytes, int device);

/// Copies bytes between two devices, one of them a GPU. Host memory is free to use on return.
void transfer(void* to, Device to_device, const void* from, Device from_device, size_t bytes);

}  // namespace ndops::cuda
