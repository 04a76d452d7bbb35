#pragma once

#include <vector>

#include "ops/family.h"

namespace ndops {

/// One recorded call, argument or constant of a traced function.
struct Expr::Node {
  const Builtin* op = nullptr;  ///< Null for an argument or a constant.
  size_t result = 0;
  std::vector<std::shared_ptr<const Node>> inputs;
  Args attributes;  ///< Its lists point into `lists`.
  std::vector<int64_t> lists[Args::kMaxLists];
  int argument = -1;
  std::optional<Number> constant;
  int depth = 0;
  uint64_t serial;  ///< Rises in the order in which the function made its calls.

  Node();
  ~Node();
  Node(const Node&) = delete;
};

}  // namespace ndops
