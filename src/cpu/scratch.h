#pragma once

#include <pthread.h>

#include <cstddef>
#include <cstdint>
#include <new>

namespace ndops::cpu {

/// Buffers from this thread's arena, which is allocated on first use. Scopes nest.
class Scratch {
 public:
  /// What the tiles of one plan may take together. The rest of the arena is for partial results,
  /// keys and unpacking.
  static constexpr int64_t kTileBytes = 1536 << 10;

  Scratch() : arena_(own_arena()), mark_(arena_.used) {}
  ~Scratch() { arena_.used = mark_; }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  /// Aligned to a cache line, with room for kernels to write a little past the end.
  std::byte* take(int64_t bytes) {
    std::byte* buffer = arena_.bytes + arena_.used;
    arena_.used += padded(bytes);
    // A masked store that only borders on a page never touched takes hundreds of nanoseconds.
    arena_.bytes[arena_.used - 1] = {};
    return buffer;
  }
  static constexpr int64_t padded(int64_t bytes) { return (bytes + 255) & -64; }

 private:
  struct Arena {
    int64_t used = 0;
    alignas(64) std::byte bytes[3 * kTileBytes];
  };

  static Arena& own_arena() {
    // A thread_local object would be gone before the main thread's static destructors run.
    static const pthread_key_t key = [] {
      pthread_key_t made;
      if (pthread_key_create(&made, [](void* arena) { delete static_cast<Arena*>(arena); }) != 0) {
        throw std::bad_alloc();
      }
      return made;
    }();
    auto* arena = static_cast<Arena*>(pthread_getspecific(key));
    if (arena == nullptr) pthread_setspecific(key, arena = new Arena);
    return *arena;
  }

  Arena& arena_;
  int64_t mark_;
};

}  // namespace ndops::cpu
