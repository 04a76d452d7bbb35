#include "ops/expr.h"

#include <atomic>

namespace ndops {
namespace {

constexpr int kMaxDepth = 1024;

std::atomic<uint64_t> next_serial = 0;

}  // namespace

Expr::Node::Node() : serial(next_serial.fetch_add(1, std::memory_order_relaxed)) {}

/// Inputs are released by the outermost destructor, so that a deep function needs no deep stack.
Expr::Node::~Node() {
  thread_local std::vector<std::shared_ptr<const Node>>* pending = nullptr;
  if (pending != nullptr) {
    std::ranges::move(inputs, std::back_inserter(*pending));
    return;
  }
  pending = &inputs;
  while (!inputs.empty()) {
    const std::shared_ptr<const Node> last = std::move(inputs.back());
    inputs.pop_back();
  }
  pending = nullptr;
}

Expr Expr::input(int index) {
  auto node = std::make_shared<Node>();
  node->argument = index;
  return Expr(std::move(node));
}

Expr Expr::constant(Number value) {
  auto node = std::make_shared<Node>();
  node->constant = value;
  return Expr(std::move(node));
}

Expr Expr::apply(const Operator& op, std::span<const Expr> inputs, const Args& args,
                 size_t result) {
  const std::string_view function = op.info.function;
  auto node = std::make_shared<Node>();
  node->op = dynamic_cast<const Builtin*>(&op);
  if (node->op == nullptr) {
    fail(Error::Kind::value, "fuse: only operators of the catalogue can be traced");
  }
  if (inputs.size() != op.num_inputs) {
    fail(Error::Kind::value, "{}: got {} tensors; expected {}", function, inputs.size(),
         op.num_inputs);
  }
  if (result >= op.info.outputs.size()) {
    fail(Error::Kind::value, "{}: it has no result number {}", function, result);
  }
  if (std::ranges::all_of(inputs, [](const Expr& x) { return x.node_->constant.has_value(); })) {
    fail(Error::Kind::value, "{}: a number needs a tensor beside it to take its dtype from",
         function);
  }
  for (const Expr& input : inputs) {
    node->inputs.push_back(input.node_);
    node->depth = std::max(node->depth, input.node_->depth + 1);
  }
  if (node->depth > kMaxDepth) {
    fail(Error::Kind::value, "fuse: the function nests more than {} operators", kMaxDepth);
  }
  node->result = result;
  node->attributes = args;
  for (int i = 0; i < Args::kMaxLists; ++i) {
    if (!args.lists[i]) continue;
    node->lists[i].assign(args.lists[i]->begin(), args.lists[i]->end());
    node->attributes.lists[i] = Ints(node->lists[i]);
  }
  return Expr(std::move(node));
}

}  // namespace ndops
