#include "executor.h"

#include "heap.h"
#include "ndops/error.h"
#include "ndops/ops.h"
#include "objects.h"
#include "runtime.h"

namespace ndops::acl {
namespace {

constexpr size_t kMaxAclRank = 8;
constexpr uint64_t kWorkspaceAlignment = 64;

std::atomic<Executor*> spare = nullptr;

bool within(View::Reach reach, Ints storage, DType dtype) {
  uint64_t size = bits(dtype);  // Unsigned, as storageDims can be anything.
  for (int64_t extent : storage) size *= extent;
  return reach.begin >= 0 && static_cast<uint64_t>(reach.end) <= size / 8;
}

/// A chain needs the fewest temporaries, but a fused function's depth is limited.
Expr maximum_of(int first, int count) {
  if (count == 1) return Expr::input(first);
  const int rest = count > 512 ? count / 2 : 1;
  return maximum(maximum_of(first, count - rest), maximum_of(first + count - rest, rest));
}

/// The function for a short list is made once. That for a long one lives in `own`.
const Operator& fused_maximum(int count, std::optional<Fused>& own) {
  static struct {
    std::once_flag once;
    const Fused* fused = nullptr;
  } shared[64];
  if (count >= std::ssize(shared)) return own.emplace(maximum_of(0, count), count).op();
  auto& entry = shared[count];
  std::call_once(entry.once, [&] { entry.fused = new Fused(maximum_of(0, count), count); });
  return entry.fused->op();
}

}  // namespace

Operand::Operand(const aclTensor* handle, const char* name, DTypeSet accepted)
    : handle(handle), name(name) {
  const Descriptor& tensor = get<Descriptor>(handle, name);
  const std::optional<DType> dtype = to_dtype(tensor.type);
  if (!dtype || !accepted.has(*dtype)) {
    refuse(kInvalid, "{} is {}; expected one of {}", name,
           dtype ? std::string(ndops::name(*dtype))
                 : fmt::format("of aclDataType {}", static_cast<int>(tensor.type)),
           accepted.names());
  }
  if (tensor.shape().size() > kMaxAclRank) {
    refuse(kInvalid, "{} has rank {}; the limit is {}", name, tensor.shape().size(), kMaxAclRank);
  }
  format = tensor.format;
  view.data = this;  // Planning wants some address; a program may give the real one later.
  view.dtype = *dtype;
  view.device = current_device();
  view.offset = tensor.offset;
  view.shape.assign(tensor.shape());
  view.strides.assign(tensor.strides());
  try {
    reach = view.reach();
  } catch (const Error& error) {
    refuse(kInvalid, "{}: {}", name, error.what());
  }
  empty = reach.begin == reach.end;
  leaves_storage = !within(reach, tensor.storage(), *dtype) && !view.is_row_major();
}

std::unique_ptr<Executor> Executor::acquire() {
  Executor* executor = spare.exchange(nullptr);
  return std::unique_ptr<Executor>(executor ? executor : new Executor);
}

void Executor::recycle(std::unique_ptr<Executor> executor) {
  executor->operands.clear();
  executor->args = {};
  executor->work = Work::kernel;
  executor->tensors_.clear();
  executor->call_.reset();
  executor->fused_.reset();
  executor->workspace_size_ = 0;
  delete spare.exchange(executor.release());
}

void Executor::stage(Operand& operand, DType dtype) {
  // The copy keeps the operand's memory order, so that the cast streams through both.
  const View* tensors[] = {&operand.view};
  const Args same{.tensors = tensors, .dtype = operand.view.dtype};
  const View& staged =
      operand.staged.emplace(operand.view.data, dtype, operand.view.shape,
                             Call(operators().cast, same).natural_strides(), operand.view.device);
  operand.staged_at = workspace_size_;
  workspace_size_ +=
      (staged.nbytes() + kWorkspaceAlignment - 1) / kWorkspaceAlignment * kWorkspaceAlignment;
}

void Executor::plan(const Operator& op, DType dtype) {
  for (Operand& input : inputs()) {
    if (input.view.dtype != dtype) stage(input, dtype);
    tensors_.push_back(&input.for_kernel());
  }
  args.tensors = tensors_;
  args.index_dtype = DType::int64;
  op_ = tensors_.size() > 2 ? &fused_maximum(static_cast<int>(tensors_.size()), fused_) : &op;
  const Call& call = call_.emplace(*op_, args);
  if (call.shape() != out().view.shape) {
    refuse(kInvalid, "out has shape {}; expected {}", to_string(out().view.shape),
           to_string(call.shape()));
  }
  if (call.dtype() != out().view.dtype) stage(out(), call.dtype());
}

void Executor::finish(const std::optional<Manifests>& manifests) {
  if (work == Work::nothing || out().empty) {
    call_.reset();
    workspace_size_ = 0;
    return;
  }
  for (const Operand& input : inputs()) {
    if (!input.leaves_storage) continue;
    const auto& tensor = get<Descriptor>(input.handle, input.name);
    refuse(ACLNN_ERR_INNER_NULLPTR,
           "{}, of shape {} with strides {} and offset {}, reaches outside its storageDims {}",
           input.name, to_string(tensor.shape()), to_string(tensor.strides()), tensor.offset,
           to_string(tensor.storage()));
  }
  if (manifests && work == Work::kernel) {
    const ManifestScope scope(manifests);
    [[maybe_unused]] const Call admitted(*op_, args);
  }
}

void Executor::bind_addresses(void* workspace, uint64_t workspace_size) {
  if (workspace_size < workspace_size_) {
    refuse(kInvalid, "workspaceSize is {}; phase 1 asked for {}", workspace_size, workspace_size_);
  }
  const Device device = out().view.device;
  const Heap::Inspector heap(immortal<Heap>());
  if (workspace_size_ > 0)
    heap.require(workspace, {0, static_cast<int64_t>(workspace_size_)}, device, "workspace");
  for (Operand& operand : operands) {
    operand.view.data = get<Descriptor>(operand.handle, operand.name).data;
    if (!operand.empty) heap.require(operand.view.data, operand.reach, device, operand.name);
    if (operand.staged)
      operand.staged->data = static_cast<std::byte*>(workspace) + operand.staged_at;
  }
}

void Executor::run(void* workspace, uint64_t workspace_size) {
  if (!call_) return;
  bind_addresses(workspace, workspace_size);
  for (const Operand& input : inputs()) {
    if (input.staged) cast(input.view, *input.staged);
  }
  const Operand& result = out();
  call_->run(result.for_kernel());
  if (result.staged) cast(*result.staged, result.view);
}

}  // namespace ndops::acl
