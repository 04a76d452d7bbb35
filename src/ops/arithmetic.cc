// Arithmetic whose result is the exact one, rounded once.

#include "ops/family.h"

namespace ndops {
namespace {

class Arithmetic final : public Elementwise {
 public:
  constexpr Arithmetic(Opcode op, const Info& info) : Elementwise(info), op_(op) {}

  std::optional<DType> result_dtype(DType x, DType) const override {
    const bool takes_integers = op_ != Opcode::divide && op_ != Opcode::sqrt;
    const bool takes = is_integer(x) ? takes_integers : is_float(x) && x != DType::float8_e8m0;
    return takes ? std::optional(x) : std::nullopt;
  }
  Value emit(Builder& program, const Operands& x) const override {
    return program.arithmetic(op_, x[0], x[num_inputs - 1]);
  }

 private:
  Opcode op_;
};

constexpr Arithmetic kAdd(Opcode::add,
                          {"Add", "add", "The sum of each pair, with broadcasting",
                           R"(The exact result is rounded once, as `cast` rounds. Integers wrap.

>>> ndops.add(numpy.array([-2, 127], "int8"), 1)
array([  -1, -128], dtype=int8)
)",
                           kBinary, kOneOutput, "add", "AddV2"});

constexpr Arithmetic kSubtract(
    Opcode::subtract, {"Sub", "subtract", "The difference of each pair, with broadcasting",
                       R"(The exact result is rounded once, as `cast` rounds. Integers wrap.

>>> ndops.subtract(numpy.array([5, 0], "uint8"), 1)
array([  4, 255], dtype=uint8)
)",
                       kBinary, kOneOutput, "sub"});

constexpr Arithmetic kMultiply(
    Opcode::multiply, {"Mul", "multiply", "The product of each pair, with broadcasting",
                       R"(The exact result is rounded once, as `cast` rounds. Integers wrap.

>>> ndops.multiply(numpy.array([3, -8], "float16"), 0.5)
array([ 1.5, -4. ], dtype=float16)
)",
                       kBinary, kOneOutput, "mul"});

constexpr Arithmetic kDivide(
    Opcode::divide,
    {"RealDiv", "divide", "The quotient of each pair, with broadcasting",
     R"(The exact result is rounded once, as `cast` rounds. Cast integers to a float first.

>>> ndops.divide(3, numpy.array([2.0, -0.0]))
array([ 1.5, -inf])
)",
     kBinary, kOneOutput, "truediv", "Div"});

constexpr Arithmetic kSqrt(
    Opcode::sqrt,
    {"Sqrt", "sqrt", "The square root of each element",
     R"(The exact result is rounded once, as `cast` rounds. Cast integers to a float first.

>>> ndops.sqrt(numpy.array([2.25, -1.0]))
array([1.5, nan])
)",
     kUnary});

constexpr Arithmetic kSign(Opcode::signum, {"Sign", "sign", "The sign of each element: -1, 0 or 1",
                                            R"(Both zeros give +0, and NaN stays NaN.

>>> ndops.sign(numpy.array([-2.5, -0.0, 7.0]))
array([-1.,  0.,  1.])
)",
                                            kUnary});

}  // namespace

NDOPS_BINARY(add, kAdd)
NDOPS_BINARY(subtract, kSubtract)
NDOPS_BINARY(multiply, kMultiply)
NDOPS_BINARY(divide, kDivide)
NDOPS_UNARY(sqrt, kSqrt)
NDOPS_UNARY(sign, kSign)

}  // namespace ndops
