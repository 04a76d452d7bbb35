#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <shared_mutex>

#include "ndops/tensor.h"

namespace ndops::acl {

/// Every block from `aclrtMalloc` and `aclrtMallocHost`, so that each access can be checked.
class Heap {
 public:
  enum class Side : uint8_t { host, device };

  void* allocate(size_t size, Side side);
  void free(void* pointer, Side side);

  /// Where `size` bytes at `pointer` are. Memory that is not from this heap is the host's.
  Device locate(const void* pointer, size_t size, const char* name) const;

  /// Holds the heap still for a run of checks.
  class Inspector {
   public:
    explicit Inspector(const Heap& heap) : heap_(heap), lock_(heap.mutex_) {}
    /// Refuses unless the bytes `reach` from `data` lie in one live allocation on `device`.
    void require(const void* data, View::Reach reach, Device device, const char* name) const;

   private:
    const Heap& heap_;
    std::shared_lock<std::shared_mutex> lock_;
  };

 private:
  /// Bytes after each block, so that a pointer just past its end is still known to be its own.
  static constexpr size_t kMargin = 64;
  /// The latest freed blocks keep their addresses, so that stale pointers are recognised.
  static constexpr size_t kRetainedBytes = size_t{64} << 20, kRetainedBlocks = 1024;

  struct Block {
    uintptr_t start;
    size_t size;
    Device device;
    Side side;
    bool freed;
    std::shared_ptr<void> owner;

    void require(const void* data, View::Reach reach, const char* name) const;
  };

  /// The lowest block that `size` bytes at `pointer` touch, margin included.
  const Block* touched(const void* pointer, size_t size) const;

  mutable std::shared_mutex mutex_;
  std::map<uintptr_t, Block> blocks_;  // By where their margins end.
  std::deque<uintptr_t> retained_;
  size_t retained_bytes_ = 0;
};

}  // namespace ndops::acl
