#include "heap.h"

#include <mutex>

#include "runtime.h"
#include "status.h"

namespace ndops::acl {
namespace {

constexpr size_t kMaxBytes = size_t{1} << 48;

const char* allocator(Heap::Side side) {
  return side == Heap::Side::host ? "aclrtMallocHost" : "aclrtMalloc";
}

}  // namespace

void* Heap::allocate(size_t size, Side side) {
  if (size == 0) refuse(ACL_ERROR_INVALID_PARAM, "size is 0");
  if (size > kMaxBytes) refuse(ACL_ERROR_RT_MEMORY_ALLOCATION, "cannot allocate {} bytes", size);
  const Device device = side == Side::host ? Device::cpu() : current_device();
  const Tensor memory(DType::uint8, {static_cast<int64_t>(size + kMargin)}, device);
  const auto start = reinterpret_cast<uintptr_t>(memory.data);
  const std::lock_guard lock(mutex_);
  blocks_.emplace(start + size + kMargin, Block{start, size, device, side, false, memory.owner()});
  return memory.data;
}

void Heap::free(void* pointer, Side side) {
  const std::lock_guard lock(mutex_);
  const Block* block = touched(pointer, 1);
  if (!block) {
    refuse(kInvalid, "{} was already freed, or is not from {}", pointer, allocator(side));
  }
  if (const size_t inside = reinterpret_cast<uintptr_t>(pointer) - block->start) {
    refuse(kInvalid, "{} is {} bytes past the start of an allocation", pointer, inside);
  }
  if (block->freed) refuse(kInvalid, "{} was already freed", pointer);
  if (block->side != side) {
    refuse(kInvalid, "{} is from {}, not {}", pointer, allocator(block->side), allocator(side));
  }
  const uintptr_t key = block->start + block->size + kMargin;
  if (block->size > kRetainedBytes) {
    blocks_.erase(key);
    return;
  }
  retained_.push_back(key);
  retained_bytes_ += block->size;
  blocks_.at(key).freed = true;
  for (; retained_bytes_ > kRetainedBytes || retained_.size() > kRetainedBlocks;
       retained_.pop_front()) {
    retained_bytes_ -= blocks_.extract(retained_.front()).mapped().size;
  }
}

const Heap::Block* Heap::touched(const void* pointer, size_t size) const {
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  const auto next = blocks_.upper_bound(address);
  if (next == blocks_.end()) return nullptr;
  const Block& block = next->second;
  return block.start <= address || block.start - address < size ? &block : nullptr;
}

void Heap::Block::require(const void* data, View::Reach reach, const char* name) const {
  if (freed) refuse(kInvalid, "{} is in an allocation of {} bytes that was freed", name, size);
  const auto at = static_cast<int64_t>(reinterpret_cast<uintptr_t>(data) - start);
  if (reach.begin < -at || reach.end > static_cast<int64_t>(size) - at) {
    refuse(kInvalid, "{} reaches bytes [{}, {}) of an allocation of {} bytes", name,
           at + reach.begin, at + reach.end, size);
  }
}

Device Heap::locate(const void* pointer, size_t size, const char* name) const {
  if (size > kMaxBytes) refuse(kInvalid, "count is {}, more than any allocation holds", size);
  const std::shared_lock lock(mutex_);
  const Block* block = touched(pointer, size);
  if (!block) return Device::cpu();
  block->require(pointer, {0, static_cast<int64_t>(size)}, name);
  return block->device;
}

void Heap::Inspector::require(const void* data, View::Reach reach, Device device,
                              const char* name) const {
  const Block* block = heap_.touched(data, 1);
  if (!block || block->side != Side::device) {
    refuse(kInvalid, "{} is at {}, which is not in a live allocation from aclrtMalloc", name, data);
  }
  block->require(data, reach, name);
  if (block->device != device) {
    refuse(kInvalid, "{} is on {}, but the call was planned for {}", name, to_string(block->device),
           to_string(device));
  }
}

}  // namespace ndops::acl
