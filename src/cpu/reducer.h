#pragma once

#include "cpu/tiles.h"
#include "cpu/traffic.h"

namespace ndops::cpu {

/// Shares a reduction's tiles among threads. `Job::Worker`, made from the job and a `Job::Space`,
/// is one thread's result so far for a group of tiles that share their outputs:
///
///   begin(tile)         starts the group that has this tile
///   add(tile, merge)    reduces a tile, and merges it in unless it is the first
///   save(to)            copies the result so far to `partial_bytes`
///   load(from, merge)   takes such a copy, likewise
///   finish()            writes the outputs
template <class Job>
class Reducer {
  using Worker = typename Job::Worker;

 public:
  Reducer(const Job& job, const Plan& plan, const TileShape& shape, int64_t bytes, int threads)
      : job_(job), plan_(plan), bytes_(bytes), threads_(threads), tiling_(plan, shape) {}

  void run(int64_t partial_bytes) const {
    const int64_t groups = tiling_.count == 1 ? 1 : tiling_.count / tiling_.per_output;
    if (tiling_.per_output < threads_ || groups >= kPlentyPerThread * threads_ ||
        groups % threads_ == 0) {
      return share_outputs(groups);
    }
    for (int64_t group = 0; group < groups; ++group) {
      share_inputs(group, groups, Scratch::padded(partial_bytes));
    }
  }

 private:
  /// Each thread takes whole groups.
  [[gnu::noinline]] void share_outputs(int64_t groups) const {
    Work work(groups, bytes_, threads_);
    work.run([&](int part) {
      prefetch_job(plan_, work, job_, *this);
      typename Job::Space scratch;
      Worker worker(job_, scratch);
      Tile tile(plan_, tiling_);
      work.claim(part, [&](int64_t begin, int64_t end) {
        for (tile.seek(begin * tiling_.per_output); begin < end; ++begin) {
          worker.begin(tile);
          for (int64_t i = 0; i < tiling_.per_output; ++i, tile.next()) worker.add(tile, i > 0);
          worker.finish();
        }
      });
    });
  }

  /// Threads share one group's tiles, and the caller merges what each has found.
  [[gnu::noinline]] void share_inputs(int64_t group, int64_t groups, int64_t slot) const {
    const int64_t first = group * tiling_.per_output;
    Work work(tiling_.per_output, bytes_ / groups,
              static_cast<int>(std::min<int64_t>(threads_, Scratch::kTileSpace / slot)));
    Scratch shared;
    std::byte* const partials = shared.take(work.parts() * slot);
    work.run([&, first, partials, slot](int part) {
      prefetch_job(plan_, work, job_, *this);
      Scratch scratch;
      Worker worker(job_, scratch);
      Tile tile(plan_, tiling_);
      bool merge = false;
      work.claim(part, [&](int64_t begin, int64_t end) {
        for (tile.seek(first + begin); begin < end; ++begin, tile.next()) {
          if (!merge) worker.begin(tile);
          worker.add(tile, std::exchange(merge, true));
        }
      });
      worker.save(partials + part * slot);
    });
    merge_partials(first, partials, slot, work.parts());
  }

  /// Out of line, so that its worker is not on the stack beneath the caller's other one.
  [[gnu::noinline]] void merge_partials(int64_t first, const std::byte* partials, int64_t slot,
                                        int parts) const {
    Tile start(plan_, tiling_);
    start.seek(first);
    Scratch scratch;
    Worker worker(job_, scratch);
    worker.begin(start);
    for (int part = 0; part < parts; ++part) worker.load(partials + part * slot, part > 0);
    worker.finish();
  }

  const Job& job_;
  const Plan& plan_;
  int64_t bytes_;
  int threads_;
  Tiling tiling_;
};

}  // namespace ndops::cpu
