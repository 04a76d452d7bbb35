#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <string>
#include <vector>

#include "acl/acl.h"
#include "aclnn/aclnn_base.h"

// Statuses are written as numbers in these tests, so that a wrong constant in a header is caught.

using Shape = std::vector<int64_t>;

/// Whether a call gave `expected`, with a message that contains `words`.
inline testing::AssertionResult fails(int status, int expected, const std::string& words) {
  const char* text = aclGetRecentErrMsg();
  const std::string message = text ? text : "";
  if (status == expected && text && message.find(words) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "status " << status << ", message '" << message << "'";
}
#define EXPECT_FAILS(call, status, words) EXPECT_TRUE(fails(call, status, words))
#define EXPECT_OK(call) EXPECT_EQ(call, 0)

/// Device memory.
struct Buffer {
  explicit Buffer(size_t bytes) : bytes(bytes) {
    EXPECT_OK(aclrtMalloc(&data, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
    EXPECT_OK(aclrtMemset(data, bytes, 0, bytes));
  }
  Buffer(std::initializer_list<float> values) : Buffer(values.size() * sizeof(float)) {
    EXPECT_OK(aclrtMemcpy(data, bytes, values.begin(), bytes, ACL_MEMCPY_HOST_TO_DEVICE));
  }
  Buffer(const Buffer&) = delete;
  ~Buffer() { EXPECT_OK(aclrtFree(data)); }

  std::vector<float> floats() const {
    std::vector<float> values(bytes / sizeof(float));
    EXPECT_OK(aclrtMemcpy(values.data(), bytes, data, bytes, ACL_MEMCPY_DEVICE_TO_HOST));
    return values;
  }
  char* at(int64_t byte) const { return static_cast<char*>(data) + byte; }

  size_t bytes;
  void* data = nullptr;
};

struct Layout {
  Shape shape;
  aclDataType type = ACL_FLOAT;
  void* data = nullptr;
  Shape strides;
  int64_t offset = 0;
  std::optional<Shape> storage;
  aclFormat format = ACL_FORMAT_ND;

  aclTensor* create() const {
    const Shape& whole = storage ? *storage : shape;
    return aclCreateTensor(shape.data(), shape.size(), type,
                           strides.empty() ? nullptr : strides.data(), offset, format, whole.data(),
                           whole.size(), data);
  }
};

/// A handle that is destroyed with this object.
template <class Type, aclnnStatus (*destroy)(const Type*)>
struct Owned {
  explicit Owned(Type* handle) : handle(handle) { EXPECT_NE(handle, nullptr); }
  Owned(const Owned&) = delete;
  ~Owned() { EXPECT_OK(destroy(handle)); }
  operator Type*() const { return handle; }
  Type* handle;
};

struct T : Owned<aclTensor, aclDestroyTensor> {
  explicit T(const Layout& layout) : Owned(layout.create()) {}
};

struct A : Owned<aclIntArray, aclDestroyIntArray> {
  explicit A(const Shape& values) : Owned(aclCreateIntArray(values.data(), values.size())) {}
};

struct List : Owned<aclTensorList, aclDestroyTensorList> {
  explicit List(const std::vector<aclTensor*>& tensors)
      : Owned(aclCreateTensorList(tensors.data(), tensors.size())) {}
};
