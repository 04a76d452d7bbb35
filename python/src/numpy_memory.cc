#include "numpy_memory.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <exception>
#include <unordered_map>
#include <utility>

#include "ndops/runtime.h"

namespace ndops::python::numpy_memory {
namespace {

/// A block keeps its size in a header of this many bytes.
constexpr size_t kHeader = 64;
/// From here up a header could cost another huge page, so a table has the size instead.
constexpr size_t kLarge = 1 << 20;
/// A freed block of up to this size waits in `spares` for the next result of its size.
constexpr size_t kSmall = 4096;

void* spares[kSmall / kHeader + 1];

std::unordered_map<void*, size_t>& large_sizes() {
  static auto& sizes = *new std::unordered_map<void*, size_t>;  // Arrays outlive static objects.
  return sizes;
}

size_t* header_of(void* data) {
  return reinterpret_cast<size_t*>(static_cast<char*>(data) - kHeader);
}

size_t size_of(void* data) {
  if (reinterpret_cast<uintptr_t>(data) % 4096 == 0) {  // As every large block is.
    if (const auto found = large_sizes().find(data); found != large_sizes().end()) {
      return found->second;
    }
  }
  return *header_of(data);
}

}  // namespace

void* malloc(void*, size_t size) noexcept try {
  if (size >= kLarge) return large_sizes().emplace(allocate(size), size).first->first;
  const size_t slot = (size + kHeader - 1) / kHeader;
  void* data = size <= kSmall ? std::exchange(spares[slot], nullptr) : nullptr;
  if (data == nullptr) data = static_cast<char*>(allocate((slot + 1) * kHeader)) + kHeader;
  *header_of(data) = size;
  return data;
} catch (const std::exception&) {
  return nullptr;
}

void free(void*, void* data, size_t) noexcept {
  if (data == nullptr) return;
  const size_t size = size_of(data), slot = (size + kHeader - 1) / kHeader;
  if (size >= kLarge) {
    large_sizes().erase(data);
    return deallocate(data, size);
  }
  if (size <= kSmall) std::swap(data, spares[slot]);
  if (data != nullptr) deallocate(header_of(data), (slot + 1) * kHeader);
}

void* calloc(void*, size_t count, size_t size) noexcept {
  void* data = malloc(nullptr, count * size);
  return data ? std::memset(data, 0, count * size) : nullptr;
}

void* realloc(void*, void* old, size_t size) noexcept {
  void* data = malloc(nullptr, size);
  if (data && old) {
    std::memcpy(data, old, std::min(size, size_of(old)));
    free(nullptr, old, 0);
  }
  return data;
}

}  // namespace ndops::python::numpy_memory
