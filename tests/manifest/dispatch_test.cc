#include <gtest/gtest.h>

#include <atomic>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <random>
#include <thread>

#include "ndops/manifest_tools.h"
#include "ndops/ndops.h"

namespace ndops {
namespace {

using manifest::Entry;
using manifest::File;
using manifest::Slot;

Slot slot(const char* name, std::string_view dtype) {
  return {.name = name, .dtype = std::string(dtype)};
}

File unary(const char* op, const char* kernel, std::string_view dtype = "float32") {
  return {"memory", op, {{kernel, "", {slot("x", dtype)}, {slot("y", dtype)}}}};
}

Manifests neg_named(const char* kernel) { return Manifests({unary("Neg", kernel)}); }

Entry reduce_entry(const char* kernel, const char* axes, std::optional<std::string> keep_dims) {
  return {kernel,
          "",
          {slot("x", "float32"), slot("axes", axes)},
          {slot("y", "float32")},
          {{"keep_dims", "bool", std::move(keep_dims)}}};
}

/// The kernel that serves the call, or the message that refuses it.
std::string outcome(const char* op, const View& x, Args args = {}) {
  const View* tensors[] = {&x};
  args.tensors = tensors;
  try {
    return std::string(Call(*find_operator(op), args).kernel());
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), Error::Kind::no_kernel) << error.what();
    return error.what();
  }
}

std::string neg_kernel() { return outcome("Neg", Tensor(DType::float32, {2})); }

