#include "cpu/scratch.h"

#include <pthread.h>

#include <new>
#include <stdexcept>

namespace ndops::cpu {

struct Scratch::Arena {
  int64_t used = 0;
  alignas(64) std::byte bytes[3 * kTileSpace];

  Arena() { ASAN_POISON_MEMORY_REGION(bytes, sizeof bytes); }

  static Arena* own() {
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
    return arena;
  }
};

std::byte* Scratch::take_from_arena(int64_t bytes) {
  if (arena_ == nullptr) {
    arena_ = Arena::own();
    mark_ = arena_->used;
  }
  if (bytes > std::ssize(arena_->bytes) - arena_->used) {
    throw std::logic_error("ndops: a plan's tiles outgrew the scratch arena");
  }
  std::byte* const buffer = arena_->bytes + arena_->used;
  arena_->used += bytes;
  // A masked store that only borders on a page never touched takes hundreds of nanoseconds.
  ASAN_UNPOISON_MEMORY_REGION(buffer + bytes - 8, 8);
  buffer[bytes - 1] = {};
  ASAN_POISON_MEMORY_REGION(buffer + bytes - 8, 8);
  return buffer;
}

void Scratch::release_arena() {
  ASAN_POISON_MEMORY_REGION(arena_->bytes + mark_, arena_->used - mark_);
  arena_->used = mark_;
}

}  // namespace ndops::cpu
