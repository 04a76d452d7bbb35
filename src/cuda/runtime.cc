#include "cuda/runtime.h"

#include <algorithm>
#include <mutex>
#include <string>
#include <vector>

#include "core/fail.h"
#include "cuda/backend.h"
#include "ndops/cuda.h"

namespace ndops::cuda {
namespace {

cudaStream_t stream() { return static_cast<cudaStream_t>(current_stream()); }

/// Lets the thread make calls that a graph capture would otherwise forbid.
class BesideCapture {
 public:
  BesideCapture() { check(cudaThreadExchangeStreamCaptureMode(&mode_), "set the capture mode"); }
  ~BesideCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  BesideCapture(const BesideCapture&) = delete;
  BesideCapture& operator=(const BesideCapture&) = delete;

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

struct DeviceState {
  /// CUDA does not say when a stream ends, so only this many keep their zeros.
  static constexpr size_t kStreams = 16;

  int multiprocessors = 0;
  std::once_flag has_pool;
  cudaMemPool_t pool = nullptr;
  std::mutex mutex;
  std::vector<std::pair<unsigned long long, std::shared_ptr<void>>> zeros;  // By stream id.
};

struct Machine {
  int count = 0;
  cudaError_t status = cudaGetDeviceCount(&count);
  std::vector<DeviceState> devices{static_cast<size_t>(status == cudaSuccess ? count : 0)};

  Machine() {
    for (size_t i = 0; i < devices.size(); ++i) {
      check(cudaDeviceGetAttribute(&devices[i].multiprocessors, cudaDevAttrMultiProcessorCount, i),
            "query a GPU");
    }
  }
};

/// The first use loads the driver. It is never destroyed, since the runtime may go first.
Machine& machine() {
  static auto* const instance = new Machine;
  return *instance;
}

/// The default pool is the application's, and gives its memory back at every synchronisation.
cudaMemPool_t pool_of(int index) {
  DeviceState& device = machine().devices[index];
  std::call_once(device.has_pool, [&] {
    const BesideCapture allowed;
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, index};
    check(cudaMemPoolCreate(&device.pool, &properties), "create a memory pool");
    size_t free = 0, total = 0;
    check(cudaMemGetInfo(&free, &total), "query a GPU");
    uint64_t kept = total / 32;
    check(cudaMemPoolSetAttribute(device.pool, cudaMemPoolAttrReleaseThreshold, &kept),
          "set up a memory pool");
  });
  return device.pool;
}

/// Away from the stream that it came from, which may be gone by now, nothing orders the release
/// after the memory's last use, so it waits for the GPU.
void release(void* data, int device, cudaStream_t origin) noexcept {
  int previous = device;
  if (cudaGetDevice(&previous) != cudaSuccess) return;  // The process is exiting.
  if (previous != device) cudaSetDevice(device);
  if (stream() == origin) {
    cudaFreeAsync(data, origin);
  } else {
    cudaDeviceSynchronize();
    cudaFreeAsync(data, nullptr);
  }
  if (previous != device) cudaSetDevice(previous);
}

}  // namespace

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  fail(status == cudaErrorMemoryAllocation ? Error::Kind::memory : Error::Kind::device,
       "cuda: cannot {}: {}", action, cudaGetErrorString(status));
}

int device_count() { return static_cast<int>(machine().devices.size()); }

std::string describe() {
  if (machine().status == cudaErrorInsufficientDriver) {
    return fmt::format("no NVIDIA driver for CUDA {} is installed", CUDART_VERSION / 1000);
  }
  if (device_count() == 0) return cudaGetErrorString(machine().status);
  std::string names;
  for (int index = 0; index < device_count(); ++index) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, index), "query a GPU");
    names += fmt::format("{}{}", index == 0 ? "" : ", ", properties.name);
  }
  return names;
}

Gpu::Gpu(int index) : index_(index), stream_(stream()) {
  if (device_count() == 0) fail(Error::Kind::device, "cuda: no GPU to run on: {}", describe());
  if (index < 0 || index >= device_count()) {
    fail(Error::Kind::device, "cuda: there is no GPU {}; expected 0 to {}", index,
         device_count() - 1);
  }
  check(cudaGetDevice(&previous_), "find the current GPU");
  if (previous_ != index) check(cudaSetDevice(index), "select the GPU");
}

Gpu::~Gpu() {
  if (previous_ != index_) cudaSetDevice(previous_);
}

int Gpu::multiprocessors() const { return machine().devices[index_].multiprocessors; }

std::shared_ptr<void> Gpu::zeros(size_t bytes) const {
  const auto fresh = [&](size_t size) {
    std::shared_ptr<void> memory = allocate(size, index_);
    check(cudaMemsetAsync(memory.get(), 0, size, stream_), "clear memory");
    return memory;
  };
  // Kernels of one stream run in turn, so they can share; a graph may be replayed on any stream.
  cudaStreamCaptureStatus capture{};
  check(cudaStreamIsCapturing(stream_, &capture), "query the stream");
  if (capture != cudaStreamCaptureStatusNone) return fresh(bytes);

  unsigned long long id = 0;
  check(cudaStreamGetId(stream_, &id), "query the stream");
  DeviceState& device = machine().devices[index_];
  const std::lock_guard lock(device.mutex);
  for (const auto& [owner, memory] : device.zeros) {
    if (owner == id) return memory;
  }
  if (device.zeros.size() == DeviceState::kStreams) return fresh(bytes);
  return device.zeros.emplace_back(id, fresh(kZeroBytes)).second;
}

void synchronize(int device) {
  const Gpu gpu(device);
  check(cudaStreamSynchronize(stream()), "finish the queued work");
}

std::shared_ptr<void> allocate(size_t bytes, int device) {
  const Gpu gpu(device);
  void* data = nullptr;
  // A float4 store changes its nibble through the whole word around it.
  const size_t words = std::max<size_t>((bytes + 3) / 4, 1);
  const cudaError_t status = cudaMallocFromPoolAsync(&data, 4 * words, pool_of(device), stream());
  if (status != cudaSuccess) {
    check(status, fmt::format("allocate {} bytes on GPU {}", bytes, device).c_str());
  }
  return {data, [device, origin = stream()](void* memory) { release(memory, device, origin); }};
}

void transfer(void* to, Device to_device, const void* from, Device from_device, size_t bytes) {
  // Each GPU has a default stream of its own.
  if (from_device.is_cuda() && to_device.is_cuda()) synchronize(from_device.index);
  const int device = to_device.is_cuda() ? to_device.index : from_device.index;
  const Gpu gpu(device);
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream()), "copy between devices");
  synchronize(device);
}

}  // namespace ndops::cuda
