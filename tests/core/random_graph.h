#pragma once

#include "support.h"

namespace ndops::test {

/// A random fused function of mixed dtypes, with shared values, numbers and several results. Its
/// size is drawn around the limits of a pass: its inputs, its steps, and the values that wait.
class RandomGraph {
 public:
  RandomGraph(uint64_t seed, int64_t most_columns);

  /// Whether each result on `device` is what the reference gives step by step.
  testing::AssertionResult passes(Device device = {});

 private:
  struct Node {
    Expr expr;
    Array value;
  };

  Node argument(DType dtype, const List& shape);
  Node leaf();
  Node operand();
  Node unary(const Node& x);
  Node binary(const Node& a, Node b);
  Node choice(const Node& a, const Node& b, DType common);
  Node closing_reduction(const Node& x);
  Node with_number(const Node& x);
  static Node apply(std::string_view op, std::initializer_list<Node> inputs,
                    const Attributes& attributes = {}, size_t result = 0);

  uint64_t seed_;
  verify::Random random_;
  List shape_;
  std::vector<DType> dtypes_;
  std::vector<Tensor> arguments_;
  std::vector<Node> nodes_, results_;
};

}  // namespace ndops::test
