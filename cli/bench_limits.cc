// The machine's limits: the best of several plain loops that only read, or only copy.

#include <algorithm>
#include <array>

#include "bench.h"
#include "cpu/pool.h"
#include "cpu/targets.h"
#include "cuda/backend.h"
#include "ndops/cuda.h"
#include "ndops/runtime.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bench_limits.cc"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ndops::cli::bench::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Walks `kStreams` equal parts of `n` words side by side, four vectors of each at a time. `n` is a
/// multiple of a page. Without a store it leaves one vector in `to`, so that the reads count.
template <int kStreams, bool kStores, bool kBypassesCache = false>
void plain_loop(uint64_t* to, const uint64_t* from, size_t n) {
  const hn::ScalableTag<uint64_t> tag;
  const size_t lanes = hn::Lanes(tag), part = n / kStreams;
  hn::Vec<decltype(tag)> seen[4] = {hn::Zero(tag), hn::Zero(tag), hn::Zero(tag), hn::Zero(tag)};
  for (size_t i = 0; i < part; i += 4 * lanes) {
    HWY_UNROLL(4)
    for (int stream = 0; stream < kStreams; ++stream) {
      HWY_UNROLL(4)
      for (int k = 0; k < 4; ++k) {
        const size_t at = stream * part + i + k * lanes;
        const auto v = hn::Load(tag, from + at);
        if constexpr (kBypassesCache) {
          hn::Stream(v, tag, to + at);
        } else if constexpr (kStores) {
          hn::Store(v, tag, to + at);
        } else {
          seen[k] = hn::Or(seen[k], v);
        }
      }
    }
  }
  if (kBypassesCache) hwy::FlushStream();
  if (!kStores) hn::Store(hn::Or(hn::Or(seen[0], seen[1]), hn::Or(seen[2], seen[3])), tag, to);
}

constexpr decltype(&plain_loop<1, false>) kLoops[2][5] = {
    {plain_loop<1, false>, plain_loop<2, false>, plain_loop<4, false>},
    {plain_loop<1, true>, plain_loop<2, true>, plain_loop<1, true, true>, plain_loop<2, true, true>,
     plain_loop<4, true, true>}};

}  // namespace ndops::cli::bench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndops::cli::bench {
namespace {

/// The best speed, in bytes read a second, of the loops that store or of those that do not.
double best_speed(bool stores, const Tensor& from, const Tensor& to, int64_t bytes,
                  double seconds) {
  constexpr int64_t kPage = 4096;
  constexpr std::array kByTarget = NDOPS_TARGETS(kLoops);
  double best = 0;
  // Waking a thread can cost more than a small job gains.
  for (const int64_t most_threads : {1, get_num_threads()}) {
    const int threads = static_cast<int>(std::min(most_threads, bytes / kPage));
    const int64_t words = bytes / kPage / threads * kPage / 8;
    for (const auto loop : (*kByTarget[cpu::target_index()])[stores]) {
      if (loop == nullptr) continue;
      const auto part = [&](int index) {
        loop(static_cast<uint64_t*>(to.data) + index * words,
             static_cast<const uint64_t*>(from.data) + index * words, words);
      };
      const auto batch = [&](int64_t repeats) {
        for (int64_t i = 0; i < repeats; ++i) cpu::Work(threads, bytes, threads).run(part);
      };
      best = std::max(best, static_cast<double>(8 * words * threads) / best_time(batch, seconds));
    }
  }
  return best;
}

}  // namespace

Limits measure_limits(const Tensor& from, const Tensor& to, int64_t bytes, double seconds) {
  if (!from.device.is_cuda()) {
    return {best_speed(false, from, to, bytes, seconds),
            2 * best_speed(true, from, to, bytes, seconds)};
  }
  const auto batch = [&](int64_t repeats) {
    for (int64_t i = 0; i < repeats; ++i)
      cuda::transfer(to.data, to.device, from.data, from.device, bytes);
    cuda::synchronize(from.device.index);
  };
  const double speed = 2 * static_cast<double>(bytes) / best_time(batch, seconds);
  return {speed, speed};
}

}  // namespace ndops::cli::bench
#endif
