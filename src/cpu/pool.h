#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "cpu/scratch.h"
#include "cpu/tuning.h"

// The thread pool, and how work is shared out.
namespace ndops::cpu {

/// How many threads suit a job that takes as long as moving `bytes` does.
int threads_for(int64_t bytes);

/// Calls `body(context, part)` once for each part below `parts`, and returns when all are done.
///
/// The caller runs part 0, and any part whose thread has not started by then, so a busy pool or a
/// sleeping thread delays nothing. An exception from any part comes out here.
void run_parts(int parts, int64_t bytes, void (*body)(const void*, int), const void* context);

/// `items` equal pieces of work, shared among `parts` threads. Together they take as long as
/// moving `bytes` does.
///
/// Each thread has a range of its own, the same in every call, so that it finds its data in its own
/// caches. In a long job, a thread that is done takes pieces from the others' ranges.
class Work {
 public:
  Work(int64_t items, int64_t bytes, int parts)
      : items_(items), bytes_(bytes), parts_(static_cast<int>(std::min<int64_t>(parts, items))) {
    if (parts_ == 1) return;
    const int64_t item_bytes = bytes / items + 1;
    head_start_ = std::min(kHeadStartBytes / item_bytes, items - parts_);
    if (bytes < kLeastPieces * kPieceBytes * parts_) return;
    piece_ = kPieceBytes / item_bytes + 1;
    queues_ = reinterpret_cast<Queue*>(scratch_.take(parts_ * sizeof(Queue)));
    for (int part = 0; part < parts_; ++part) queues_[part].next = begin(part) + piece_;
  }

  /// The threads that take part, each of which gets some work.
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
    if (piece_ == 0) return visit(begin(part), begin(part + 1));
    const auto take = [&](int owner) {
      return std::atomic_ref(queues_[owner].next).fetch_add(piece_, std::memory_order_relaxed);
    };
    for (int64_t owner = part, at = begin(part), tried = 0; tried < parts_; at = take(owner)) {
      if (const int64_t end = begin(owner + 1); at < end) {
        visit(at, std::min(at + piece_, end));
      } else {
        owner = (part + ++tried) % parts_;
      }
    }
  }

 private:
  int64_t begin(int part) const {
    if (part == 0 || part == parts_) return part == 0 ? 0 : items_;
    return head_start_ + ((items_ - head_start_) * part + parts_ - 1) / parts_;
  }

  int64_t items_, bytes_, head_start_ = 0, piece_ = 0;
  int parts_;
  struct alignas(64) Queue {
    int64_t next;
  }* queues_ = nullptr;
  Scratch scratch_;
};

}  // namespace ndops::cpu
