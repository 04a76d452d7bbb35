#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

#include "status.h"

// The pointers that programs hold are not addresses: each is a slot's number and how often that
// slot has been used. So a destroyed object is recognised even after its memory has been reused.
//
// A class T that has handles names `T::Handle`, their pointer type, and `T::kKind`.
namespace ndops::acl {

enum class Kind : uint8_t {
  tensor = 1,
  scalar,
  int_array,
  float_array,
  bool_array,
  tensor_list,
  scalar_list,
  executor,
  context,
  stream,
  event
};

class HandleTable {
 public:
  uint64_t add(Kind kind, void* object);
  /// Both return null unless `handle` is live and of this kind.
  void* remove(Kind kind, uint64_t handle);
  void* find(Kind kind, uint64_t handle) const {
    const Slot* slot = live_slot(kind, handle);
    return slot ? slot->object() : nullptr;
  }

 private:
  // A handle, from the high bits down: 32 of generation, 4 of kind, 28 of slot number.
  static constexpr int kIndexBits = 28, kChunkBits = 14;
  static constexpr uint32_t kSlots = 1U << kIndexBits, kChunkSize = 1U << kChunkBits;

  struct Slot {
    std::atomic<uint64_t> handle;  ///< 0 while the slot is free.
    /// The object's address inverted, so that leak checkers see what a program leaks. While the
    /// slot is free, the next entry of the free list.
    std::atomic<uint64_t> content;

    void* object() const {
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      return reinterpret_cast<void*>(~content.load(std::memory_order_relaxed));
    }
  };

  /// The generation and number of a free slot.
  uint64_t claim();
  Slot* chunk_of(uint64_t handle) const { return chunks_[handle % kSlots / kChunkSize]; }
  Slot& slot_of(uint64_t handle) const { return chunk_of(handle)[handle % kChunkSize]; }
  Slot* live_slot(Kind kind, uint64_t handle) const {
    if (static_cast<uint32_t>(handle) >> kIndexBits != static_cast<uint32_t>(kind)) return nullptr;
    return chunk_of(handle) && slot_of(handle).handle == handle ? &slot_of(handle) : nullptr;
  }

  std::array<std::atomic<Slot*>, kSlots / kChunkSize> chunks_{};
  /// A stack of ended handles; 0 ends it. No handle recurs, which makes it safe without a lock.
  std::atomic<uint64_t> free_list_ = 0;
  std::mutex growth_;
  uint32_t slots_used_ = 0;
};

extern constinit HandleTable handles;

[[noreturn, gnu::cold]] void refuse_handle(Kind kind, const void* handle, const char* name,
                                           int status);

template <class T>
typename T::Handle publish(std::unique_ptr<T> object) {
  const uint64_t handle = handles.add(T::kKind, object.get());
  static_cast<void>(object.release());                  // The table has it now.
  return reinterpret_cast<typename T::Handle>(handle);  // NOLINT(performance-no-int-to-ptr)
}

template <class T>
T* find(const void* handle) {
  return static_cast<T*>(handles.find(T::kKind, reinterpret_cast<uint64_t>(handle)));
}

/// The object behind the argument `name`. A handle that is neither null nor live gives `status`.
template <class T>
T& get(const void* handle, const char* name, int status = kInvalid) {
  T* object = find<T>(handle);
  if (!object) refuse_handle(T::kKind, handle, name, status);
  return *object;
}

/// As `get`, but the handle ends here.
template <class T>
std::unique_ptr<T> take(const void* handle, const char* name, int status = kInvalid) {
  void* object = handles.remove(T::kKind, reinterpret_cast<uint64_t>(handle));
  if (!object) refuse_handle(T::kKind, handle, name, status);
  return std::unique_ptr<T>(static_cast<T*>(object));
}

}  // namespace ndops::acl
