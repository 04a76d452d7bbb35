// What calls allocate. This is a program of its own, since it replaces operator new.

#include <sys/resource.h>

#include <atomic>
#include <cstdlib>
#include <cstring>

#include "support.h"

namespace {
std::atomic<int64_t> allocations = 0;
}

[[gnu::noinline]] void* operator new(size_t bytes) {
  ++allocations;
  void* const memory = std::malloc(bytes == 0 ? 1 : bytes);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t) noexcept { std::free(memory); }

namespace ndops::test {
namespace {

using enum DType;

int64_t peak_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss * 1024;
}

TEST(Memory, ASmallCallWithOutAllocatesNothing) {
  alignas(64) std::byte a[1024] = {}, b[1024] = {};
  const auto calls = [&](DType dtype) {
    const View x(a, dtype, {8, 8}), y(b, dtype, {8, 8});
    neg(x, y);
    abs(y, y);
    maximum(x, View(a, dtype, {8, 8}, {1, 8}), y);
    maximum(x, Scalar(1.0, dtype), y);
    reduce_max(x, {0}, false, true, View(b, dtype, {8}));
    slice(x, {1, 1}, {3, 5}, View(b, dtype, {3, 5}));
    absmax(x, Block{3, 3}, View(b, is_integer(dtype) ? uint64 : dtype, {3, 3}));
    cast(x, View(b, bfloat16, {8, 8}));
  };
  calls(float32);  // The first call reads the environment.
  const int64_t before = allocations;
  for (DType dtype : {float4_e2m1, hifloat8, float16, float32, int64}) calls(dtype);
  EXPECT_EQ(allocations, before);
  neg(View(a, float32, {64}));
  EXPECT_GT(allocations, before) << "the count does not work";
}

TEST(Memory, ScratchIsNeverACopyOfTheInput) {
  constexpr int64_t kSide = 4096;
  const Tensor x(float32, {kSide, kSide}), output(float32, {kSide, kSide});
  for (const Tensor* t : {&x, &output}) std::memset(t->data, 1, t->nbytes());
  const View turned(x.data, float32, {kSide, kSide}, {1, kSide});
  const Fused chain = fuse([](const Expr& a, const Expr& b) {
    return reduce_max(
        maximum(neg(slice(a, {0, 1}, {-1, -1})), abs(slice(b, {0, 0}, {-1, kSide - 1}))), {1});
  });
  const std::pair<const char*, std::function<void()>> calls[] = {
      {"in place", [&] { neg(output, output); }},
      {"transposed", [&] { maximum(x, turned, output); }},
      {"columns", [&] { reduce_max(x, {0}); }},
      {"blocks",
       [&] {
         absmax(turned, Block{100, 100});
       }},
      {"cast",
       [&] {
         cast(turned, View(output.data, float4_e2m1, {kSide, kSide}));
       }},
      {"moduli",
       [&] {
         absmax(View(x.data, complex64, {kSide, kSide / 2}), {1});
       }},
      {"fused", [&] { chain(x, turned); }},
  };
  set_num_threads(2);
  for (const auto& [label, call] : calls) {
    const int64_t before = peak_bytes();
    call();
    EXPECT_LT(peak_bytes() - before, 8 << 20) << label;
  }
}

TEST(Memory, TheResultCacheKeepsToItsCapAndEmpties) {
  {
    std::vector<Tensor> results(12);
    for (Tensor& result : results) result = Tensor(uint8, {kCacheCap / 8});
  }
  EXPECT_GT(cached_bytes(), 0);
  EXPECT_LE(cached_bytes(), kCacheCap);
  empty_cache();
  EXPECT_EQ(cached_bytes(), 0);
}

}  // namespace
}  // namespace ndops::test
