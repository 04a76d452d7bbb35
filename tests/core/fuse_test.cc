// Fused functions give what their steps give when the reference runs them one by one.

#include <fmt/core.h>

#include <numeric>

#include "random_graph.h"

namespace ndops::test {
namespace {

using verify::Limits;
using verify::Random;

/// Builds a random function of a case's inputs, and its value, side by side.
class RandomTree {
 public:
  RandomTree(uint64_t seed, DType dtype, const Limits& limits)
      : random_(seed), limits_(limits), dtype_(dtype) {
    case_.seed = seed;
  }

  testing::AssertionResult check(std::span<const int> thread_counts) {
    Node root = grow(verify::random_shape(random_, dtype_, -1, limits_), random_.between(1, 4));
    if (random_.one_in(2)) root = reduce(root);
    // A reduction in the middle splits the function.
    if (random_.one_in(6)) root = sign(root);
    if (random_.one_in(6)) root = apply("Maximum", {root, reduce(root, true, "ReduceMax")});
    if (random_.one_in(10)) root = apply("Cast", {root}, {.dtype = DType::float32});
    return compare(root, thread_counts);
  }

  /// A reduction of the Maximum of inputs that lie alike, which can be folded one by one.
  testing::AssertionResult check_alike(std::span<const int> thread_counts) {
    List shape = verify::random_shape(random_, dtype_, random_.between(1, 4), limits_);
    shape.insert(shape.begin(), 3);
    const Node x = input(shape);
    shape[0] = 1;
    const auto layer = [&](int64_t index) {
      List offsets(shape.size());
      offsets[0] = index;
      const Node part = apply("Slice", {x}, {.lists = {offsets, shape}});
      return random_.one_in(3) ? part : sign(part);
    };
    const Node pair = apply("Maximum", {layer(0), layer(1)});
    return compare(reduce(apply("Maximum", {pair, layer(2)}), false, "ReduceMax"), thread_counts);
  }

 private:
  struct Node {
    Expr expr;
    Array value;
    std::string text;
  };

  testing::AssertionResult compare(const Node& root, std::span<const int> thread_counts) {
    const Fused fused(root.expr, static_cast<int>(case_.inputs.size()));
    case_.op = &fused.op();
    case_.expected = root.value;
    add_out(case_, random_, limits_);
    return passes(case_, thread_counts) << " for " << root.text;
  }

  /// A value of exactly this shape.
  Node grow(const List& shape, int64_t depth) {
    for (const Node& node : made_) {
      if (node.value.shape == shape && random_.one_in(6)) return node;
    }
    const int64_t choice = depth == 0 ? 0 : random_.between(1, 6);
    const Node node = choice == 0   ? input(shape)
                      : choice <= 2 ? sign(grow(shape, depth - 1))
                      : choice <= 5 ? combine(shape, depth - 1)
                                    : slice(shape, depth - 1);
    return made_.emplace_back(node);
  }

  Node input(const List& shape) {
    const auto index = static_cast<int>(case_.inputs.size());
    const int64_t group = random_.pick({1, 16, verify::product(shape)});
    const Array x = needle_values(random_, dtype_, shape, group, random_.one_in(2));
    return {Expr::input(index), add_input(case_, random_, x, limits_), fmt::format("x{}", index)};
  }

  Node sign(const Node& x) {
    return apply(takes("Neg", x.value.dtype) && !random_.one_in(3) ? "Neg" : "Abs", {x});
  }

  Node combine(const List& shape, int64_t depth) {
    const Node a = grow(shape, depth);
    const Node b = grow(random_.one_in(3) ? random_broadcast(random_, shape) : shape, depth);
    const std::string_view op = random_.pick(binary_operators(dtype_));
    return random_.one_in(2) ? apply(op, {a, b}) : apply(op, {b, a});
  }

  Node slice(const List& shape, int64_t depth) {
    List larger = shape, offsets(shape.size());
    for (int i = 0; i < 2 && !shape.empty(); ++i) {
      const int64_t axis = random_.between(0, std::ssize(shape) - 1);
      offsets[axis] += random_.between(0, 1);
      larger[axis] = offsets[axis] + shape[axis] + random_.between(0, 1);
    }
    return apply("Slice", {grow(larger, depth)}, {.lists = {offsets, shape}});
  }

  Node reduce(const Node& x, bool keep_dims = false, const char* op = nullptr) {
    const int rank = static_cast<int>(x.value.shape.size());
    if (op == nullptr && rank >= 2 && random_.one_in(4)) {
      const List block = {random_.pick({1, 1, 3, 16}), random_.pick({2, 5, 16, 32, 128})};
      return apply("AbsMax", {x}, {.lists = {std::nullopt, block}});
    }
    if (op == nullptr) op = random_.one_in(3) ? "AbsMax" : "ReduceMax";
    return apply(
        op, {x},
        {.lists = {random_axes(random_, rank)}, .flags = {keep_dims || random_.one_in(2), true}});
  }

