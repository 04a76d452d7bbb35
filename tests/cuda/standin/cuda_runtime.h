#pragma once

// The little of CUDA that src/cuda uses, on the host, so that tests can run the same kernel source
// without a GPU. The "GPU" has two multiprocessors and does its work at once, in host memory.
// NOLINTBEGIN(bugprone-reserved-identifier)

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <utility>

#define __global__
#define __device__
#define __grid_constant__
#define __launch_bounds__(...)
#define __forceinline__ inline
#define __noinline__
#define __shared__ static

namespace standin {

struct Index {
  uint32_t x;
};

/// Runs `kernel` as each thread of each block; see block.cc.
void launch(uint32_t blocks, uint32_t threads, const std::function<void()>& kernel);
/// Waits for the block's other threads, and returns whether any of them gave true.
bool meet_block(bool vote);
/// Waits for the whole warp, and returns the value that thread `from` gave.
uint64_t meet_warp(uint64_t value, uint32_t from);

}  // namespace standin

inline standin::Index threadIdx, blockIdx;

struct alignas(16) uint4 {
  uint32_t x, y, z, w;
};

using std::max;
using std::min;

inline void __syncthreads() { standin::meet_block(false); }
inline bool __syncthreads_or(bool vote) { return standin::meet_block(vote); }
inline void __threadfence() {}

template <class T>
T __shfl_xor_sync(uint32_t, T value, uint32_t step) {
  return standin::meet_warp(value, threadIdx.x ^ step);
}
// Threads run apart between meetings, which CUDA allows too.
inline uint32_t __activemask() { return 1U << threadIdx.x % 32; }
inline bool __all_sync(uint32_t, bool vote) { return vote; }

template <class T>
T __ldg(const T* from) {
  return *from;
}
inline void __stwb(uint4* to, uint4 value) { *to = value; }

template <class T>
T atomicMax(T* cell, T value) {
  return std::exchange(*cell, max(*cell, value));
}
template <class T>
T atomicExch(T* cell, T value) {
  return std::exchange(*cell, value);
}
inline uint32_t atomicXor(uint32_t* cell, uint32_t value) {
  return std::exchange(*cell, *cell ^ value);
}
inline uint32_t atomicInc(uint32_t* cell, uint32_t last) {
  return std::exchange(*cell, *cell >= last ? 0 : *cell + 1);
}

inline uint32_t __funnelshift_r(uint32_t low, uint32_t high, uint32_t bits) {
  return (uint64_t{high} << 32 | low) >> bits % 32;
}
inline uint32_t __funnelshift_l(uint32_t low, uint32_t high, uint32_t bits) {
  return (uint64_t{high} << 32 | low) << bits % 32 >> 32;
}
inline uint32_t __vmaxu2(uint32_t a, uint32_t b) {
  return max(a >> 16, b >> 16) << 16 | max(a & 0xFFFF, b & 0xFFFF);
}
inline uint32_t __byte_perm(uint32_t low, uint32_t high, uint32_t selector) {
  uint32_t result = 0;
  for (int i = 0; i < 4; ++i) {
    result |= ((uint64_t{high} << 32 | low) >> 8 * (selector >> 4 * i & 7) & 0xFF) << 8 * i;
  }
  return result;
}

#define CUDART_VERSION 13000

enum cudaError_t { cudaSuccess, cudaErrorMemoryAllocation, cudaErrorInsufficientDriver };
enum cudaStreamCaptureStatus { cudaStreamCaptureStatusNone };
enum cudaStreamCaptureMode { cudaStreamCaptureModeRelaxed };
enum {
  cudaDevAttrMultiProcessorCount,
  cudaMemAllocationTypePinned,
  cudaMemLocationTypeDevice,
  cudaMemPoolAttrReleaseThreshold,
  cudaMemcpyDefault,
};
using cudaStream_t = void*;
using cudaMemPool_t = void*;

struct cudaDeviceProp {
  const char* name = "stand-in";
};
struct cudaMemPoolProps {
  int allocType;
  std::pair<int, int> location;
};

inline constexpr auto kNothingToDo = [](auto...) { return cudaSuccess; };
inline constexpr auto cudaGetDevice = kNothingToDo, cudaSetDevice = kNothingToDo,
                      cudaGetDeviceProperties = kNothingToDo, cudaMemGetInfo = kNothingToDo,
                      cudaMemPoolCreate = kNothingToDo, cudaMemPoolSetAttribute = kNothingToDo,
                      cudaStreamIsCapturing = kNothingToDo, cudaStreamSynchronize = kNothingToDo,
                      cudaDeviceSynchronize = kNothingToDo,
                      cudaThreadExchangeStreamCaptureMode = kNothingToDo;

inline const char* cudaGetErrorString(cudaError_t) { return "out of memory"; }

inline cudaError_t cudaGetDeviceCount(int* count) {
  *count = 1;
  return cudaSuccess;
}
inline cudaError_t cudaDeviceGetAttribute(int* multiprocessors, int, int) {
  *multiprocessors = 2;
  return cudaSuccess;
}
inline cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  *id = reinterpret_cast<uintptr_t>(stream);
  return cudaSuccess;
}
inline cudaError_t cudaMallocFromPoolAsync(void** data, size_t bytes, cudaMemPool_t, cudaStream_t) {
  const bool fits = bytes >> 36 == 0 && posix_memalign(data, 256, bytes) == 0;
  return fits ? cudaSuccess : cudaErrorMemoryAllocation;
}
inline cudaError_t cudaFreeAsync(void* data, cudaStream_t) {
  std::free(data);
  return cudaSuccess;
}
inline cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t) {
  std::memset(to, value, bytes);
  return cudaSuccess;
}
inline cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, int, cudaStream_t) {
  std::memcpy(to, from, bytes);
  return cudaSuccess;
}

template <class... Parameters>
cudaError_t cudaLaunchKernel(void (*kernel)(Parameters...), uint32_t blocks, uint32_t threads,
                             void** pointers, size_t, cudaStream_t) {
  [&]<size_t... kAt>(std::index_sequence<kAt...>) {
    standin::launch(blocks, threads, [&] { kernel(*static_cast<Parameters*>(pointers[kAt])...); });
  }
  (std::index_sequence_for<Parameters...>());
  return cudaSuccess;
}

// NOLINTEND(bugprone-reserved-identifier)
