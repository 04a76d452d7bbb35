// Random calls of every signature against the reference, on every SIMD target.

#include <sys/mman.h>
#include <unistd.h>

#include "ties.h"

namespace ndops::test {
namespace {

/// Memory with a page that faults just before its first byte, or just after its last.
Tensor beside_guard_page(int64_t bytes, bool after) {
  const int64_t page = sysconf(_SC_PAGESIZE);
  const int64_t usable = (bytes + page - 1) / page * page, mapped = usable + 2 * page;
  auto* const base =
      static_cast<std::byte*>(mmap(nullptr, mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  EXPECT_EQ(mprotect(base + page, usable, PROT_READ | PROT_WRITE), 0);
  return {View(base + page + (after ? usable - bytes : 0), DType::uint8, {bytes}),
          std::shared_ptr<void>(base, [mapped](void* memory) { munmap(memory, mapped); })};
}

class Property : public testing::TestWithParam<const char*> {
 protected:
  static void check(int count, const verify::Limits& limits, std::span<const int> thread_counts,
                    const verify::Allocator& allocator = {}) {
    for (const verify::Signature& signature : draw_signatures(GetParam(), scaled(count))) {
      if (has_seen_enough()) return;
      EXPECT_TRUE(passes(random_case(signature, next_seed(), limits), thread_counts, allocator));
    }
  }
};

TEST_P(Property, Small) { check(8000, {.max_bytes = 4 << 10}, kOneThread); }

TEST_P(Property, AcrossTiles) {
  check(300, {.min_bytes = 4 << 10, .max_bytes = 128 << 10}, kOneThread);
}

TEST_P(Property, WithNoFastPaths) {
  const Override general(cpu::overrides.no_fast_paths, true);
  check(1000, {.max_bytes = 4 << 10}, kOneThread);
  check(100, {.min_bytes = 4 << 10, .max_bytes = 64 << 10}, kOneThread);
}

TEST_P(Property, AcrossThreads) {
  const OnWorkers workers(scaled(44));
  check(44, {.min_bytes = 128 << 10, .max_bytes = 1 << 20}, kThreadCounts);
}

// Large enough that threads claim work piece by piece, and that there can be dozens of them.
TEST_P(Property, AcrossManyThreads) {
  constexpr int kCounts[] = {2, 48};
  const OnWorkers workers(scaled(4));
  check(4, {.min_bytes = 3 << 20, .max_bytes = 5 << 20}, kCounts);
}

// Large calls stream their stores and choose other tiles, at sizes too large for the reference.
TEST_P(Property, WithNoCache) {
  const Override no_cache(cpu::overrides.cache_bytes, 0);
  const OnWorkers workers(scaled(100));
  check(100, {.min_bytes = 32 << 10, .max_bytes = 256 << 10}, kThreadCounts);
}

TEST_P(Property, OutOverlapsAnInput) {
  check(300, {.max_bytes = 32 << 10, .overlap_rarity = 1}, kOneThread);
}

TEST_P(Property, StaysBetweenGuardPages) {
  for (const bool after : {false, true}) {
    check(300, {.max_bytes = 32 << 10, .margins = false}, kOneThread,
          [after](int64_t bytes) { return beside_guard_page(bytes, after); });
  }
}

// The sanitizers' frames are larger.
#if !defined(NDOPS_SANITIZED)
// These outs merge their loops differently, so each result takes a pass, beneath both plans.
TEST(SmallStack, HoldsMinmaxWithUnlikeOuts) {
  on_stack_of(64 << 10, [] {
    const Tensor x = reserve_zeros(DType::int16, {90, 100, 5}), low(DType::int16, {90, 100});
    const Tensor high(DType::int16, {100, 90});
    minmax(x, {2}, false, low, View(high.data, DType::int16, low.shape, {1, 90}));
    EXPECT_TRUE(holds(absmax(high), {0}));
  });
}

TEST_P(Property, FitsASmallStack) {
  on_stack_of(64 << 10, [] { check(100, {.max_bytes = 256 << 10}, kThreadCounts); });
}
#endif

TEST(MixedDTypes, PromoteAsTheirValuesRequire) {
  for (const DType a : all_dtypes()) {
    for (const DType b : all_dtypes()) {
      EXPECT_EQ(promote(a, b), verify::promoted(a, b)) << name(a) << " with " << name(b);
    }
  }
  using enum DType;
  EXPECT_EQ(promote(uint8, int8), int16);
  EXPECT_EQ(promote(float16, bfloat16), float32);
  EXPECT_EQ(promote(uint8, bfloat16), bfloat16);
  EXPECT_EQ(promote(int32, float32), std::nullopt);
  EXPECT_EQ(promote(uint64, int8), std::nullopt);
  EXPECT_EQ(promote(float8_e4m3fn, float8_e5m2), std::nullopt);
}

TEST(MixedDTypes, GiveWhatTheCastOperandsGive) {
  for (const verify::Signature& signature : draw_mixed_signatures(scaled(4000))) {
    if (has_seen_enough()) return;
    EXPECT_TRUE(passes(random_case(signature, next_seed(), {.max_bytes = 32 << 10})));
  }
}

TEST(Ties, TheFirstWinsAcrossThreadsAndTiles) {
  const OnWorkers workers(scaled(200));
  for (int i = 0; i < scaled(200) && !has_seen_enough(); ++i) {
    const Override general(cpu::overrides.no_fast_paths, i % 5 == 4);
    EXPECT_TRUE(passes(search_among_ties(next_seed()), kThreadCounts));
  }
}

INSTANTIATE_TEST_SUITE_P(, Property, testing::ValuesIn(kGroups),
                         [](const auto& info) { return std::string(info.param); });

}  // namespace
}  // namespace ndops::test
