#include "cpu/traffic.h"

#include <fmt/core.h>

#include <atomic>
#include <fstream>

#include "cpu/overrides.h"

namespace ndops::cpu {
namespace {

/// The largest cache of one core. `sysconf` would add up those of all an AMD chip's dies.
int64_t read_cache_bytes() {
  int64_t largest = 0, kib = 0;
  for (int index = 0;
       std::ifstream(fmt::format("/sys/devices/system/cpu/cpu0/cache/index{}/size", index)) >> kib;
       ++index) {
    largest = std::max(largest, kib << 10);
  }
  return largest == 0 ? kUsualCacheBytes : std::clamp(largest, kLeastCacheBytes, kMostCacheBytes);
}

/// The last-level cache, or any size that `traffic` fits as well.
int64_t cache_bytes(int64_t traffic) {
  if (overrides.cache_bytes) return *overrides.cache_bytes;
  if (traffic <= kLeastCacheBytes) return kLeastCacheBytes;
  static constinit std::atomic<int64_t> known = 0;  // A guarded static could be held across a fork.
  if (known == 0) known = read_cache_bytes();
  return known;
}

}  // namespace

Traffic::Traffic(const Plan& plan) {
  int64_t read = 0, largest = 1;
  for (const Operand& x : plan.inputs()) {
    const int64_t bytes = plan.size(x) * bits(x.dtype) / 8;
    read += bytes;
    largest = std::max(largest, bytes);
  }
  const int64_t written = plan.size(plan.out) * bits(plan.out.dtype) / 8;
  total = read + written;
  effort = std::max(total, plan.size() * plan.widest_lane() * plan.program.num_steps);
  const int64_t cache = cache_bytes(total);
  level = total > cache ? Level::memory : total > kCoreCacheBytes ? Level::shared : Level::core;
  // Writing in place finds each line in the cache already.
  stream =
      total > cache * kStreamTraffic && written > cache * kStreamWrites && !writes_in_place(plan);
  ahead = level == Level::memory            ? kAheadInMemory
          : written * kReadsPerWrite > read ? kAheadOfMaps
                                            : kAheadOfReads;
  ahead_each = level == Level::memory && read > largest * kSeveralStreams ? ahead / 2 : ahead;
}

}  // namespace ndops::cpu
