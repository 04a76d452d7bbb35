#include "objects.h"

#include <algorithm>

namespace ndops::acl {
namespace {

// No operator here reads a scalar, so there is no value to keep.
struct ScalarObject {
  using Handle = aclScalar*;
  static constexpr Kind kKind = Kind::scalar;
};
using FloatArray = List<aclFloatArray, Kind::float_array, float>;
using BoolArray = List<aclBoolArray, Kind::bool_array, bool>;
using ScalarList = List<aclScalarList, Kind::scalar_list, const aclScalar*>;

/// Far above any real rank or list. It turns an uninitialised count into a message.
constexpr uint64_t kMaxLength = uint64_t{1} << 28;

template <class T>
std::span<const T> values_at(const T* values, uint64_t count, const char* name) {
  if (count > kMaxLength)
    refuse(kInvalid, "{} has {} values; the limit is {}", name, count, kMaxLength);
  return {count ? non_null(values, name) : values, count};
}

template <class T, class Make>
typename T::Handle create(const char* function, const Make& make) {
  typename T::Handle handle = nullptr;
  guard(kAclnn, function, [&] { handle = publish(std::make_unique<T>(make())); });
  return handle;
}

template <class T, class Element>
typename T::Handle create_list(const char* function, const Element* value, uint64_t size) {
  return create<T>(function, [&] {
    const auto values = values_at(value, value ? size : 0, "value");
    return T{{values.begin(), values.end()}};
  });
}

template <class T>
aclnnStatus destroy(const char* function, const void* handle, const char* name) {
  return handle ? guard(kAclnn, function, [&] { take<T>(handle, name); }) : OK;
}

template <class T, class Element>
aclnnStatus destroy_with_elements(const char* function, const void* list) {
  if (!list) return OK;
  std::unique_ptr<T> taken;
  aclnnStatus status = guard(kAclnn, function, [&] { taken = take<T>(list, "list"); });
  if (!taken) return status;
  for (const void* element : taken->values) {
    status = std::max(status, destroy<Element>(function, element,
                                               "an element, which a list destroys with itself,"));
  }
  return status;
}

template <class T>
aclnnStatus get_size(const char* function, const void* handle, const char* name, uint64_t* size) {
  return guard(kAclnn, function,
               [&] { *non_null(size, "size") = get<T>(handle, name).values.size(); });
}

template <class T>
aclnnStatus get_field(const char* function, const aclTensor* tensor, T Descriptor::*field,
                      T* result) {
  return guard(kAclnn, function, [&] {
    *non_null(result, "the result pointer") = get<Descriptor>(tensor, "tensor").*field;
  });
}

aclnnStatus get_numbers(const char* function, const aclTensor* tensor,
                        Ints (Descriptor::*field)() const, int64_t** values, uint64_t* count) {
  return guard(kAclnn, function, [&] {
    non_null(values, "values");
    non_null(count, "count");
    const Ints numbers = (get<Descriptor>(tensor, "tensor").*field)();
    *values = new int64_t[numbers.size()];
    *count = numbers.size();
    std::copy(numbers.begin(), numbers.end(), *values);
  });
}

}  // namespace

Descriptor::Descriptor(const int64_t* shape, uint64_t rank, aclDataType type,
                       const int64_t* strides, int64_t offset, aclFormat format,
                       const int64_t* storage, uint64_t storage_rank, void* data)
    : data(data), offset(offset), type(type), format(format), rank_(rank) {
  const auto view_dims = values_at(shape, rank, "viewDims");
  const auto storage_dims = values_at(storage, storage_rank, "storageDims");
  numbers_.resize(2 * rank + storage_rank);
  int64_t* numbers = numbers_.data();
  std::copy(view_dims.begin(), view_dims.end(), numbers);
  std::copy(storage_dims.begin(), storage_dims.end(), numbers + 2 * rank);
  uint64_t dense = 1;  // Unsigned, as creation accepts even a shape that overflows.
  for (size_t axis = rank; axis-- > 0; dense *= shape[axis]) {
    numbers[rank + axis] = strides ? strides[axis] : static_cast<int64_t>(dense);
  }
}

}  // namespace ndops::acl

using namespace ndops::acl;

