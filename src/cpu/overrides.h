#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

namespace ndops::cpu {

enum class Route : uint8_t;

/// How tests make small cases take the paths of large ones. No call may run while these change.
struct Overrides {
  std::optional<int64_t> cache_bytes;
  /// Only the general routes run, with no windows or transposing kernels.
  bool no_fast_paths = false;
  /// Every job goes to all the threads, and the caller waits for each to run its own part.
  bool force_threads = false;
  /// The jobs that `force_threads` has had workers take part in.
  std::atomic<int64_t> shared_jobs = 0;
  void (*on_route)(Route) = nullptr;
};
[[gnu::visibility("hidden")]] inline constinit Overrides overrides;

}  // namespace ndops::cpu
