// The CUDA kernels against the reference, on a GPU or on the stand-in.

#include <algorithm>
#include <cstring>

#include "random_graph.h"
#include "ties.h"

namespace ndops::test {
namespace {

constexpr Device kGpu = Device::cuda();

/// One dtype for each lane width and each kind of lane.
constexpr DType kLanes[] = {DType::float4_e2m1, DType::hifloat8, DType::int8,
                            DType::float16,     DType::float32,  DType::int64};

class Cuda : public testing::Test {
 protected:
  void SetUp() override {
    if (cuda::device_count() == 0) GTEST_SKIP() << cuda::describe();
  }

  static void expect_right(const Case& c) {
    const std::string fault = verify::check(c, kGpu);
    EXPECT_EQ(fault, "") << describe(c);
  }

  static void expect_random_calls(int count_per_group, const verify::Limits& limits) {
    for (const char* group : kGroups) {
      for (const verify::Signature& signature : draw_signatures(group, scaled(count_per_group))) {
        if (has_seen_enough()) return;
        expect_right(random_case(signature, next_seed(), limits));
      }
    }
  }
};

std::vector<uint8_t> bytes_of(const View& x) {
  const Tensor host = copy(x, Device::cpu());
  const auto* const bytes = static_cast<const uint8_t*>(host.data);
  return {bytes, bytes + host.nbytes()};
}

Tensor random_bits(DType dtype, Ints shape) {
  Tensor x(dtype, shape);
  verify::Random random(next_seed());
  std::generate_n(static_cast<uint8_t*>(x.data), x.nbytes(), [&] { return random.bits(); });
  return x;
}

TEST_F(Cuda, SmallCalls) { expect_random_calls(500, {.max_bytes = 4 << 10}); }

TEST_F(Cuda, CallsOfManyBlocks) {
  expect_random_calls(55, {.min_bytes = 16 << 10, .max_bytes = 128 << 10});
}

TEST_F(Cuda, OutOverlapsAnInput) {
  expect_random_calls(40, {.max_bytes = 64 << 10, .overlap_rarity = 1});
}

// A sanitizer then sees any access outside an operand.
TEST_F(Cuda, BuffersWithoutMargins) {
  expect_random_calls(150, {.max_bytes = 32 << 10, .margins = false});
}

TEST_F(Cuda, EveryCodeAndEveryPairOfNarrowCodes) {
  for (const DType dtype : dtypes_up_to(16)) {
    const Array row = every_code(dtype);
    for (const std::string_view op : operators_on(1, dtype)) {
      expect_right(verify::dense_case(op_named(op), {&row, 1}));
    }
    if (bits(dtype) > 8) continue;
    const Array row_and_column[] = {row, {dtype, {row.shape[0], 1}, row.codes}};
    for (const std::string_view op : operators_on(2, dtype)) {
      expect_right(verify::dense_case(op_named(op), row_and_column));
    }
  }
}

TEST_F(Cuda, EveryKindOfReduction) {
  struct Form {
    List bytes, axes;  // The last extent is in bytes.
  };
  const Form forms[] = {
      {{200'008}, {0}},              // Runs: one output, from many blocks.
      {{3, 70'008}, {1}},            // Runs that start anywhere in a pack.
      {{150, 264}, {1}},             // Runs, for part of a warp.
      {{40, 3, 1000}, {0, 2}},       // Several runs for each output.
      {{2000, 24}, {1}},             // Slabs: short rows.
      {{900, 64}, {1}},              // Slabs whose rows are whole packs.
      {{90, 5, 56}, {1}},            // Slabs with columns.
      {{5, 600, 24}, {1}},           // Slabs with few outputs.
      {{7000, 24}, {0}},             // Columns: a pack spans rows.
      {{2, 300, 600}, {1}},          // Columns, from many blocks.
      {{3, 140'008}, {0}},           // Columns, with no folding.
      {{1000, 7, 24}, {0, 2}},       // Columns of runs.
      {{9, 8, 7, 6, 40}, {0, 2, 4}}  // More axes than the kernels have.
  };
  constexpr const char* kOperators[] = {"ReduceMax", "ReduceMin", "ReduceMax", "ReduceMin",
                                        "MinMax"};
  size_t turn = 0;
  for (const auto& [bytes, axes] : forms) {
    for (const DType dtype : kLanes) {
      verify::Random random(next_seed());
      List shape = bytes;
      shape.back() = shape.back() * 8 / bits(dtype) - (shape.back() != 64 && bits(dtype) < 32);
      int64_t group = 1;
      for (const int64_t axis : axes) group *= shape[axis];
      const char* const op = kOperators[turn++ % std::size(kOperators)];
      const Sought sought =
          op == std::string_view("ReduceMin") ? Sought::smallest : Sought::largest;
      const Array x = needle_values(random, dtype, shape, group, sought);
      expect_right(verify::dense_case(op_named(op), {&x, 1}, {.lists = {axes}}));
    }
  }
}

TEST_F(Cuda, TheFirstOfManyTiesWins) {
  for (int i = 0; i < scaled(30) && !has_seen_enough(); ++i)
    expect_right(search_among_ties(next_seed()));
}

TEST_F(Cuda, TransposedInputs) {
  for (const DType dtype : kLanes) {
    for (const int64_t rows : {3, 131}) {
      verify::Random random(next_seed());
      const int64_t columns = 601 * 8 / bits(dtype) + 1;
      const Array x = edge_values(random, dtype, {columns, rows});
      Case c = verify::dense_case(op_named("Neg"), {&x, 1});
      c.inputs[0].shape = {rows, columns};
      c.inputs[0].strides = {1, rows};
      expect_reference(c);
      expect_right(c);
    }
  }
}

// The reference accepts any NaN. These bits are random, so NaNs of every payload meet.
TEST_F(Cuda, FusedProgramsGiveTheBitsOfTheCpu) {
  const auto chain = [](const Expr& a, const Expr& b, const Expr& c) {
    return neg(maximum(abs(maximum(neg(a), b)), c));
  };
  const auto tree = [](const Expr& a, const Expr& b, const Expr& c) {
    const Expr shared = maximum(a, neg(b));
    return maximum(neg(maximum(shared, c)), neg(maximum(neg(shared), abs(c))));
  };
  std::vector<Fused> functions = {fuse(chain), fuse(tree)};
  for (const int64_t axis : {0, 1}) {
    functions.push_back(fuse([&](const Expr& a, const Expr& b, const Expr& c) {
      return absmax(chain(a, b, c), {axis});
    }));
    functions.push_back(fuse([&](const Expr& a, const Expr& b, const Expr& c) {
      return reduce_max(tree(a, b, c), {axis});
    }));
  }
  for (const DType dtype : kLanes) {
    for (const auto& [rows, columns] : {std::pair{701, 5}, {7, 2053}}) {
      const Tensor a = random_bits(dtype, {rows, columns}), b = random_bits(dtype, {columns});
      for (const Tensor& c : {random_bits(dtype, {rows, 1}), random_bits(dtype, {})}) {
        const Tensor c_there = c.rank() == 0 ? c : copy(c, kGpu);
        for (size_t i = 0; i < functions.size(); ++i) {
          EXPECT_EQ(bytes_of(functions[i](copy(a, kGpu), copy(b, kGpu), c_there)),
                    bytes_of(functions[i](a, b, c)))
              << "function " << i << " on " << name(dtype) << to_string(a.shape);
        }
      }
    }
  }
}

TEST_F(Cuda, MixedDTypes) {
  for (const verify::Signature& signature : draw_mixed_signatures(scaled(600))) {
    if (has_seen_enough()) return;
    expect_right(random_case(signature, next_seed(), {.max_bytes = 8 << 10}));
  }
}

TEST_F(Cuda, RandomGraphsAroundEveryLimit) {
  for (int i = 0; i < scaled(300) && !has_seen_enough(); ++i) {
    EXPECT_TRUE(RandomGraph(next_seed(), i % 25 == 0 ? 3000 : 40).passes(kGpu));
  }
}

// A kernel must take such an operand by value, as it cannot read the host's memory.
TEST_F(Cuda, ScalarsOfTheHostInAnyStep) {
  const Fused f = fuse([](const Expr& x, const Expr& z) {
    return add(x, cast(abs(cast(neg(z), DType::complex64)), DType::float16));
  });
  const Tensor x = copy(tensor_of(DType::float16, {1, 2}), kGpu);
  Tensor z = tensor_of(DType::complex128, {3, 4});
  z.shape = z.strides = {};
  EXPECT_TRUE(holds(copy(f(x, z), Device::cpu()), {6, 7}));
  EXPECT_TRUE(holds(copy(f(x, Scalar(-1.5, DType::float4_e2m1)), Device::cpu()), {2.5, 3.5}));
}

TEST_F(Cuda, MoreLayoutsThanOneLaunchHolds) {
  constexpr int kInputs = 16;
  const int64_t shape[] = {3, 3, 3, 3, 3};
  std::vector<Tensor> here, there;
  std::vector<const View*> on_cpu, on_gpu;
  Dims strides = row_major_strides(shape);
  Expr largest = Expr::input(0);
  for (int i = 0; i < kInputs; ++i) {
    here.push_back(random_bits(DType::int16, shape));
    there.push_back(copy(here[i], kGpu));
    for (int skip = 0; skip < 7; ++skip) std::prev_permutation(strides.begin(), strides.end());
    here[i].strides = there[i].strides = strides;
    if (i > 0) largest = maximum(neg(largest), Expr::input(i));
  }
  for (int i = 0; i < kInputs; ++i) {
    on_cpu.push_back(&here[i]);
    on_gpu.push_back(&there[i]);
  }
  const Args cpu_args{on_cpu}, gpu_args{on_gpu};
  for (const Expr& result : {largest, reduce_max(largest, {0, 2, 3})}) {
    const Fused f(result, kInputs);
    EXPECT_EQ(bytes_of(Call(f.op(), gpu_args).run()), bytes_of(Call(f.op(), cpu_args).run()));
  }
}

TEST_F(Cuda, OffsetsBeyond32Bits) {
  constexpr int64_t kRows = 9, kStride = (int64_t{1} << 29) + 3;
  const Tensor memory(DType::float4_e2m1, {kRows * kStride}, kGpu);
  for (const int64_t columns : {50, 20'001}) {
    const View far(memory.data, memory.dtype, {kRows, columns}, {kStride, 1}, kGpu);
    const Tensor near = random_bits(far.dtype, far.shape);
    copy(near, far);
    EXPECT_EQ(bytes_of(neg(far)), bytes_of(neg(near)));
    EXPECT_EQ(bytes_of(cast(far, DType::float32)), bytes_of(cast(near, DType::float32)));
    EXPECT_EQ(bytes_of(reduce_max(far, {1})), bytes_of(reduce_max(near, {1})));
    for (const int64_t step : {1, 2}) {
      const Tensor room(far.dtype, {columns * step}, kGpu);
      const View out(room.data, far.dtype, {columns}, {step}, kGpu);
      reduce_max(far, {0}, false, true, out);
      EXPECT_EQ(bytes_of(out), bytes_of(reduce_max(near, {0})));
    }
  }
}

Error::Kind kind_of_failure(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.kind();
  }
  throw std::logic_error("nothing failed");
}

TEST_F(Cuda, FailuresLeaveTheGpuUsable) {
  const Tensor x = random_bits(DType::int32, {9});
  const Device missing = Device::cuda(cuda::device_count());
  EXPECT_EQ(kind_of_failure([] { return Tensor(DType::uint8, {int64_t{1} << 44}, kGpu); }),
            Error::Kind::memory);
  EXPECT_EQ(kind_of_failure([&] { copy(x, missing); }), Error::Kind::device);
  EXPECT_EQ(kind_of_failure([&] { maximum(x, copy(x, kGpu)); }), Error::Kind::value);
  EXPECT_EQ(bytes_of(neg(copy(x, kGpu))), bytes_of(neg(x)));
}

TEST(NoGpu, IsAnErrorThatSaysWhy) {
  if (cuda::device_count() > 0) GTEST_SKIP() << "needs a machine without a GPU";
  try {
    const Tensor x(DType::uint8, {1}, kGpu);
    FAIL();
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), Error::Kind::device);
    EXPECT_TRUE(std::string_view(error.what()).ends_with(cuda::describe())) << error.what();
  }
}

}  // namespace
}  // namespace ndops::test