bool contains(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

TEST(Scope, NestsInsideTheSettingOfTheProcess) {
  EXPECT_EQ(neg_kernel(), "");
  set_manifests(neg_named("process"));
  {
    const ManifestScope outer(neg_named("outer"));
    {
      const ManifestScope lifted(std::nullopt);
      EXPECT_EQ(neg_kernel(), "");
      EXPECT_FALSE(get_manifests());
    }
    EXPECT_EQ(neg_kernel(), "outer");
    std::thread([] { EXPECT_EQ(neg_kernel(), "process"); }).join();
  }
  EXPECT_EQ(neg_kernel(), "process");
  set_manifests(std::nullopt);
  EXPECT_EQ(neg_kernel(), "");
}

TEST(Scope, EndsInAnyOrderAndOnAnyThread) {
  auto first = std::make_unique<ManifestScope>(neg_named("first"));
  auto second = std::make_unique<ManifestScope>(neg_named("second"));
  auto third = std::make_unique<ManifestScope>(neg_named("third"));
  second.reset();
  EXPECT_EQ(neg_kernel(), "third");
  std::thread([&] { third.reset(); }).join();
  EXPECT_EQ(neg_kernel(), "first");
  first.reset();
  EXPECT_EQ(neg_kernel(), "");
}

TEST(ScopeDeathTest, TheSettingOutlivesMain) {
  testing::GTEST_FLAG(death_test_style) = "threadsafe";
  const auto run = [] {
    std::atexit([] { std::_Exit(neg_kernel() == "process" ? 0 : 1); });
    set_manifests(neg_named("process"));
    static const ManifestScope scope(neg_named("static"));
    std::exit(2);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "");
}

TEST(Scope, CallsSeeOneWholeSettingWhileItChanges) {
  set_manifests(neg_named("a"));
  std::atomic<bool> done = false;
  std::thread caller([&] {
    for (int i = 0; i < 5000; ++i) {
      const std::string kernel = neg_kernel();
      EXPECT_TRUE(kernel == "a" || kernel == "b") << kernel;
    }
    done = true;
  });
  for (int i = 0; !done; ++i) set_manifests(neg_named(i % 2 ? "a" : "b"));
  caller.join();
  set_manifests(std::nullopt);
}

TEST(Dispatch, AMissNamesTheArgumentAndLeavesOutAlone) {
  const ManifestScope scope(neg_named("Neg_f32"));
  int16_t x[] = {1}, y[] = {7};
  const View view(x, DType::int16, {1});
  EXPECT_THROW(neg(view, View(y, DType::int16, {1})), Error);
  EXPECT_EQ(y[0], 7);
  EXPECT_EQ(outcome("Neg", view),
            "Neg: no manifest entry serves x=int16 -> y=int16: x is int16, but the entries take "
            "float32\nnearest entries:\n  x=float32 -> y=float32  Neg_f32 (memory:1)\n"
            "a lossless cast of x to float32 would match Neg_f32; y is then float32");
  EXPECT_TRUE(contains(outcome("Abs", view), "are for Neg, not Abs"));
}

TEST(Dispatch, PrefersTheExactDTypeToOneOfItsWidth) {
  File wide = unary("Neg", "wide", "int32");
  wide.entries[0].inputs[0].by_width = wide.entries[0].outputs[0].by_width = true;
  const ManifestScope scope(Manifests({wide, unary("Neg", "exact")}));
  EXPECT_EQ(neg_kernel(), "exact");
  EXPECT_EQ(outcome("Neg", Tensor(DType::uint32, {2})), "wide");
}

TEST(Dispatch, GoesByRank) {
  File file = unary("Neg", "matrix");
  file.entries[0].inputs[0].rank = 2;
  const ManifestScope scope(Manifests({file}));
  EXPECT_EQ(outcome("Neg", Tensor(DType::float32, {2, 3})), "matrix");
  EXPECT_TRUE(contains(neg_kernel(), "x is of rank 1, but the entries take rank 2"));
}

TEST(Dispatch, GoesByIndexDTypeThenAttributes) {
  File file{"memory", "ReduceMax", {reduce_entry("narrow", "int32", {})}};
  const Tensor x(DType::float32, {2, 3});
  const Dims axes = {0};
  const auto with = [&](std::optional<DType> index, bool keep_dims = false) {
    return outcome("ReduceMax", x,
                   {.lists = {Ints(axes)}, .flags = {keep_dims}, .index_dtype = index});
  };
  {
    const ManifestScope scope(Manifests({file}));
    EXPECT_EQ(with({}), "narrow");
    EXPECT_TRUE(contains(with(DType::int64), "axes is int64"));
    EXPECT_EQ(outcome("ReduceMax", x, {.index_dtype = DType::int64}), "narrow") << "no axes";
  }
  file.entries.push_back(reduce_entry("drops", "int64", "false"));
  file.entries.push_back(reduce_entry("keeps", "int64", "true"));
  const ManifestScope scope(Manifests({file}));
  EXPECT_EQ(with({}), "drops");
  EXPECT_EQ(with({}, true), "keeps");
  EXPECT_EQ(with(DType::int32), "narrow");
}

TEST(Dispatch, AbsMaxNeedsItsOwnEntryOrOneForEachStep) {
  const Tensor x(DType::float32, {2, 3});
  const File abs = unary("Abs", "abs");
  const File reduce{"memory", "ReduceMax", {reduce_entry("reduce", "int64", {})}};
  const auto under = [&](std::vector<File> files) {
    const ManifestScope scope{Manifests(std::move(files))};
    return outcome("AbsMax", x);
  };
  EXPECT_TRUE(contains(under({abs}), "not ReduceMax"));
  EXPECT_TRUE(contains(under({reduce}), "not Abs"));
  EXPECT_EQ(under({abs, reduce}), "reduce");
  EXPECT_EQ(under({manifest::manifest_of(*find_operator("AbsMax"))}), "AbsMax_float32_int32");
}

/// Whether casting there and back restores every sampled value: all codes of up to 16 bits.
bool round_trips(DType from, DType to) {
  std::vector<uint16_t> codes(1 << 16);
  std::iota(codes.begin(), codes.end(), 0);
  std::shuffle(codes.begin(), codes.end(), std::mt19937(1));
  if (from == DType::bool_) codes.assign(codes.size(), 1);
  const int64_t n = static_cast<int64_t>(codes.size()) * 16 / bits(from);
  const View x(static_cast<void*>(codes.data()), from, {n});
  const Tensor before = cast(x, DType::complex128);
  const Tensor after = cast(cast(cast(x, to), from), DType::complex128);
  const Tensor between = cast(cast(x, to), DType::complex128);
  const auto same = [&](const Tensor& t) {
    const auto *a = static_cast<const double*>(before.data),
               *b = static_cast<const double*>(t.data);
    return std::equal(a, a + 2 * n, b, [](double u, double v) {
      return std::isnan(u) ? std::isnan(v) : u == v && std::signbit(u) == std::signbit(v);
    });
  };
  return same(between) && same(after);
}

TEST(Explain, EveryCastOnOfferIsLossless) {
  int offers = 0;
  for (DType to : all_dtypes()) {
    const File file = unary("Foo", "kernel", to == DType::float64 ? "double" : name(to));
    for (DType from : all_dtypes()) {
      const std::string call[] = {"x=" + std::string(name(from))};
      if (!contains(manifest::explain(file, call).text, "lossless")) continue;
      ++offers;
      EXPECT_TRUE(round_trips(from, to)) << name(from) << " to " << name(to);
    }
  }
  EXPECT_GT(offers, 70);
}

}  // namespace
}  // namespace ndops
