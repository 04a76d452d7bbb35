// Executors that run many times, and new addresses for their tensors.
#include "executor.h"
#include "objects.h"

using namespace ndops::acl;

namespace {

constexpr Codes kRepeat{ACLNN_ERR_INNER_NULLPTR, kAclnn.invalid, kAclnn.memory, kAclnn.device,
                        kAclnn.internal};

aclnnStatus rebind(const char* function, aclOpExecutor* executor, aclTensor* tensor, void* addr) {
  return guard(kRepeat, function, [&] {
    get<Executor>(executor, "executor");
    get<Descriptor>(tensor, "tensor").data = addr;
  });
}

aclnnStatus rebind_element(const char* function, aclOpExecutor* executor, size_t index,
                           aclTensorList* tensors, void* addr) {
  return guard(kRepeat, function, [&] {
    get<Executor>(executor, "executor");
    const auto& list = get<TensorList>(tensors, "tensors").values;
    if (index >= list.size())
      refuse(kInvalid, "relativeIndex is {}, but the list has {} tensors", index, list.size());
    get<Descriptor>(list[index], "the list's tensor").data = addr;
  });
}

}  // namespace

aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor* executor) {
  return guard(kRepeat, __func__, [&] { get<Executor>(executor, "executor").repeatable = true; });
}

aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor* executor) {
  return guard(kRepeat, __func__, [&] { take<Executor>(executor, "executor"); });
}

// An executor reads the descriptors themselves, so it needs no index to find the one that changed.
#define NDOPS_REBIND(Set, role)                                                                 \
  aclnnStatus Set##role##Addr(aclOpExecutor* executor, size_t, aclTensor* tensor, void* addr) { \
    return rebind(__func__, executor, tensor, addr);                                            \
  }                                                                                             \
  aclnnStatus Set##Dynamic##role##Addr(aclOpExecutor* executor, size_t, size_t relativeIndex,   \
                                       aclTensorList* tensors, void* addr) {                    \
    return rebind_element(__func__, executor, relativeIndex, tensors, addr);                    \
  }
NDOPS_REBIND(aclSet, InputTensor)
NDOPS_REBIND(aclSet, OutputTensor)
NDOPS_REBIND(aclSet, Tensor)
NDOPS_REBIND(AclSet, InputTensor)
NDOPS_REBIND(AclSet, OutputTensor)
NDOPS_REBIND(AclSet, Tensor)