  static Node apply(std::string_view op, std::initializer_list<Node> inputs,
                    const Attributes& attributes = {}) {
    std::vector<Expr> exprs;
    std::vector<Array> values;
    std::string text = std::string(op) + "(";
    for (const Node& input : inputs) {
      exprs.push_back(input.expr);
      values.push_back(input.value);
      text += (exprs.size() > 1 ? ", " : "") + input.text;
    }
    for (const auto& list : attributes.lists) {
      if (list) text += ", " + to_string(*list);
    }
    return {Expr::apply(op_named(op), exprs, args_of(attributes)),
            reference(op, values, attributes), text + ")"};
  }

  Random random_;
  Limits limits_;
  DType dtype_;
  Case case_;
  std::vector<Node> made_;
};

void check_random_trees(int count, const Limits& limits, std::span<const int> thread_counts,
                        decltype(&RandomTree::check) check = &RandomTree::check) {
  const auto signatures = signatures_of("Maximum");
  for (int i = 0; i < scaled(count) && !has_seen_enough(); ++i) {
    const DType dtype = signatures[i % signatures.size()].input;
    EXPECT_TRUE((RandomTree(next_seed(), dtype, limits).*check)(thread_counts));
  }
}

TEST(Fuse, SmallRandomTrees) { check_random_trees(3000, {.max_bytes = 2 << 10}, kOneThread); }

TEST(Fuse, RandomTreesAcrossTiles) { check_random_trees(200, {4 << 10, 32 << 10}, kOneThread); }

TEST(Fuse, RandomTreesAcrossThreads) {
  const OnWorkers workers(scaled(19));
  check_random_trees(19, {128 << 10, 256 << 10}, kThreadCounts);
}

TEST(Fuse, ReductionsOfInputsThatLieAlike) {
  check_random_trees(190, {4 << 10, 16 << 10}, kOneThread, &RandomTree::check_alike);
}

TEST(Fuse, RandomGraphsAroundEveryLimit) {
  for (int i = 0; i < scaled(1500) && !has_seen_enough(); ++i) {
    set_simd_target(simd_targets()[i % simd_targets().size()]);
    const Override general(cpu::overrides.no_fast_paths, i % 7 == 0);
    EXPECT_TRUE(RandomGraph(next_seed(), i % 25 == 0 ? 3000 : 40).passes());
  }
  set_simd_target(simd_targets()[0]);
}

/// The plans that `action` runs.
int passes_of(const std::function<void()>& action) {
  static int count;
  count = 0;
  const Override counting(cpu::overrides.on_route, [](cpu::Route) { ++count; });
  action();
  return count;
}

TEST(Fuse, APassEndsOnlyAtAReductionOrALimit) {
  const Tensor x = tensor_of(DType::bfloat16, std::vector<Value>(40, 1));
  const auto chain = [&](int length, auto step) {
    return passes_of([&] {
      fuse([&](const Expr& a) {
        Expr y = slice(a, {0}, {2});
        for (int i = 1; i <= length; ++i) y = step(y, a, i);
        return y;
      })(x);
    });
  };
  const auto another_input = [](const Expr& y, const Expr& a, int i) {
    return maximum(slice(a, {i}, {2}), y);
  };
  EXPECT_EQ(chain(15, another_input), 1);
  EXPECT_EQ(chain(16, another_input), 2);
  const auto two_steps = [](const Expr& y, const Expr&, int i) {
    return cast(y, i % 2 == 0 ? DType::bfloat16 : DType::float16);
  };
  EXPECT_EQ(chain(63, two_steps), 1);
  EXPECT_EQ(chain(64, two_steps), 2);
  EXPECT_EQ(chain(1000, [](const Expr& y, const Expr&, int) { return neg(y); }), 1);
  EXPECT_EQ(chain(40, [](const Expr& y, const Expr&, int) { return add(y, Expr::constant(1.0)); }),
            1);
  EXPECT_EQ(chain(3, [](const Expr& y, const Expr&, int) { return reduce_max(y); }), 3);
}

// Storing `pair` for the last step must not give `left`, which fitted without that, a 17th input.
TEST(Fuse, AValueThatIsStoredLate) {
  const Fused f = fuse([](const Expr& x) {
    const auto part = [&](int i) { return slice(x, {i}, {8}); };
    const Expr pair = maximum(part(0), part(1));
    Expr left = pair, right = part(16);
    for (int i = 0; i < 16; ++i) left = maximum(left, neg(part(i)));
    for (int i = 17; i < 32; ++i) right = maximum(right, part(i));
    return maximum(left, maximum(pair, right));
  });
  std::vector<Value> x(40);
  std::iota(x.begin(), x.end(), 0);
  EXPECT_TRUE(holds(f(tensor_of(DType::float32, x)), {31, 32, 33, 34, 35, 36, 37, 38}));
}

TEST(Fuse, ATupleSharesItsReductionsAndMayOverwriteItsInput) {
  const auto f = fuse([](const Expr& x) {
    const Expr peak = absmax(x);
    return std::tuple(neg(x), add(x, peak), peak);
  });
  const Tensor x = tensor_of(DType::float16, {1, -4});
  EXPECT_EQ(passes_of([&] { f(x); }), 3);
  const auto [negated, shifted, peak] = f(x);
  EXPECT_TRUE(holds(negated, {-1, 4}) && holds(shifted, {5, 0}) && holds(peak, {4}));

  const View* inputs[] = {&x};
  const Args args{inputs};
  const Call call(f.op(), args);
  const View *in_place[] = {&x, &negated, &peak}, *twice[] = {&shifted, &shifted, &peak};
  EXPECT_TRUE(refuses([&] { call.run_all(twice); }, Error::Kind::value, {"same out"}));
  EXPECT_TRUE(refuses([&] { call.run(); }, Error::Kind::value, {"3 results"}));
  call.run_all(in_place);
  EXPECT_TRUE(holds(x, {-1, 4}) && holds(negated, {5, 0}));
}

TEST(Fuse, ANumberTakesTheDTypeThatItMeets) {
  const Fused f = fuse([](const Expr& w, const Expr& eps) {
    return maximum(cast(w, DType::float32), abs(neg(eps)));
  });
  EXPECT_TRUE(holds(f(tensor_of(DType::float16, {0}), Scalar(1e-12)), {1e-12F}));
  EXPECT_TRUE(refuses([&] { f(tensor_of(DType::float16, {0}), Scalar(INT64_MIN)); },
                      Error::Kind::value, {"neg", "does not fit int64"}));
}

#if !defined(NDOPS_SANITIZED)
TEST(Fuse, ADeepFunctionNeedsNoDeepStack) {
  on_stack_of(64 << 10, [] {
    const Fused f = fuse([](const Expr& a) {
      Expr y = a;
      for (int i = 0; i < 511; ++i) y = maximum(neg(y), a);
      return absmax(y, Block{7, 7});
    });
    Tensor x = reserve_zeros(DType::float4_e2m1, {300, 300});
    x.strides = {1, 300};
    EXPECT_TRUE(holds(reduce_max(f(x)), {0}));
  });
}
#endif

TEST(Fuse, OneFunctionServesAnyShapeAndDType) {
  const Fused f =
      fuse([](const Expr& a, const Expr& b) { return reduce_max(maximum(neg(a), abs(b))); });
  EXPECT_TRUE(holds(f(tensor_of(DType::int8, {-9, 2}), tensor_of(DType::int8, {-3})), {9}));
  EXPECT_TRUE(
      holds(f(tensor_of(DType::hifloat8, {1}), tensor_of(DType::hifloat8, {2, -16, 3})), {16}));
}

TEST(Fuse, AConstantTakesTheOtherOperandsDType) {
  const Fused relu = fuse([](const Expr& x) { return maximum(x, Expr::constant(int64_t{0})); });
  EXPECT_TRUE(holds(relu(tensor_of(DType::float4_e2m1, {-1, 3, -0.0})), {0, 3, 0}));
  EXPECT_TRUE(holds(relu(tensor_of(DType::int64, {-1, 3})), {0, 3}));
}

TEST(Fuse, ComplexInputs) {
  const Tensor z = tensor_of(DType::complex64, {3, 4, -5, 12, 0, 1});
  EXPECT_TRUE(holds(fuse([](const Expr& x) { return neg(slice(x, {1}, {1})); })(z), {5, -12}));
  EXPECT_TRUE(holds(fuse([](const Expr& x) { return reduce_max(neg(abs(neg(x)))); })(z), {-1}));
  EXPECT_TRUE(holds(fuse([](const Expr& x) { return absmax(neg(x)); })(z), {13}));
}

// Unless a shared value is computed once, this takes 2^100 steps.
TEST(Fuse, ALongChainOfSharedValues) {
  const Fused f = fuse([](Expr x) {
    for (int i = 0; i < 100; ++i) x = neg(maximum(x, neg(x)));
    return x;
  });
  EXPECT_TRUE(holds(f(tensor_of(DType::float16, {1, -2})), {-1, -2}));
}

TEST(Fuse, MoreInputsThanOnePassTakes) {
  constexpr int kInputs = 50;
  const Fused f = fuse([](const Expr& x) {
    Expr y = slice(x, {0}, {2});
    for (int i = 1; i < kInputs; ++i) y = maximum(y, slice(x, {2 * i}, {2}));
    return y;
  });
  for (int winner = 0; winner < 2 * kInputs; winner += 2) {
    std::vector<Value> x(size_t{2} * kInputs, 1);
    x[winner] = 7;
    EXPECT_TRUE(holds(f(tensor_of(DType::int16, x)), {7, 1})) << winner;
  }
}

TEST(Fuse, AStepsErrorIsTheFunctionsError) {
  const Fused f =
      fuse([](const Expr& a, const Expr& b) { return reduce_max(maximum(neg(a), b), {1}); });
  const Tensor x(DType::float32, {3}), flags(DType::bool_, {3, 3});
  EXPECT_TRUE(refuses([&] { f(x, x); }, Error::Kind::axis, {"reduce_max", "(3,)"}));
  EXPECT_TRUE(refuses([&] { f(flags, flags); }, Error::Kind::dtype, {"neg", "bool"}));
  EXPECT_TRUE(refuses([&] { f(x); }, Error::Kind::value, {"1", "2"}));
}

}  // namespace
}  // namespace ndops::test
