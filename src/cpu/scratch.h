#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size)
#define ASAN_UNPOISON_MEMORY_REGION(start, size)
#endif

namespace ndops::cpu {

/// Buffers from some stack space, and then from this thread's arena, which is allocated on first
/// use. Scopes nest. Under AddressSanitizer, only the bytes that were asked for may be touched.
class Scratch {
 public:
  /// What the tiles of one plan may take together. The rest of the arena is for partial results,
  /// keys and unpacking.
  static constexpr int64_t kTileSpace = 1536 << 10;

  explicit Scratch(std::span<std::byte> stack = {}) : stack_(stack), free_(stack) {
    ASAN_POISON_MEMORY_REGION(stack.data(), stack.size());
  }
  ~Scratch() {
    ASAN_UNPOISON_MEMORY_REGION(stack_.data(), stack_.size());
    if (arena_ != nullptr) release_arena();
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  /// Aligned to a cache line.
  std::byte* take(int64_t bytes) {
    std::byte* buffer = free_.data();
    if (padded(bytes) <= std::ssize(free_)) {
      free_ = free_.subspan(padded(bytes));
    } else {
      buffer = take_from_arena(padded(bytes));
    }
    ASAN_UNPOISON_MEMORY_REGION(buffer, bytes);
    return buffer;
  }
  /// The gap keeps buffers of 4 KiB from sharing their low address bits, which stalls loads.
  static constexpr int64_t padded(int64_t bytes) { return (bytes + 255) & -64; }

 private:
  struct Arena;
  std::byte* take_from_arena(int64_t bytes);
  void release_arena();

  std::span<std::byte> stack_, free_;
  Arena* arena_ = nullptr;
  int64_t mark_ = 0;
};

template <size_t kBytes>
struct StackSpace {
  alignas(64) std::byte bytes[kBytes];
};
template <size_t kBytes>
struct ScratchOnStack : private StackSpace<kBytes>, Scratch {
  ScratchOnStack() : Scratch(this->bytes) {}
};

/// Enough stack for a small call to need no arena, and little enough for a thread of 64 KiB. Folds
/// have fewer inputs than maps, and deeper calls beneath them.
using StackScratch = ScratchOnStack<11 << 10>;
using FoldScratch = ScratchOnStack<8 << 10>;

}  // namespace ndops::cpu
