// The largest magnitude in each row of a matrix: aclnnAbs, then aclnnAmax.
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "acl/acl.h"
#include "aclnnop/aclnn_abs.h"
#include "aclnnop/aclnn_amax.h"

namespace {

void check(int status) {
  if (status == ACL_SUCCESS) return;
  const char* message = aclGetRecentErrMsg();
  std::fprintf(stderr, "error %d: %s\n", status, message ? message : "no message");
  std::exit(1);
}

// A row-major float tensor in device memory.
struct DeviceTensor {
  explicit DeviceTensor(const std::vector<int64_t>& shape) {
    for (int64_t extent : shape) bytes *= extent;
    check(aclrtMalloc(&data, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
    tensor = aclCreateTensor(shape.data(), shape.size(), ACL_FLOAT, nullptr, 0, ACL_FORMAT_ND,
                             shape.data(), shape.size(), data);
  }
  ~DeviceTensor() {
    check(aclDestroyTensor(tensor));
    check(aclrtFree(data));
  }
  DeviceTensor(const DeviceTensor&) = delete;
  DeviceTensor& operator=(const DeviceTensor&) = delete;

  size_t bytes = sizeof(float);
  void* data = nullptr;
  aclTensor* tensor = nullptr;
};

// Phase 2 of any operator, with the workspace that its phase 1 asked for.
void run(decltype(aclnnAbs) op, uint64_t size, aclOpExecutor* executor, aclrtStream stream) {
  void* workspace = nullptr;
  if (size > 0) check(aclrtMalloc(&workspace, size, ACL_MEM_MALLOC_HUGE_FIRST));
  check(op(workspace, size, executor, stream));
  check(aclrtSynchronizeStream(stream));
  if (size > 0) check(aclrtFree(workspace));
}

void print_row_peaks(aclrtStream stream) {
  const float matrix[2][3] = {{1, -7, 3}, {-4, 5, 2}};
  const DeviceTensor x({2, 3}), magnitudes({2, 3}), peaks({2});
  check(aclrtMemcpy(x.data, x.bytes, matrix, sizeof matrix, ACL_MEMCPY_HOST_TO_DEVICE));

  uint64_t size = 0;
  aclOpExecutor* executor = nullptr;
  check(aclnnAbsGetWorkspaceSize(x.tensor, magnitudes.tensor, &size, &executor));
  run(aclnnAbs, size, executor, stream);

  const int64_t last_axis = -1;
  aclIntArray* dim = aclCreateIntArray(&last_axis, 1);
  check(aclnnAmaxGetWorkspaceSize(magnitudes.tensor, dim, false, peaks.tensor, &size, &executor));
  run(aclnnAmax, size, executor, stream);
  check(aclDestroyIntArray(dim));

  float result[2];
  check(aclrtMemcpy(result, sizeof result, peaks.data, peaks.bytes, ACL_MEMCPY_DEVICE_TO_HOST));
  std::printf("row peaks: %g %g\n", result[0], result[1]);
}

}  // namespace

int main() {
  aclrtStream stream = nullptr;
  check(aclInit(nullptr));
  check(aclrtSetDevice(0));
  check(aclrtCreateStream(&stream));

  print_row_peaks(stream);

  check(aclrtDestroyStream(stream));
  check(aclrtResetDevice(0));
  check(aclFinalize());
}
