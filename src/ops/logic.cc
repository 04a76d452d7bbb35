// Combining truth values and bits, and choosing by them.

#include "ops/family.h"

namespace ndops {
namespace {

/// With false below true, "and" is the minimum and "or" the maximum.
class Logical final : public Elementwise {
 public:
  constexpr Logical(Extremum which, const Info& info) : Elementwise(info), which_(which) {}

  std::optional<DType> result_dtype(DType, DType) const override { return DType::bool_; }
  Value emit(Builder& program, const Operands& x) const override {
    const Value first = program.truth(x[0]);
    return program.extremum(which_, first, program.truth(x[1]));
  }

 private:
  Extremum which_;
};

constexpr Logical kLogicalAnd(
    Extremum::minimum,
    {"LogicalAnd", "logical_and", "Whether both of each pair are true, with broadcasting",
     R"(The operands meet in one dtype, as for `add`, and any value but zero is true.

>>> ndops.logical_and(numpy.array([0, 2]), 1)
array([False,  True])
)",
     kBinary});

constexpr Logical kLogicalOr(
    Extremum::maximum,
    {"LogicalOr", "logical_or", "Whether either of each pair is true, with broadcasting",
     R"(The operands meet in one dtype, as for `add`, and any value but zero is true.

>>> ndops.logical_or(numpy.array([0, 2]), 0)
array([False,  True])
)",
     kBinary});

class Bitwise final : public Elementwise {
 public:
  constexpr Bitwise(Opcode op, const Info& info) : Elementwise(info), op_(op) {}

  std::optional<DType> result_dtype(DType x, DType) const override {
    return is_integer(x) || x == DType::bool_ ? std::optional(x) : std::nullopt;
  }
  Value emit(Builder& program, const Operands& x) const override {
    if (op_ == Opcode::bitwise_not && x[0].dtype() == DType::bool_) {
      return program.predicate(Opcode::is_zero, x[0], x[0]);
    }
    return program.arithmetic(op_, x[0], x[num_inputs - 1]);
  }

 private:
  Opcode op_;
};

constexpr Bitwise kBitwiseAnd(Opcode::bitwise_and,
                              {"BitwiseAnd", "bitwise_and",
                               "The bits that both of each pair have, with broadcasting",
                               R"(It is `&` in a fused function.

>>> ndops.bitwise_and(numpy.array([5, 6]), 3)
array([1, 2])
)",
                               kBinary, kOneOutput, "and"});

constexpr Bitwise kBitwiseOr(Opcode::bitwise_or,
                             {"BitwiseOr", "bitwise_or",
                              "The bits that either of each pair has, with broadcasting",
                              R"(It is `|` in a fused function.

>>> ndops.bitwise_or(numpy.array([4, 1]), 3)
array([7, 3])
)",
                              kBinary, kOneOutput, "or"});

constexpr Bitwise kBitwiseInvert(Opcode::bitwise_not,
                                 {"Invert", "bitwise_invert", "Flips each element's bits",
                                  R"(It is `~` in a fused function.

>>> ndops.bitwise_invert(numpy.array([True, False]))
array([False,  True])
)",
                                  kUnary, kOneOutput, "invert"});

constexpr auto kWhereParams =
    signature({{.name = "condition", .kind = Param::Kind::tensor, .is_condition = true},
               {"x1", Param::Kind::tensor},
               {"x2", Param::Kind::tensor}});

constexpr struct Where final : Elementwise {
  constexpr Where()
      : Elementwise(
            {"SelectV2", "where", "x1 where the condition is true, and x2 elsewhere",
             R"(`condition` is bool, and all three broadcast. The chosen element's bits are copied.

>>> ndops.where(numpy.array([True, False]), numpy.array([1.0, 2.0]), -numpy.inf)
array([  1., -inf])
)",
             kWhereParams}) {}

  std::optional<DType> result_dtype(DType x, DType) const override { return x; }
  Value emit(Builder& program, const Operands& x) const override {
    return program.select(x[0], x[1], x[2]);
  }
} kWhere;

}  // namespace

NDOPS_BINARY(logical_and, kLogicalAnd)
NDOPS_BINARY(logical_or, kLogicalOr)
NDOPS_BINARY(bitwise_and, kBitwiseAnd)
NDOPS_BINARY(bitwise_or, kBitwiseOr)
NDOPS_UNARY(bitwise_invert, kBitwiseInvert)
NDOPS_LIST(where, kWhere)

Tensor where(const View& condition, const View& x1, const View& x2) {
  return evaluate(kWhere, {}, condition, x1, x2);
}
void where(const View& condition, const View& x1, const View& x2, const View& out) {
  evaluate_into(out, kWhere, {}, condition, x1, x2);
}
Expr where(const Expr& condition, const Expr& x1, const Expr& x2) {
  return trace(kWhere, {}, condition, x1, x2);
}

}  // namespace ndops
