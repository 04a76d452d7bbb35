#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "ndops/export.h"

// Threads, instruction sets and the memory behind CPU results.
namespace ndops {

NDOPS_API std::string_view version();

/// The default is `NDOPS_NUM_THREADS`, or else what the affinity mask, the cgroup quota and
/// `OMP_NUM_THREADS` allow.
NDOPS_API void set_num_threads(int count);
NDOPS_API int get_num_threads();

/// The instruction sets that this build can use on this CPU, best first.
NDOPS_API std::vector<std::string_view> simd_targets();
NDOPS_API std::string_view simd_target();
/// For tests and benchmarks. No call may be running.
NDOPS_API void set_simd_target(std::string_view name);

/// CPU memory aligned to 64 bytes. Large blocks use huge pages and come from the result cache.
NDOPS_API void* allocate(size_t bytes);
NDOPS_API void deallocate(void* data, size_t bytes) noexcept;

/// The result cache keeps at most this many bytes of freed blocks, which saves page faults.
inline constexpr size_t kCacheCap = size_t{256} << 20;
NDOPS_API size_t cached_bytes();
NDOPS_API void empty_cache();

}  // namespace ndops
