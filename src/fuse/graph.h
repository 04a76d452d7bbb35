#pragma once

#include <vector>

#include "ndops/fuse.h"

// A traced function.
namespace ndops {

struct Expr::Node {
  const Operator* op = nullptr;  ///< Null for an argument or a constant.
  std::vector<std::shared_ptr<const Node>> inputs;
  Args attributes;  ///< Its lists point into `lists`.
  Dims lists[2];
  int argument = -1;
  std::optional<Number> constant;
  int depth = 0;
};

/// A node, with its inputs as positions in the graph.
struct Vertex {
  std::shared_ptr<const Expr::Node> node;
  std::vector<int> inputs;
  int sibling = -1;  ///< For a constant: the vertex whose dtype it takes.

  Operator::Role role() const {
    return node->op == nullptr ? Operator::Role::other : node->op->info.role;
  }
};

/// Each vertex comes after its inputs and its sibling, so the result is last.
using Graph = std::vector<Vertex>;

Graph flatten(const std::shared_ptr<const Expr::Node>& result, int num_arguments);

}  // namespace ndops
