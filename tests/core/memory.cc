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
[[gnu::noinline]] void* operator new(size_t bytes, std::align_val_t alignment) {
  ++allocations;
  void* memory = nullptr;
  if (posix_memalign(&memory, static_cast<size_t>(alignment), bytes) != 0) throw std::bad_alloc();
  return memory;
}
[[gnu::noinline]] void operator delete(void* memory, std::align_val_t) noexcept {
  std::free(memory);
}
[[gnu::noinline]] void operator delete(void* memory, size_t, std::align_val_t) noexcept {
  std::free(memory);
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

// It comes first, so that it sees the first call of the process.
TEST(Memory, ASmallCallWithOutAllocatesNothing) {
  alignas(64) std::byte a[1024] = {}, b[2048] = {};
  const int64_t before = allocations;
  for (const DType dtype : all_dtypes()) {
    const DType part = real_part(dtype), magnitude = *op_named("AbsMax").result_dtype(dtype);
    for (const View& x : {View(a, dtype, {8, 8}), View(a, dtype, {8, 8}, {1, 8})}) {
      for (const int64_t step : {1, 2}) {
        const auto out = [&](DType t, int64_t rows = 8, int64_t columns = 8) {
          return View(b, t, {rows, columns}, {columns * step, step});
        };
        abs(x, out(part));
        slice(x, {1, 1}, {3, 5}, out(dtype, 3, 5));
        absmax(x, Block{3, 3}, out(magnitude, 3, 3));
        cast(x, out(complex128));
        transpose(x, kAllAxes, out(dtype));
        strided_slice(x, {7}, {0}, {1}, {-2}, out(dtype, 8, 4));
        equal(x, x, out(bool_));
        where(View(a, bool_, {8}), x, x, out(dtype));
        if (is_complex(dtype)) continue;
        cast(x, out(float4_e2m1));
        maximum(x, View(a, dtype, {8}), out(dtype));
        minimum(x, Scalar(1.0), out(dtype));
        reduce_max(x, {0}, true, true, out(dtype, 1));
        clip(x, Scalar(1.0), std::nullopt, out(dtype));
        argmax(x, 0, true, out(int64, 1));
        if (!takes("Add", dtype)) continue;
        add(x, View(a, bool_, {8, 1}), out(dtype));
        neg(out(dtype), out(dtype));
      }
    }
  }
  EXPECT_EQ(allocations, before);
}

TEST(Memory, TheCountSeesTheScratchArena) {
  const Tensor x(float32, {512, 512}), y(float32, {512, 512});
  int64_t count = 0;
  on_stack_of(1 << 20, [&] {
    count = -allocations;
    neg(View(x.data, float32, x.shape, {1, 512}), y);
    count += allocations;
  });
  EXPECT_GT(count, 0);
}

TEST(Memory, ASmallFusedCallAllocatesOnlyItsSchedule) {
  const Fused f = fuse([](const Expr& a) { return cast(add(neg(a), Expr::constant(0.5)), int8); });
  const Tensor x = tensor_of(float16, {1, -2}), y(int8, {2});
  const View* inputs[] = {&x};
  const Args args{inputs};
  Call(f.op(), args).run(y);
  const int64_t before = allocations;
  Call(f.op(), args).run(y);
  EXPECT_EQ(allocations, before);
  EXPECT_TRUE(holds(y, {0, 2}));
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
  const Fused casts = fuse([](const Expr& a, const Expr& b) {
    return absmax(cast(add(cast(a, bfloat16), cast(b, float16)), float64), {1});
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
      {"fused casts", [&] { casts(x, turned); }},
  };
  set_num_threads(2);
  for (const auto& [label, call] : calls) {
    empty_cache();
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
