// CPU memory for results. A fresh large block costs several times more in page faults than the
// operator that fills it, so large blocks use huge pages and are kept for reuse.

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <mutex>

#include "core/fail.h"
#include "ndops/runtime.h"

namespace ndops {
namespace {

constexpr size_t kLine = 64;
constexpr size_t kHugePage = size_t{2} << 20;
/// From here up, malloc would map and unmap pages itself.
constexpr size_t kLarge = size_t{64} << 10;

struct Block {
  void* data;
  size_t bytes;
};

/// Freed blocks, oldest first.
struct Cache {
  static constexpr int kSlots = 32;
  std::mutex mutex;
  Block blocks[kSlots] = {};
  int count = 0;
  size_t bytes = 0;

  Block take(int slot) {
    const Block block = blocks[slot];
    std::copy(blocks + slot + 1, blocks + count--, blocks + slot);
    bytes -= block.bytes;
    return block;
  }
  void shrink_to(size_t most_bytes, int most_blocks) {
    while (bytes > most_bytes || count > most_blocks) {
      const Block oldest = take(0);
      munmap(oldest.data, oldest.bytes);
    }
  }
};

constinit Cache cache;

// A child of fork must not inherit the lock from a thread that it lacks.
void unlock_cache() { cache.mutex.unlock(); }
[[maybe_unused]] const int kForkHandlers =
    pthread_atfork([] { cache.mutex.lock(); }, unlock_cache, unlock_cache);

/// Rounds up, so that results of nearly one size share blocks. A block's last huge page is resident
/// in full, so this is by a sixteenth at most, and the rest of the block has small pages.
size_t block_size(size_t bytes) {
  size_t step = bytes > kCacheCap ? kHugePage : std::bit_floor(bytes) / 16;
  step = std::max(step, kLarge);  // The largest page size in use.
  return (bytes + step - 1) / step * step;
}

void* map_block(size_t bytes) {
  const size_t slack = bytes >= kHugePage ? kHugePage : 0;
  void* mapped =
      mmap(nullptr, bytes + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  if (slack == 0) return mapped;
  const size_t head = -reinterpret_cast<uintptr_t>(mapped) % kHugePage;
  char* data = static_cast<char*>(mapped) + head;
  if (head > 0) munmap(mapped, head);
  munmap(data + bytes, slack - head);
  madvise(data, bytes, MADV_HUGEPAGE);
  return data;
}

void* allocate_large(size_t bytes) {
  {
    const std::lock_guard lock(cache.mutex);
    for (int slot = cache.count; slot-- > 0;) {
      if (cache.blocks[slot].bytes == bytes) return cache.take(slot).data;
    }
  }
  if (void* data = map_block(bytes)) return data;
  empty_cache();
  return map_block(bytes);
}

/// Aligns inside a malloc block, which is several times quicker than aligned_alloc. The byte
/// before the result holds the distance back to the block.
void* allocate_small(size_t bytes) {
  auto* block = static_cast<uint8_t*>(std::malloc(bytes + kLine));
  if (block == nullptr) return nullptr;
  const size_t gap = kLine - reinterpret_cast<uintptr_t>(block) % kLine;
  block[gap - 1] = gap;
  return block + gap;
}

}  // namespace

void* allocate(size_t bytes) {
  void* data = bytes < kLarge          ? allocate_small(bytes)
               : bytes <= SIZE_MAX / 2 ? allocate_large(block_size(bytes))
                                       : nullptr;
  if (data == nullptr) fail(Error::Kind::memory, "out of memory: cannot allocate {} bytes", bytes);
  return data;
}

void deallocate(void* data, size_t bytes) noexcept {
  if (data == nullptr) return;
  if (bytes < kLarge) {
    auto* start = static_cast<uint8_t*>(data);
    return std::free(start - start[-1]);
  }
  bytes = block_size(bytes);
  if (bytes > kCacheCap) {
    munmap(data, bytes);
    return;
  }
  const std::lock_guard lock(cache.mutex);
  cache.shrink_to(kCacheCap - bytes, Cache::kSlots - 1);
  cache.blocks[cache.count++] = {data, bytes};
  cache.bytes += bytes;
}

size_t cached_bytes() {
  const std::lock_guard lock(cache.mutex);
  return cache.bytes;
}

void empty_cache() {
  const std::lock_guard lock(cache.mutex);
  cache.shrink_to(0, 0);
}

}  // namespace ndops
