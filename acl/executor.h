#pragma once

#include <optional>
#include <vector>

#include "handles.h"
#include "ndops/fuse.h"
#include "ndops/manifest.h"
#include "types.h"

namespace ndops::acl {

/// A tensor argument as phase 1 saw it. Only its address is read again, at each run.
struct Operand {
  Operand(const aclTensor* handle, const char* name, DTypeSet accepted);

  const aclTensor* handle;
  const char* name;
  aclFormat format;
  View view;
  View::Reach reach;  ///< Of the descriptor's whole view, even where a call slices `view`.
  bool empty;
  bool leaves_storage;

  /// Where the kernel's dtype differs: the elements in that dtype, at `staged_at` in the workspace.
  std::optional<View> staged;
  uint64_t staged_at = 0;

  const View& for_kernel() const { return staged ? *staged : view; }
};

/// One `Call`, with the casts before and after it.
class Executor {
 public:
  using Handle = aclOpExecutor*;
  static constexpr Kind kKind = Kind::executor;

  /// What a card does for the call. Only a kernel needs an entry in the manifests.
  enum class Work : uint8_t { kernel, copy, nothing };

  /// A blank executor: the one last recycled if it is there, which spares a call three allocations.
  static std::unique_ptr<Executor> acquire();
  static void recycle(std::unique_ptr<Executor> executor);

  Operand& self() { return operands.front(); }
  Operand& out() { return operands.back(); }
  std::span<Operand> inputs() { return {operands.data(), operands.size() - 1}; }

  void set_list(int index, Ints values) { args.lists[index] = lists_[index] = values; }

  /// Plans `op` on `args` and the inputs, in `dtype`, and checks out's shape. Maximum takes any
  /// number of inputs above one.
  void plan(const Operator& op, DType dtype);
  /// The checks that come after those of the operator.
  void finish(const std::optional<Manifests>& manifests);

  uint64_t workspace_size() const { return workspace_size_; }
  void run(void* workspace, uint64_t workspace_size);

  std::vector<Operand> operands;  ///< The inputs, then out.
  Args args;
  Work work = Work::kernel;
  bool repeatable = false;

 private:
  void stage(Operand& operand, DType dtype);
  void bind_addresses(void* workspace, uint64_t workspace_size);

  const Operator* op_ = nullptr;
  std::vector<const View*> tensors_;
  Dims lists_[2];
  std::optional<Fused> fused_;
  std::optional<Call> call_;
  uint64_t workspace_size_ = 0;
};

struct Operators {
  const Operator &neg = *find_operator("Neg"), &abs = *find_operator("Abs"),
                 &maximum = *find_operator("Maximum"), &reduce_max = *find_operator("ReduceMax"),
                 &slice = *find_operator("Slice"), &cast = *find_operator("Cast");
};
inline const Operators& operators() { return immortal<Operators>(); }

}  // namespace ndops::acl
