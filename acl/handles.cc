#include "handles.h"

#include <new>

namespace ndops::acl {

constinit HandleTable handles;

uint64_t HandleTable::claim() {
  for (uint64_t ended = free_list_; ended != 0;) {
    if (free_list_.compare_exchange_weak(ended, slot_of(ended).content)) return ended;
  }
  const std::lock_guard lock(growth_);
  if (slots_used_ == kSlots) throw std::bad_alloc();
  if (slots_used_ % kChunkSize == 0) chunks_[slots_used_ / kChunkSize] = new Slot[kChunkSize]();
  return slots_used_++;
}

uint64_t HandleTable::add(Kind kind, void* object) {
  const uint64_t before = claim(), index = before % kSlots, generation = (before >> 32) + 1;
  const uint64_t handle = generation << 32 | static_cast<uint64_t>(kind) << kIndexBits | index;
  Slot& slot = slot_of(handle);
  slot.content.store(~reinterpret_cast<uint64_t>(object), std::memory_order_relaxed);
  slot.handle.store(handle, std::memory_order_release);
  return handle;
}

void* HandleTable::remove(Kind kind, uint64_t handle) {
  Slot* slot = live_slot(kind, handle);
  if (uint64_t live = handle; !slot || !slot->handle.compare_exchange_strong(live, 0))
    return nullptr;
  void* object = slot->object();
  uint64_t next = free_list_;
  do {
    slot->content.store(next, std::memory_order_relaxed);
  } while (!free_list_.compare_exchange_weak(next, handle));
  return object;
}

void refuse_handle(Kind kind, const void* handle, const char* name, int status) {
  non_null(handle, name);
  constexpr const char* kTypes[] = {"aclTensor",     "aclScalar",     "aclIntArray",
                                    "aclFloatArray", "aclBoolArray",  "aclTensorList",
                                    "aclScalarList", "aclOpExecutor", "aclrtContext",
                                    "aclrtStream",   "aclrtEvent"};
  refuse(status, "{} is not a live {}: it was {}, or never created", name,
         kTypes[static_cast<int>(kind) - 1],
         kind == Kind::executor ? "freed by its run (see aclSetAclOpExecutorRepeatable), destroyed"
                                : "already destroyed");
}

}  // namespace ndops::acl