aclTensor* aclCreateTensor(const int64_t* viewDims, uint64_t viewDimsNum, aclDataType dataType,
                           const int64_t* stride, int64_t offset, aclFormat format,
                           const int64_t* storageDims, uint64_t storageDimsNum, void* tensorData) {
  return create<Descriptor>(__func__, [&] {
    return Descriptor(viewDims, viewDimsNum, dataType, stride, offset, format, storageDims,
                      storageDimsNum, tensorData);
  });
}
aclnnStatus aclInitTensor(aclTensor* tensor, const int64_t* viewDims, uint64_t viewDimsNum,
                          aclDataType dataType, const int64_t* stride, int64_t offset,
                          aclFormat format, const int64_t* storageDims, uint64_t storageDimsNum,
                          void* tensorData) {
  return guard(kAclnn, __func__, [&] {
    get<Descriptor>(tensor, "tensor") = Descriptor(viewDims, viewDimsNum, dataType, stride, offset,
                                                   format, storageDims, storageDimsNum, tensorData);
  });
}
aclScalar* aclCreateScalar(void* value, aclDataType /*dataType*/) {
  return create<ScalarObject>(__func__, [&] {
    non_null(value, "value");
    return ScalarObject();
  });
}
aclIntArray* aclCreateIntArray(const int64_t* value, uint64_t size) {
  return create_list<IntArray>(__func__, value, size);
}
aclFloatArray* aclCreateFloatArray(const float* value, uint64_t size) {
  return create_list<FloatArray>(__func__, value, size);
}
aclBoolArray* aclCreateBoolArray(const bool* value, uint64_t size) {
  return create_list<BoolArray>(__func__, value, size);
}
aclTensorList* aclCreateTensorList(const aclTensor* const* value, uint64_t size) {
  return create_list<TensorList>(__func__, value, size);
}
aclScalarList* aclCreateScalarList(const aclScalar* const* value, uint64_t size) {
  return create_list<ScalarList>(__func__, value, size);
}

aclnnStatus aclDestroyTensor(const aclTensor* tensor) {
  return destroy<Descriptor>(__func__, tensor, "tensor");
}
aclnnStatus aclDestroyScalar(const aclScalar* scalar) {
  return destroy<ScalarObject>(__func__, scalar, "scalar");
}
aclnnStatus aclDestroyIntArray(const aclIntArray* array) {
  return destroy<IntArray>(__func__, array, "array");
}
aclnnStatus aclDestroyFloatArray(const aclFloatArray* array) {
  return destroy<FloatArray>(__func__, array, "array");
}
aclnnStatus aclDestroyBoolArray(const aclBoolArray* array) {
  return destroy<BoolArray>(__func__, array, "array");
}
aclnnStatus aclDestroyTensorList(const aclTensorList* list) {
  return destroy_with_elements<TensorList, Descriptor>(__func__, list);
}
aclnnStatus aclDestroyScalarList(const aclScalarList* list) {
  return destroy_with_elements<ScalarList, ScalarObject>(__func__, list);
}

aclnnStatus aclGetIntArraySize(const aclIntArray* array, uint64_t* size) {
  return get_size<IntArray>(__func__, array, "array", size);
}
aclnnStatus aclGetFloatArraySize(const aclFloatArray* array, uint64_t* size) {
  return get_size<FloatArray>(__func__, array, "array", size);
}
aclnnStatus aclGetBoolArraySize(const aclBoolArray* array, uint64_t* size) {
  return get_size<BoolArray>(__func__, array, "array", size);
}
aclnnStatus aclGetTensorListSize(const aclTensorList* list, uint64_t* size) {
  return get_size<TensorList>(__func__, list, "list", size);
}
aclnnStatus aclGetScalarListSize(const aclScalarList* list, uint64_t* size) {
  return get_size<ScalarList>(__func__, list, "list", size);
}

aclnnStatus aclGetViewShape(const aclTensor* tensor, int64_t** values, uint64_t* count) {
  return get_numbers(__func__, tensor, &Descriptor::shape, values, count);
}
aclnnStatus aclGetViewStrides(const aclTensor* tensor, int64_t** values, uint64_t* count) {
  return get_numbers(__func__, tensor, &Descriptor::strides, values, count);
}
aclnnStatus aclGetStorageShape(const aclTensor* tensor, int64_t** values, uint64_t* count) {
  return get_numbers(__func__, tensor, &Descriptor::storage, values, count);
}
aclnnStatus aclGetViewOffset(const aclTensor* tensor, int64_t* offset) {
  return get_field(__func__, tensor, &Descriptor::offset, offset);
}
aclnnStatus aclGetFormat(const aclTensor* tensor, aclFormat* format) {
  return get_field(__func__, tensor, &Descriptor::format, format);
}
aclnnStatus aclGetDataType(const aclTensor* tensor, aclDataType* dataType) {
  return get_field(__func__, tensor, &Descriptor::type, dataType);
}
aclnnStatus aclGetRawTensorAddr(const aclTensor* tensor, void** addr) {
  return get_field(__func__, tensor, &Descriptor::data, addr);
}
aclnnStatus aclSetRawTensorAddr(aclTensor* tensor, void* addr) {
  return guard(kAclnn, __func__, [&] { get<Descriptor>(tensor, "tensor").data = addr; });
}
