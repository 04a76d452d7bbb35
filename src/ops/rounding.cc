// Rounding to whole numbers.

#include "ops/family.h"

namespace ndops {
namespace {

class Rounding final : public Elementwise {
 public:
  constexpr Rounding(Opcode op, const Info& info) : Elementwise(info), op_(op) {}

  std::optional<DType> result_dtype(DType x, DType) const override {
    if (x == DType::float8_e8m0 || (is_complex(x) && op_ != Opcode::round)) return std::nullopt;
    return x;
  }
  Value emit(Builder& program, const Operands& x) const override {
    return is_float(real_part(x[0].dtype())) ? program.arithmetic(op_, x[0], x[0]) : x[0];
  }

 private:
  Opcode op_;
};

constexpr auto kTruncParams =
    signature({{.name = "input_x", .kind = Param::Kind::tensor, .alias = "x"}});
constexpr Output kTruncOutputs[] = {{"output_y"}};

constexpr Rounding kRound(
    Opcode::round,
    {"Rint", "round", "The nearest whole number, with ties to even",
     R"(The result has the dtype of `x`, and a zero keeps its sign. Complex parts round apart.

>>> ndops.round(numpy.array([-0.5, 1.5, 2.5]))
array([-0.,  2.,  2.])
)",
     kUnary, kOneOutput, "", "Round"});

constexpr Rounding kFloor(Opcode::floor,
                          {"Floor", "floor", "Rounds each element down to a whole number",
                           R"(The result has the dtype of `x`, and a zero keeps its sign.

>>> ndops.floor(numpy.array([-0.5, 1.5]))
array([-1.,  1.])
)",
                           kUnary});

constexpr Rounding kCeil(Opcode::ceil,
                         {"Ceil", "ceil", "Rounds each element up to a whole number",
                          R"(The result has the dtype of `x`, and a zero keeps its sign.

>>> ndops.ceil(numpy.array([-0.5, 1.5]))
array([-0.,  2.])
)",
                          kUnary});

constexpr Rounding kTrunc(Opcode::trunc,
                          {"Trunc", "trunc", "Rounds each element towards zero",
                           R"(The result has the dtype of `x`, and a zero keeps its sign.

>>> ndops.trunc(numpy.array([-1.5, 1.5]))
array([-1.,  1.])
)",
                           kTruncParams, kTruncOutputs});

}  // namespace

NDOPS_UNARY(round, kRound)
NDOPS_UNARY(floor, kFloor)
NDOPS_UNARY(ceil, kCeil)
NDOPS_UNARY(trunc, kTrunc)

}  // namespace ndops
