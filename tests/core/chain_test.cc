// Steps on float32, float16 and bfloat16 that run in registers.

#include "cpu/chain.h"
#include "plan/builder.h"
#include "support.h"

namespace ndops::test {
namespace {

using enum DType;
constexpr DType kFloats[] = {float32, float16, bfloat16};

TEST(Chain, TakesTheFirstStepsThatItCan) {
  Plan plan;
  plan.num_inputs = 1;
  plan.in[0].dtype = bfloat16;
  Builder program(plan.program);
  const ndops::Value x = Builder::input(0, bfloat16);
  program.store(program.cast(program.arithmetic(Opcode::multiply, x, x), int8));
  on_each_target([&] {
    cpu::Scratch scratch;
    const cpu::Chain* chain = cpu::Chain::compile(plan, 0, scratch);
    // The product and its decoding, but not the encoding as an integer.
    EXPECT_EQ(chain != nullptr ? chain->num_steps() : 0, simd_target().starts_with("sse") ? 0 : 2);
  });
}

/// A traced value, and what the reference makes of it.
struct Node {
  Expr expr;
  Array value;
};

Node step(std::string_view op, const std::vector<Node>& inputs, const Attributes& attributes = {}) {
  std::vector<Expr> exprs;
  std::vector<Array> values;
  for (const Node& input : inputs) {
    exprs.push_back(input.expr);
    values.push_back(input.value);
  }
  return {Expr::apply(op_named(op), exprs, args_of(attributes)),
          reference(op, values, attributes)[0]};
}

/// Values are used twice and kept waiting, and may be left for a step or a reduction after the
/// chain.
Node random_steps(verify::Random& random, std::vector<Node> nodes) {
  constexpr const char* kUnary[] = {"Neg",  "Abs",   "Neg",  "Sign", "Sqrt",
                                    "Rint", "Floor", "Ceil", "Trunc"};
  constexpr const char* kBinary[] = {"Add", "Sub", "Mul", "RealDiv", "Maximum", "Minimum"};
  const auto earlier = [&] {
    const Node& x = random.pick(nodes);
    return random.one_in(4) ? step("Neg", {x}) : x;
  };
  for (int64_t i = random.between(1, 10); i > 0; --i) {
    std::vector<Node> inputs = {random.one_in(4) ? earlier() : nodes.back()};
    if (random.one_in(4)) {
      nodes.push_back(step("Cast", inputs, {.dtype = random.pick(kFloats)}));
    } else if (random.one_in(3)) {
      nodes.push_back(step(random.pick(kUnary), inputs));
    } else {
      inputs.insert(inputs.begin() + random.between(0, 1), earlier());
      nodes.push_back(step(random.pick(kBinary), inputs));
    }
  }
  Node last = nodes.back();
  if (random.one_in(2)) return last;
  if (random.one_in(2)) return step("SelectV2", {step("Less", {last, earlier()}), last, earlier()});
  return step(random.one_in(2) ? "ReduceMin" : "ArgMaxV2", {last},
              {.lists = {List{random.between(0, 1)}}});
}

TEST(Chain, GivesWhatTheStepsGiveApart) {
  for (int i = 0; i < scaled(1000) && !has_seen_enough(); ++i) {
    const uint64_t seed = next_seed();
    verify::Random random(seed);
    const Override cache(cpu::overrides.cache_bytes, random.pick({0, 32 << 20}));
    const int64_t columns = random.pick({7, 300, 1600}) + random.between(0, 70),
                  rows = 1200 / columns + 2;
    const List shapes[] = {{rows, columns}, {rows, columns}, {1, columns}, {rows, 1}, {1, 1}};
    std::vector<Node> nodes;
    std::vector<Tensor> tensors;
    for (int input = 0; input < 3; ++input) {
      const Array x =
          edge_values(random, random.pick(kFloats), input == 2 ? shapes[0] : random.pick(shapes));
      nodes.push_back({Expr::input(input), x});
      tensors.push_back(tensor_of(x));
    }
    const Node result = random_steps(random, nodes);
    const Fused fused(result.expr, 3);
    const std::vector<Value> expected = values_of(result.value);
    on_each_target([&] {
      EXPECT_TRUE(holds(fused(tensors[0], tensors[1], tensors[2]), expected))
          << simd_target() << ", seed " << seed;
    });
  }
}

}  // namespace
}  // namespace ndops::test
