// Which route the CPU back end takes for each kind of call.

#include <set>

#include "cpu/route.h"
#include "cpu/scratch.h"
#include "support.h"

namespace ndops::test {
namespace {

using cpu::Route;
using enum DType;

std::vector<Route> routes_of(const std::function<void()>& call) {
  static std::vector<Route> taken;
  taken.clear();
  const Override noting(cpu::overrides.on_route, [](Route route) { taken.push_back(route); });
  call();
  return taken;
}

Tensor zeros(DType dtype, Ints shape, Ints strides = {}) {
  Tensor x = reserve_zeros(dtype, {4 << 20});
  x.shape = shape;
  x.strides = strides.empty() ? row_major_strides(shape) : Dims(strides);
  return x;
}

TEST(Routes, EachKindOfCallTakesItsOwn) {
  const Tensor x = zeros(float32, {512, 512}), transposed = zeros(float32, {512, 512}, {1, 512});
  const Tensor small = zeros(float32, {8, 8}), row = zeros(float32, {8});
  const Tensor halves = zeros(float16, {512, 512}), nibbles = zeros(float4_e2m1, {512, 512});
  const Tensor column = zeros(float32, {512, 1}), strided_row = zeros(float32, {512}, {3});
  const Fused chain =
      fuse([](const Expr& a, const Expr& b) { return reduce_max(maximum(neg(a), abs(b))); });
  const Fused mixed = fuse([](const Expr& a, const Expr& b) { return reduce_max(minimum(a, b)); });
  const Scalar one(1.0);
  const struct {
    const char* label;
    std::function<void()> call;
    std::vector<Route> routes;
  } table[] = {
      {"copy", [&] { copy(x, Device::cpu()); }, {Route::dense}},
      {"one step", [&] { add(x, x); }, {Route::dense}},
      {"cast to a hub", [&] { cast(halves, float32); }, {Route::dense}},
      {"cast through a hub", [&] { cast(halves, bfloat16); }, {Route::blocks}},
      {"mixed dtypes", [&] { maximum(halves, x); }, {Route::blocks}},
      {"sum with a number", [&] { add(x, one); }, {Route::blocks}},
      {"small maximum with a row", [&] { maximum(small, row); }, {Route::windows}},
      {"small minimum with a row", [&] { minimum(small, row); }, {Route::windows}},
      {"maximum with a column", [&] { maximum(x, column); }, {Route::window_tiles}},
      {"minimum with a column", [&] { minimum(x, column); }, {Route::window_tiles}},
      {"minimum in place", [&] { minimum(x, column, x); }, {Route::window_tiles}},
      {"sum in place, which cannot repeat", [&] { add(x, column, x); }, {Route::blocks}},
      {"sum of short rows",
       [&] {
         add(zeros(float32, {4096, 8}), row);
       },
       {Route::tiles}},
      {"bytes times a number",
       [&] { multiply(zeros(float8_e4m3fn, {4096}), one); },
       {Route::table}},
      {"bytes times bytes",
       [&] {
         multiply(nibbles, zeros(float4_e2m1, {512, 512}));
       },
       {Route::tiles}},
      {"slice",
       [&] {
         slice(x, {0, 1}, {-1, 500});
       },
       {Route::window_tiles}},
      {"strided row", [&] { maximum(x, strided_row); }, {Route::repack, Route::window_tiles}},
      {"small sum with a row", [&] { add(small, row); }, {Route::small}},
      {"transposed", [&] { neg(transposed); }, {Route::tiles}},
      {"float4", [&] { neg(nibbles); }, {Route::table}},
      {"few positions", [&] { argmax(small, 0); }, {Route::search_small}},
      {"positions", [&] { argmax(x, 0); }, {Route::search}},
      {"both extrema, in one pass", [&] { minmax(x); }, {Route::reduce_in_place}},
      {"small reduction", [&] { reduce_max(small, {0}); }, {Route::reduce_small}},
      {"rows", [&] { absmax(x, {1}); }, {Route::reduce_in_place}},
      {"maximum of maxima", [&] { chain(x, x); }, {Route::reduce_in_place}},
      {"maximum of minima", [&] { mixed(x, x); }, {Route::reduce_tiles}},
      {"rows of float4", [&] { reduce_max(nibbles, {1}); }, {Route::reduce_pairs}},
      {"columns of float4", [&] { reduce_max(nibbles, {0}); }, {Route::reduce_tiles}},
      {"no axis to reduce", [&] { absmax(x, {}); }, {Route::dense}},
  };
  const Override cache(cpu::overrides.cache_bytes, 32 << 20);
  std::set<Route> seen;
  on_each_target([&] {
    for (const auto& [label, call, routes] : table) {
      EXPECT_EQ(routes_of(call), routes) << label;
      seen.insert(routes.begin(), routes.end());
    }
  });
  EXPECT_EQ(seen.size(), static_cast<size_t>(Route::reduce_tiles) + 1);

  const Override general(cpu::overrides.no_fast_paths, true);
  for (const auto& [label, call, routes] : table) {
    const Route expected = routes[0] >= Route::reduce_small   ? Route::reduce_tiles
                           : routes[0] >= Route::search_small ? Route::search
                                                              : Route::tiles;
    EXPECT_EQ(routes_of(call), std::vector{expected}) << label;
  }
}

TEST(Traits, EachBinaryStepIsAsCommutativeAndIdempotentAsItClaims) {
  for (int i = 0; i < kNumOpcodes; ++i) {
    const Step step = {Opcode(i), int8, int8};
    const Traits traits = traits_of(step.op);
    if (traits.operands != 2) continue;
    const auto apply = [&](int a, int b) {
      const std::byte x{uint8_t(a)}, y{uint8_t(b)};
      std::byte result;
      cpu::kernel_for(step)(step, {&result, 1}, {&x}, {&y}, {&x});
      return static_cast<int>(result);
    };
    bool commutative = true, idempotent = true;
    for (int a = 0; a < 256; ++a) {
      for (int b = 0; b < 256; ++b) {
        commutative &= apply(a, b) == apply(b, a);
        idempotent &= apply(apply(a, b), b) == apply(a, b);
      }
    }
    EXPECT_EQ(commutative, traits.commutative) << i;
    EXPECT_EQ(idempotent, traits.idempotent) << i;
  }
}

#if defined(__SANITIZE_ADDRESS__)
TEST(ScratchDeathTest, TheSanitizerSeesAnOverrunIntoTheNextBuffer) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  for (const int64_t bytes : {100, 100'000}) {  // On the stack, and in the arena.
    cpu::StackScratch scratch;
    volatile std::byte* const buffer = scratch.take(bytes);
    scratch.take(bytes);
    buffer[bytes - 1] = std::byte{};
    EXPECT_DEATH(buffer[bytes] = std::byte{}, "AddressSanitizer");
  }
}
#endif

}  // namespace
}  // namespace ndops::test
