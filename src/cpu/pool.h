#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

// The thread pool, and how work is shared out.
namespace ndops::cpu {

/// Below this much memory traffic a thread costs more than it gains (Zen 5: 0.4 us a hand-over).
inline constexpr int64_t kBytesPerThread = 64 << 10;

/// How many threads suit a job that moves `bytes`.
int threads_for(int64_t bytes);

/// Calls `body(context, part)` once for each part below `parts`, and returns when all are done.
///
/// The caller runs part 0, and any part whose thread has not started by then, so a busy pool or a
/// sleeping thread delays nothing. An exception from any part comes out here.
void run_parts(int parts, int64_t bytes, void (*body)(const void*, int), const void* context);

/// `items` equal pieces of work that together move `bytes`, shared among `parts` threads.
class Work {
 public:
  Work(int64_t items, int64_t bytes, int parts)
      : items_(items), bytes_(bytes), parts_(static_cast<int>(std::min<int64_t>(parts, items))) {
    // A job that fits the cores' own caches is split the same way every time, so that it finds its
    // data there. A larger one is claimed piece by piece, so that a slow thread delays little.
    const int64_t pieces = parts_ == 1 || bytes <= parts_ * kPiece * 2 ? parts_ : bytes / kPiece;
    step_ = pieces == 1 ? items : (items + pieces - 1) / pieces;
    if (parts_ > 1) parts_ = static_cast<int>(std::min<int64_t>(parts_, (items - 1) / step_ + 1));
    next_.store(step_ * parts_, std::memory_order_relaxed);
  }

  /// Each of them gets some work.
  int parts() const { return parts_; }

  /// Calls `body(part)` on each thread; it sets itself up, then calls `claim`.
  template <class Body>
  void run(const Body& body) {
    if (parts_ == 1) return body(0);
    run_parts(
        parts_, bytes_, [](const void* f, int part) { (*static_cast<const Body*>(f))(part); },
        &body);
  }

  /// Calls `visit(begin, end)` for each range of items that `part` gets.
  template <class Visit>
  void claim(int part, const Visit& visit) {
    for (int64_t begin = part * step_; begin < items_;
         begin = next_.fetch_add(step_, std::memory_order_relaxed)) {
      visit(begin, std::min(begin + step_, items_));
      if (step_ * parts_ >= items_) return;
    }
  }

 private:
  static constexpr int64_t kPiece = 512 << 10;

  int64_t items_, bytes_, step_;
  int parts_;
  alignas(64) std::atomic<int64_t> next_;
};

}  // namespace ndops::cpu
