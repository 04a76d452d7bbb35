#pragma once

#include <span>
#include <vector>

#include "handles.h"
#include "ndops/dims.h"

// What the handles of acl_meta.h stand for.
namespace ndops::acl {

/// The arguments of `aclCreateTensor`, unchecked: operators judge them.
class Descriptor {
 public:
  using Handle = aclTensor*;
  static constexpr Kind kKind = Kind::tensor;

  Descriptor(const int64_t* shape, uint64_t rank, aclDataType type, const int64_t* strides,
             int64_t offset, aclFormat format, const int64_t* storage, uint64_t storage_rank,
             void* data);

  Ints shape() const { return {numbers_.data(), rank_}; }
  Ints strides() const { return {numbers_.data() + rank_, rank_}; }
  Ints storage() const { return {numbers_.data() + 2 * rank_, numbers_.size() - 2 * rank_}; }

  void* data;
  int64_t offset;
  aclDataType type;
  aclFormat format;

 private:
  size_t rank_;
  std::vector<int64_t> numbers_;
};

template <class Type, Kind kind, class Element>
struct List {
  using Handle = Type*;
  static constexpr Kind kKind = kind;
  std::vector<Element> values;
};
using IntArray = List<aclIntArray, Kind::int_array, int64_t>;
using TensorList = List<aclTensorList, Kind::tensor_list, const aclTensor*>;

}  // namespace ndops::acl
