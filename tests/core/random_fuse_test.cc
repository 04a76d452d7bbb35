// Fused functions give what their steps give when the reference runs them one by one.

#include <fmt/core.h>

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
    if (random_.one_in(8)) return compare(minmax(root), thread_counts);
    if (random_.one_in(2)) root = random_.one_in(3) ? search(root) : reduce(root);
    // A reduction in the middle splits the function.
    if (random_.one_in(6)) root = sign(root);
    if (random_.one_in(6)) root = apply("Maximum", {root, reduce(root, true, "ReduceMax")});
    if (random_.one_in(10)) root = apply("Cast", {root}, {.dtype = DType::float32});
    return compare({root}, thread_counts);
  }

  /// A reduction of the Maximum or Minimum of inputs that lie alike, which can be folded one by
  /// one.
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
    const bool is_max = random_.one_in(2);
    const auto join = [&] { return is_max != random_.one_in(8) ? "Maximum" : "Minimum"; };
    const Node pair = apply(join(), {layer(0), layer(1)});
    const Node all = apply(join(), {pair, layer(2)});
    if (random_.one_in(5)) return compare(minmax(all), thread_counts);
    return compare({reduce(all, false, is_max ? "ReduceMax" : "ReduceMin")}, thread_counts);
  }

  /// Steps on one input and scalars, which for a narrow dtype can come to a table of results.
  testing::AssertionResult check_chain(std::span<const int> thread_counts) {
    Node y =
        input(edge_values(random_, dtype_, verify::random_shape(random_, dtype_, -1, limits_)));
    for (int64_t i = random_.between(1, 4); i > 0; --i) {
      const DType dtype = y.value.dtype;
      const auto scalar = [&] { return input(edge_values(random_, dtype, {})); };
      const auto any = static_cast<DType>(random_.between(0, int(DType::complex32) - 1));
      const int64_t kind = random_.between(0, 4);
      y = kind == 0   ? unary(y)
          : kind == 1 ? apply("Cast", {y}, {.flags = {true}, .dtype = any})
          : kind == 2 ? choose(y, unary(y), scalar())
                      : binary(y, scalar());
    }
    if (random_.one_in(4)) y = random_.one_in(2) ? search(y) : reduce(y);
    return compare({y}, thread_counts);
  }

 private:
  struct Node {
    Expr expr;
    Array value;
    std::string text;
  };

  testing::AssertionResult compare(const std::vector<Node>& roots,
                                   std::span<const int> thread_counts) {
    std::vector<Expr> exprs;
    for (const Node& root : roots) {
      exprs.push_back(root.expr);
      case_.expected.push_back(root.value);
    }
    const Fused fused(exprs, static_cast<int>(case_.inputs.size()));
    case_.op = &fused.op();
    add_outs(case_, random_, limits_);
    return passes(case_, thread_counts) << " for " << roots[0].text;
  }

  /// A value of exactly this shape, and of the inputs' dtype.
  Node grow(const List& shape, int64_t depth) {
    for (const Node& node : made_) {
      if (node.value.shape == shape && random_.one_in(6)) return node;
    }
    const int64_t kind = depth == 0 ? 0 : random_.between(1, 10);
    const Node node = kind == 0   ? input(shape)
                      : kind <= 3 ? unary(grow(shape, depth - 1))
                      : kind <= 7 ? combine(shape, depth - 1)
                      : kind == 8 ? slice(shape, depth - 1)
                      : kind == 9 ? strided_slice(shape, depth - 1)
                                  : transpose(shape, depth - 1);
    return made_.emplace_back(node);
  }

  Node input(const Array& x) {
    const auto index = static_cast<int>(case_.inputs.size());
    return {Expr::input(index), add_input(case_, random_, x, limits_), fmt::format("x{}", index)};
  }

  Node input(const List& shape) {
    const int64_t group = random_.pick({1, 16, verify::product(shape)});
    return input(needle_values(random_, dtype_, shape, group, Sought(random_.between(0, 2))));
  }

  Node sign(const Node& x) {
    return apply(takes("Neg", x.value.dtype) && !random_.one_in(3) ? "Neg" : "Abs", {x});
  }

  Node unary(const Node& x) {
    const DType dtype = x.value.dtype;
    return random_.one_in(2) ? sign(x) : apply(random_.pick(operators_on(1, dtype, dtype)), {x});
  }

  /// Half are extrema, which have the most routes.
  Node binary(const Node& a, const Node& b) {
    std::string_view op = random_.one_in(2) ? "Maximum" : "Minimum";
    if (random_.one_in(2)) op = random_.pick(operators_on(2, a.value.dtype, a.value.dtype));
    return random_.one_in(2) ? apply(op, {a, b}) : apply(op, {b, a});
  }

  Node choose(const Node& a, const Node& b, const Node& c) {
    if (random_.one_in(3)) return apply("ClipByValueV2", {a, b, c});
    const Node condition =
        apply(random_.pick(operators_on(2, a.value.dtype, DType::bool_)), {a, c});
    return apply("SelectV2", {condition, b, random_.one_in(2) ? a : c});
  }

  Node combine(const List& shape, int64_t depth) {
    const auto other = [&](int64_t levels) {
      return grow(random_.one_in(3) ? random_broadcast(random_, shape) : shape, levels);
    };
    const Node a = grow(shape, depth), b = other(depth);
    return random_.one_in(4) ? choose(a, b, other(0)) : binary(a, b);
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

  Node strided_slice(List shape, int64_t depth) {
    if (shape.empty())
      return apply("StridedSliceV3", {grow(shape, depth)}, {.lists = {List{}, List{}}});
    const int64_t axis = random_.between(0, std::ssize(shape) - 1),
                  step = random_.pick({-1, -1, 2, -2});
    shape[axis] *= std::abs(step);
    const List begin = {step > 0 ? 1 : -1}, end = {step > 0 ? INT64_MAX : INT64_MIN};
    return apply("StridedSliceV3", {grow(shape, depth)},
                 {.lists = {begin, end, List{axis}, List{step}}});
  }

  Node transpose(const List& shape, int64_t depth) {
    const int rank = static_cast<int>(shape.size());
    const List axes = random_permutation(random_, rank);
    List before(rank);
    for (int k = 0; k < rank; ++k) before[(axes[k] + rank) % rank] = shape[k];
    return apply("Transpose", {grow(before, depth)}, {.lists = {axes}});
  }

  Attributes attributes_for(std::string_view op, const Node& x) {
    return random_attributes(random_, {.op = &op_named(op)}, x.value.shape);
  }

  std::vector<Node> minmax(const Node& x) {
    const Attributes attributes = attributes_for("MinMax", x);
    return {apply("MinMax", {x}, attributes, 0), apply("MinMax", {x}, attributes, 1)};
  }

  Node search(const Node& x) {
    const char* const op = random_.one_in(2) ? "ArgMaxV2" : "ArgMin";
    return x.value.codes.empty() ? x : apply(op, {x}, attributes_for(op, x));
  }

  Node reduce(const Node& x, bool keep_dims = false, const char* op = nullptr) {
    const int rank = static_cast<int>(x.value.shape.size());
    if (op == nullptr && rank >= 2 && random_.one_in(4)) {
      const List block = {random_.pick({1, 1, 3, 16}), random_.pick({2, 5, 16, 32, 128})};
      return apply("AbsMax", {x}, {.lists = {std::nullopt, block}});
    }
    if (op == nullptr)
      op = random_.one_in(3) ? "AbsMax" : random_.one_in(2) ? "ReduceMin" : "ReduceMax";
    return apply(
        op, {x},
        {.lists = {random_axes(random_, rank)}, .flags = {keep_dims || random_.one_in(2), true}});
  }

  static Node apply(std::string_view op, std::initializer_list<Node> inputs,
                    const Attributes& attributes = {}, size_t result = 0) {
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
    return {Expr::apply(op_named(op), exprs, args_of(attributes), result),
            std::move(reference(op, values, attributes)[result]), text + ")"};
  }

  Random random_;
  Limits limits_;
  DType dtype_;
  Case case_;
  std::vector<Node> made_;
};

