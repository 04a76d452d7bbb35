#include "heap.h"
#include "ndops/ops.h"
#include "runtime.h"
#include "status.h"

using namespace ndops;
using namespace ndops::acl;

namespace {

aclError allocate_on(Heap::Side side, const char* function, void** result, size_t size) {
  return guard(kRuntime, function, [&] {
    non_null(result, "the result pointer");
    *result = immortal<Heap>().allocate(size, side);
  });
}

aclError free_on(Heap::Side side, const char* function, void* pointer) {
  return guard(kRuntime, function,
               [&] { immortal<Heap>().free(non_null(pointer, "the pointer"), side); });
}

template <class Pointer>
View bytes_at(Pointer pointer, size_t count, const char* name) {
  const Device device = immortal<Heap>().locate(pointer, count, name);
  return View(pointer, DType::uint8, {static_cast<int64_t>(count)}, device);
}

View destination(void* dst, size_t room, size_t count, aclrtStream stream) {
  non_null(dst, "the destination");
  device_of(stream, ACL_ERROR_RT_STREAM_CONTEXT);
  if (count > room)
    refuse(kInvalid, "count is {}, but the destination's size is given as {}", count, room);
  return bytes_at(dst, count, "the destination");
}

aclError copy_bytes(const char* function, void* dst, size_t room, const void* src, size_t count,
                    aclrtStream stream) {
  if (count == 0) return ACL_SUCCESS;
  return guard(kRuntime, function, [&] {
    non_null(src, "the source");
    const View to = destination(dst, room, count, stream);
    copy(bytes_at(src, count, "the source"), to);
  });
}

aclError fill_bytes(const char* function, void* dst, size_t room, int32_t value, size_t count,
                    aclrtStream stream) {
  if (count == 0) return ACL_SUCCESS;
  return guard(kRuntime, function, [&] {
    const View to = destination(dst, room, count, stream);
    const auto byte = static_cast<uint8_t>(value);
    const Tensor there = copy(View(&byte, DType::uint8, {}), to.device);
    copy(View(there.data, DType::uint8, to.shape, {0}, to.device), to);
  });
}

}  // namespace

aclError aclrtMalloc(void** devPtr, size_t size, aclrtMemMallocPolicy /*policy*/) {
  return allocate_on(Heap::Side::device, __func__, devPtr, size);
}
aclError aclrtMallocHost(void** hostPtr, size_t size) {
  return allocate_on(Heap::Side::host, __func__, hostPtr, size);
}
aclError aclrtFree(void* devPtr) { return free_on(Heap::Side::device, __func__, devPtr); }
aclError aclrtFreeHost(void* hostPtr) { return free_on(Heap::Side::host, __func__, hostPtr); }

aclError aclrtMemcpy(void* dst, size_t destMax, const void* src, size_t count,
                     aclrtMemcpyKind /*kind*/) {
  return copy_bytes(__func__, dst, destMax, src, count, nullptr);
}
aclError aclrtMemcpyAsync(void* dst, size_t destMax, const void* src, size_t count,
                          aclrtMemcpyKind /*kind*/, aclrtStream stream) {
  return copy_bytes(__func__, dst, destMax, src, count, stream);
}
aclError aclrtMemset(void* ptr, size_t maxCount, int32_t value, size_t count) {
  return fill_bytes(__func__, ptr, maxCount, value, count, nullptr);
}
aclError aclrtMemsetAsync(void* ptr, size_t maxCount, int32_t value, size_t count,
                          aclrtStream stream) {
  return fill_bytes(__func__, ptr, maxCount, value, count, stream);
}
