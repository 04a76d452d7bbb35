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

/// Walks `kStreams` equal parts of `n` words side by side, four vectors of each at a time. They
/// fill a multiple of 1 KiB. Without a store it leaves one vector in `to`, so that the reads count.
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

Batch fastest_loop(bool stores, uint64_t* to, const uint64_t* from, int64_t bytes, double seconds) {
  constexpr int64_t kStep = 1024, kWords = kStep / 8;
  constexpr std::array kByTarget = NDOPS_TARGETS(kLoops);
  std::vector<Batch> candidates;
  // Handing work to a thread can cost more than a small job gains.
  for (const int threads :
       {1, static_cast<int>(std::min<int64_t>(get_num_threads(), bytes / kStep))}) {
    for (const auto loop : (*kByTarget[cpu::target_index()])[stores]) {
      if (loop == nullptr) continue;
      const auto part = [=](int index) {
        const int64_t begin = bytes / kStep * index / threads * kWords;
        loop(to + begin, from + begin, bytes / kStep * (index + 1) / threads * kWords - begin);
      };
      candidates.emplace_back([=](int64_t repeats) {
        for (int64_t i = 0; i < repeats; ++i) cpu::Work(threads, bytes, threads).run(part);
      });
    }
  }
  const std::vector<double> times = best_times(candidates, seconds * std::ssize(candidates));
  return candidates[std::ranges::min_element(times) - times.begin()];
}

}  // namespace

Limits find_limits(const Tensor& from, const Tensor& to, int64_t bytes, double seconds) {
  if (!from.device.is_cuda()) {
    auto* const target = static_cast<uint64_t*>(to.data);
    const auto* const source = static_cast<const uint64_t*>(from.data);
    return {fastest_loop(false, target, source, bytes, seconds),
            fastest_loop(true, target, source, bytes, seconds)};
  }
  const auto copy = [=](int64_t repeats) {
    for (int64_t i = 0; i < repeats; ++i) {
      cuda::transfer(to.data, to.device, from.data, from.device, bytes);
    }
    cuda::synchronize(from.device.index);
  };
  return {nullptr, copy};
}

}  // namespace ndops::cli::bench
#endif
