#pragma once

#include <initializer_list>
#include <memory>

#include "executor.h"
#include "objects.h"
#include "runtime.h"

// What the two phases of every operator have in common.
namespace ndops::acl {

/// A handle among the arguments of phase 1, with the dtypes that it may have.
struct Argument {
  Argument(const char* name, const aclTensor* tensor, DTypeSet dtypes = DTypeSet::all())
      : name(name), handle(tensor), kind(Kind::tensor), dtypes(dtypes) {}
  Argument(const char* name, const aclTensorList* list, DTypeSet dtypes)
      : name(name), handle(list), kind(Kind::tensor_list), dtypes(dtypes) {}
  Argument(const char* name, const aclIntArray* array)
      : name(name), handle(array), kind(Kind::int_array), dtypes({}) {}

  const char* name;
  const void* handle;
  Kind kind;
  DTypeSet dtypes;
};

/// Refuses any null first, then makes each tensor an operand. The last argument is the output.
std::unique_ptr<Executor> bind(std::initializer_list<Argument> arguments);

/// Phase 1. `rules` makes the operator's own checks and calls `Executor::plan`.
template <class Rules>
aclnnStatus prepare(const char* function, std::initializer_list<Argument> arguments,
                    uint64_t* workspace_size, aclOpExecutor** handle, const Rules& rules) {
  return guard(kAclnn, function, [&] {
    non_null(workspace_size, "workspaceSize");
    non_null(handle, "executor");
    std::unique_ptr<Executor> executor = bind(arguments);
    const auto& manifests = lift_manifests();
    rules(*executor);
    executor->finish(manifests);
    *workspace_size = executor->workspace_size();
    *handle = publish(std::move(executor));
  });
}

/// Phase 2.
aclnnStatus launch(const char* function, void* workspace, uint64_t workspace_size,
                   aclOpExecutor* handle, aclrtStream stream);

#define NDOPS_PHASE_2(function)                                                          \
  aclnnStatus function(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, \
                       aclrtStream stream) {                                             \
    return ndops::acl::launch(__func__, workspace, workspaceSize, executor, stream);     \
  }

}  // namespace ndops::acl
