#pragma once

#include <vector>

#include "ops/expr.h"

namespace ndops {

/// A node, with its inputs as positions in the graph.
struct Vertex {
  std::shared_ptr<const Expr::Node> node;
  std::vector<int> inputs;
  /// The node's operator, under its family.
  const Elementwise* elementwise = nullptr;
  const Selection* selection = nullptr;
  const Reduction* reduction = nullptr;
};

/// A traced function.
struct Graph {
  /// In the order in which the function made them, so each comes after its inputs.
  std::vector<Vertex> vertices;
  std::vector<int> results;

  /// Keeps what `roots` need. Equal constants become one vertex.
  Graph(std::span<const std::shared_ptr<const Expr::Node>> roots, int num_arguments);

  const Vertex& operator[](int index) const { return vertices[index]; }
  int size() const { return static_cast<int>(vertices.size()); }
};

}  // namespace ndops
