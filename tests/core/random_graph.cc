#include "random_graph.h"

namespace ndops::test {

RandomGraph::RandomGraph(uint64_t seed, int64_t most_columns)
    : seed_(seed), random_(seed), shape_{random_.between(1, 3), random_.between(1, most_columns)} {
  // Complex Abs is only within an ulp, so the real dtypes, which come first, are drawn.
  for (int64_t i = random_.pick({1, 2, 4}); i > 0; --i) {
    dtypes_.push_back(static_cast<DType>(random_.between(0, int(DType::complex32) - 1)));
  }
  // Values that are made first and used last must all wait.
  for (int64_t i = random_.pick({0, 0, 13, 18}); i >= 0; --i) nodes_.push_back(unary(leaf()));
  const std::vector<Node> early = nodes_;
  const int64_t leaf_rarity = random_.pick({1, 3, 30});
  Node chain = early[0];
  for (const Node& node : early) chain = binary(chain, node);
  for (int64_t i = random_.pick({2, 8, 17, 34, 70, 140}); i > 0; --i) {
    const int64_t kind = random_.between(0, 9);
    const Node x = random_.one_in(5) ? operand() : chain;
    nodes_.push_back(kind < 3   ? unary(x)
                     : kind < 4 ? with_number(x)
                                : binary(x, random_.one_in(leaf_rarity) ? leaf() : operand()));
    chain = random_.one_in(4) ? binary(nodes_.back(), chain) : nodes_.back();
  }
  for (const Node& node : early) chain = binary(node, chain);
  results_ = {chain};
  for (int64_t i = random_.pick({0, 0, 1, 3}); i > 0; --i) results_.push_back(operand());
  if (random_.one_in(3)) results_.push_back(closing_reduction(chain));
  if (random_.one_in(8)) results_.push_back(apply("Cast", {chain}, {.dtype = DType::complex64}));
  std::swap(results_[0], results_[random_.between(0, std::ssize(results_) - 1)]);
}

RandomGraph::Node RandomGraph::argument(DType dtype, const List& shape) {
  Array x = edge_values(random_, dtype, shape);
  // Over many steps, NaN and the infinities would take over every element.
  for (Code& code : x.codes) {
    if (!random_.one_in(50))
      code = verify::code_of(dtype, Value(random_.between(-40, 40)) / 8, true);
  }
  arguments_.push_back(tensor_of(x));
  return {Expr::input(static_cast<int>(arguments_.size()) - 1), x};
}

RandomGraph::Node RandomGraph::leaf() {
  const DType dtype = random_.pick(dtypes_);
  const auto [rows, columns] = std::pair(shape_[0], shape_[1]);
  if (random_.one_in(10)) return apply("Transpose", {unary(argument(dtype, {columns, rows}))});
  if (random_.one_in(10)) {
    const Node wider = unary(argument(dtype, {rows, 2 * columns}));
    return apply("StridedSliceV3", {wider},
                 {.lists = {List{1}, List{INT64_MAX}, List{1}, List{2}}});
  }
  if (random_.one_in(4)) {
    const Node wider = unary(argument(dtype, {rows, columns + 2}));
    return apply("Slice", {wider}, {.lists = {List{0, random_.between(0, 2)}, List{-1, columns}}});
  }
  const List shapes[] = {shape_, shape_, {1, columns}, {rows, 1}};
  return argument(dtype, random_.pick(shapes));
}

RandomGraph::Node RandomGraph::operand() { return random_.pick(nodes_); }

RandomGraph::Node RandomGraph::unary(const Node& x) {
  const DType dtype = x.value.dtype;
  if (random_.one_in(40)) {
    return apply(random_.one_in(2) ? "ReduceMax" : "ReduceMin", {x},
                 {.lists = {List{0}}, .flags = {true, true}});
  }
  if (random_.one_in(40)) {
    const List axis = {random_.between(0, 1)};
    return apply("StridedSliceV3", {x}, {.lists = {List{-1}, List{INT64_MIN}, axis, List{-1}}});
  }
  if (random_.one_in(2)) {
    return apply("Cast", {x}, {.flags = {random_.one_in(2)}, .dtype = random_.pick(dtypes_)});
  }
  if (random_.one_in(2)) {
    const std::string_view op = random_.pick(operators_on(1, dtype, dtype));
    return apply(op, {op == "Sqrt" ? apply("Abs", {x}) : x});
  }
  return apply(takes("Neg", dtype) && !random_.one_in(3) ? "Neg" : "Abs", {x});
}

RandomGraph::Node RandomGraph::binary(const Node& a, Node b) {
  if (!verify::promoted(a.value.dtype, b.value.dtype)) {
    b = apply("Cast", {b}, {.flags = {true}, .dtype = a.value.dtype});
  }
  const DType common = *verify::promoted(a.value.dtype, b.value.dtype);
  if (random_.one_in(5)) return choice(a, b, common);
  // A bool keeps little of the steps before it, so few results are bool.
  const std::string_view op =
      random_.pick(operators_on(2, common, random_.one_in(40) ? DType::bool_ : common));
  return random_.one_in(2) ? apply(op, {a, b}) : apply(op, {b, a});
}

/// A step of three operands, the third of which is made from another value.
RandomGraph::Node RandomGraph::choice(const Node& a, const Node& b, DType common) {
  const Node other = apply("Cast", {operand()}, {.flags = {true}, .dtype = common});
  if (random_.one_in(3)) return apply("ClipByValueV2", {a, b, other});
  const Node condition =
      random_.one_in(4) ? apply(random_.pick(operators_on(1, common, DType::bool_)), {other})
                        : apply(random_.pick(operators_on(2, common, DType::bool_)), {a, other});
  return apply("SelectV2", {condition, a, b});
}

RandomGraph::Node RandomGraph::closing_reduction(const Node& x) {
  constexpr const char* kOperators[] = {"AbsMax", "ReduceMax", "ReduceMin",
                                        "MinMax", "ArgMaxV2",  "ArgMin"};
  const std::string_view op = random_.pick(kOperators);
  Attributes attributes;
  if (!random_.one_in(4)) attributes.lists[0] = List{random_.between(-2, -1)};
  if (op != "MinMax") return apply(op, {x}, attributes);
  if (!random_.one_in(4)) results_.push_back(apply(op, {x}, attributes, 0));
  return apply(op, {x}, attributes, 1);
}

RandomGraph::Node RandomGraph::with_number(const Node& x) {
  const DType dtype = x.value.dtype;
  const double number = is_float(dtype) ? static_cast<double>(random_.between(1, 17)) / 10 : 1;
  return binary(x, {Expr::constant(number), {dtype, {}, {verify::code_of(dtype, number)}}});
}

RandomGraph::Node RandomGraph::apply(std::string_view op, std::initializer_list<Node> inputs,
                                     const Attributes& attributes, size_t result) {
  std::vector<Expr> exprs;
  std::vector<Array> values;
  for (const Node& input : inputs) {
    exprs.push_back(input.expr);
    values.push_back(input.value);
  }
  return {Expr::apply(op_named(op), exprs, args_of(attributes), result),
          std::move(reference(op, values, attributes)[result])};
}

testing::AssertionResult RandomGraph::passes(Device device) {
  std::vector<Expr> exprs;
  std::vector<const View*> inputs;
  exprs.reserve(results_.size());
  inputs.reserve(arguments_.size());
  for (const Node& result : results_) exprs.push_back(result.expr);
  for (Tensor& x : arguments_) inputs.push_back(&(x = copy(x, device)));
  const Fused fused(exprs, static_cast<int>(inputs.size()));
  const Args args{inputs};
  const std::vector<Tensor> got = Call(fused.op(), args).run_all();
  for (size_t i = 0; i < got.size(); ++i) {
    const Array& expected = results_[i].value;
    testing::AssertionResult same = holds(copy(got[i], Device::cpu()), values_of(expected));
    if (!same) return same << " in result " << i << " of seed " << seed_;
    if (got[i].dtype != expected.dtype || got[i].shape != Dims(expected.shape)) {
      return testing::AssertionFailure()
             << "the dtype or shape of result " << i << " of seed " << seed_;
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace ndops::test
