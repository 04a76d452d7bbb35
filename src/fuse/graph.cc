#include "fuse/graph.h"

#include <unordered_map>

#include "core/fail.h"

namespace ndops {
namespace {

/// Walks and destructors recurse, so this bounds the stack.
constexpr int kMaxDepth = 1024;

using NodePtr = std::shared_ptr<const Expr::Node>;

struct Flattener {
  int num_arguments;
  Graph graph;
  std::unordered_map<const Expr::Node*, int> seen;

  int push(Vertex vertex) {
    graph.push_back(std::move(vertex));
    return static_cast<int>(graph.size()) - 1;
  }

  int add(const NodePtr& node) {
    if (const auto found = seen.find(node.get()); found != seen.end()) return found->second;
    if (node->op == nullptr && (node->argument < 0 || node->argument >= num_arguments)) {
      fail(Error::Kind::value, "fuse: the result must come from the function's {} arguments alone",
           num_arguments);
    }
    Vertex vertex = {node};
    for (const NodePtr& input : node->inputs) {
      vertex.inputs.push_back(input->constant ? -1 : add(input));
    }
    for (size_t i = 0; i < vertex.inputs.size(); ++i) {
      if (vertex.inputs[i] < 0)
        vertex.inputs[i] = push({node->inputs[i], {}, vertex.inputs[1 - i]});
    }
    return seen[node.get()] = push(std::move(vertex));
  }
};

}  // namespace

Expr Expr::input(int index) { return Expr(std::make_shared<Node>(Node{.argument = index})); }

Expr Expr::constant(Number value) { return Expr(std::make_shared<Node>(Node{.constant = value})); }

Expr Expr::apply(const Operator& op, std::span<const Expr> inputs, const Args& args) {
  if (std::ranges::find(catalogue(), &op) == catalogue().end()) {
    fail(Error::Kind::value, "fuse: only operators of the catalogue can be traced");
  }
  const auto expected = std::ranges::count(op.info.params, Param::Kind::tensor, &Param::kind);
  if (std::ssize(inputs) != expected) {
    fail(Error::Kind::value, "{}: got {} tensors; expected {}", op.info.function, inputs.size(),
         expected);
  }
  auto node = std::make_shared<Node>(Node{.op = &op, .attributes = args});
  int constants = 0;
  for (const Expr& input : inputs) {
    node->inputs.push_back(input.node_);
    node->depth = std::max(node->depth, input.node_->depth + 1);
    constants += input.node_->constant.has_value();
  }
  if (constants > (op.info.role == Operator::Role::combine ? 1 : 0)) {
    fail(Error::Kind::value, "{}: a number needs a tensor beside it to take its dtype from",
         op.info.function);
  }
  if (node->depth > kMaxDepth) {
    fail(Error::Kind::value, "fuse: the function nests more than {} operators", kMaxDepth);
  }
  for (int i = 0; i < 2; ++i) {
    if (args.lists[i]) node->attributes.lists[i] = node->lists[i] = *args.lists[i];
  }
  return Expr(std::move(node));
}

Graph flatten(const NodePtr& result, int num_arguments) {
  Flattener flattener = {num_arguments};
  flattener.add(result);
  return std::move(flattener.graph);
}

}  // namespace ndops
