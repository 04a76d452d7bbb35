// CUB's entries in the GPU race, for ctypes. They run on the default stream.

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cstdint>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_transform.cuh>

namespace {

struct RowStart {
  int64_t columns;
  __host__ __device__ int64_t operator()(int64_t row) const { return row * columns; }
};

template <class T>
cudaError_t reduce_rows(const T* x, T* out, int64_t rows, int64_t columns, void* scratch,
                        size_t bytes) {
  if (rows == 1) return cub::DeviceReduce::Max(scratch, bytes, x, out, columns);
  const auto starts =
      thrust::make_transform_iterator(thrust::counting_iterator<int64_t>(0), RowStart{columns});
  return cub::DeviceSegmentedReduce::Max(scratch, bytes, x, out, rows, starts, starts + 1);
}

}  // namespace

#define ENTRIES(name, T)                                                                           \
  extern "C" int neg_##name(const T* x, T* out, int64_t size) {                                    \
    return cub::DeviceTransform::Transform(x, out, size, cuda::std::negate<T>());                  \
  }                                                                                                \
  extern "C" int maximum_##name(const T* x, const T* y, T* out, int64_t size) {                    \
    return cub::DeviceTransform::Transform(cuda::std::tuple(x, y), out, size, cuda::maximum<T>()); \
  }                                                                                                \
  extern "C" int reduce_max_##name(const T* x, T* out, int64_t rows, int64_t columns,              \
                                   void* scratch, size_t bytes) {                                  \
    return reduce_rows(x, out, rows, columns, scratch, bytes);                                     \
  }

ENTRIES(float32, float)
ENTRIES(float16, __half)
ENTRIES(bfloat16, __nv_bfloat16)
ENTRIES(int8, int8_t)
ENTRIES(uint8, uint8_t)
ENTRIES(int32, int32_t)
ENTRIES(int64, int64_t)
