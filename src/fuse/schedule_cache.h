#pragma once

#include <atomic>
#include <cstring>
#include <memory>
#include <utility>

#include "fuse/schedule.h"

namespace ndops {

/// A graph's schedules, by the types that they are for. It takes no lock, so that it is safe across
/// `fork`, and so it never drops an entry.
class ScheduleCache {
 public:
  struct Entry {
    std::vector<VertexType> types;
    std::vector<Pass> passes;
    const Entry* older = nullptr;
    int count = 1;  ///< Of this entry and the older ones.
  };

  ScheduleCache() = default;
  ScheduleCache(const ScheduleCache&) = delete;
  ~ScheduleCache() {
    for (const Entry* entry = newest_; entry != nullptr;) delete std::exchange(entry, entry->older);
  }

  /// Null if there is none yet.
  const std::vector<Pass>* find(std::span<const VertexType> types) const {
    static_assert(std::has_unique_object_representations_v<VertexType>);
    for (const Entry* entry = newest_; entry != nullptr; entry = entry->older) {
      if (std::memcmp(entry->types.data(), types.data(), types.size_bytes()) == 0)
        return &entry->passes;
    }
    return nullptr;
  }

  /// Once the cache is full, a new schedule lives in `uncached`.
  const std::vector<Pass>& find_or_make(const Graph& graph, std::span<const VertexType> types,
                                        std::unique_ptr<Entry>& uncached) {
    if (const std::vector<Pass>* known = find(types)) return *known;
    const Entry* newest = newest_;
    uncached = std::make_unique<Entry>(Entry{{types.begin(), types.end()}, schedule(graph, types)});
    do {
      uncached->older = newest;
      uncached->count = newest == nullptr ? 1 : newest->count + 1;
      if (uncached->count > kMaxEntries) return uncached->passes;
    } while (!newest_.compare_exchange_weak(newest, uncached.get()));
    return uncached.release()->passes;
  }

 private:
  static constexpr int kMaxEntries = 64;

  std::atomic<const Entry*> newest_ = nullptr;
};

}  // namespace ndops
