#pragma once

#include <cstddef>

// A NumPy allocator over the result cache. Its callers hold the GIL.
namespace ndops::python::numpy_memory {

void* malloc(void* context, size_t size) noexcept;
void* calloc(void* context, size_t count, size_t size) noexcept;
void* realloc(void* context, void* old, size_t size) noexcept;
/// NumPy does not always know the size, so it is ignored.
void free(void* context, void* data, size_t size) noexcept;

}  // namespace ndops::python::numpy_memory