void check_random_trees(int count, const Limits& limits, std::span<const int> thread_counts,
                        decltype(&RandomTree::check) check = &RandomTree::check) {
  for (int i = 0; i < scaled(count) && !has_seen_enough(); ++i) {
    const auto dtype = static_cast<DType>(i % int(DType::complex32));  // Each real dtype in turn.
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

TEST(Fuse, ChainsOnOneLargeInputOfANarrowDType) {
  using enum DType;
  constexpr DType kNarrow[] = {float8_e4m3fn, float4_e2m1, int8,        hifloat8, float8_e5m2,
                               uint8,         float4_e1m2, float8_e8m0, bool_};
  for (int i = 0; i < scaled(54) && !has_seen_enough(); ++i) {
    RandomTree tree(next_seed(), kNarrow[i % std::size(kNarrow)], {72 << 10, 96 << 10});
    EXPECT_TRUE(tree.check_chain(kOneThread));
  }
}

TEST(Fuse, RandomGraphsAroundEveryLimit) {
  for (int i = 0; i < scaled(1500) && !has_seen_enough(); ++i) {
    set_simd_target(simd_targets()[i % simd_targets().size()]);
    const Override general(cpu::overrides.no_fast_paths, i % 7 == 0);
    EXPECT_TRUE(RandomGraph(next_seed(), i % 25 == 0 ? 3000 : 40).passes()) << simd_target();
  }
  set_simd_target(simd_targets()[0]);
}

}  // namespace
}  // namespace ndops::test
