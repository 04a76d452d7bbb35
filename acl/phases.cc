#include "phases.h"

namespace ndops::acl {
namespace {

constexpr const char* kElement = "a tensor of the list";

std::span<const aclTensor* const> elements(const Argument& list) {
  return get<TensorList>(list.handle, list.name).values;
}

}  // namespace

std::unique_ptr<Executor> bind(std::initializer_list<Argument> arguments) {
  for (const Argument& argument : arguments) non_null(argument.handle, argument.name);
  for (const Argument& argument : arguments) {
    if (argument.kind != Kind::tensor_list) continue;
    for (const aclTensor* tensor : elements(argument)) non_null(tensor, kElement);
  }

  auto executor = Executor::acquire();
  for (const Argument& argument : arguments) {
    if (argument.kind == Kind::tensor) {
      executor->operands.emplace_back(static_cast<const aclTensor*>(argument.handle), argument.name,
                                      argument.dtypes);
    } else if (argument.kind == Kind::tensor_list) {
      for (const aclTensor* tensor : elements(argument))
        executor->operands.emplace_back(tensor, kElement, argument.dtypes);
    }
  }
  return executor;
}

aclnnStatus launch(const char* function, void* workspace, uint64_t workspace_size,
                   aclOpExecutor* handle, aclrtStream stream) {
  return guard(kAclnn, function, [&] {
    auto& executor = get<Executor>(handle, "executor");
    auto ends_here = executor.repeatable ? nullptr : take<Executor>(handle, "executor");
    if (workspace_size > 0) non_null(workspace, "workspace");
    device_of(stream, ACLNN_ERR_RUNTIME_ERROR);
    executor.run(workspace, workspace_size);
    if (ends_here) Executor::recycle(std::move(ends_here));
  });
}

}  // namespace ndops::acl
