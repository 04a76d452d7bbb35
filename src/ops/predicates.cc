// Comparisons, and tests of one element.

#include "ops/family.h"

namespace ndops {
namespace {

enum class Variant : uint8_t { plain, negated, swapped };

class Predicate final : public Elementwise {
 public:
  constexpr Predicate(Opcode op, Variant variant, const Info& info)
      : Elementwise(info), op_(op), variant_(variant) {}

  std::optional<DType> result_dtype(DType x, DType) const override {
    const bool needs_order = op_ == Opcode::less || op_ == Opcode::less_equal;
    return needs_order && is_complex(x) ? std::nullopt : std::optional(DType::bool_);
  }
  Value emit(Builder& program, const Operands& x) const override {
    if (variant_ == Variant::swapped) return program.predicate(op_, x[1], x[0]);
    return program.predicate(op_, x[0], x[num_inputs - 1], variant_ == Variant::negated);
  }

 private:
  Opcode op_;
  Variant variant_;
};

constexpr Predicate kEqual(Opcode::equal, Variant::plain,
                           {"Equal", "equal", "Whether x1 == x2, with broadcasting",
                            R"(Any comparison with NaN is false, and -0 equals +0.

>>> ndops.equal(numpy.array([-0.0, 1.0, numpy.nan]), 0)
array([ True, False, False])
)",
                            kBinary, kOneOutput, "eq"});

constexpr Predicate kNotEqual(Opcode::equal, Variant::negated,
                              {"NotEqual", "not_equal", "Whether x1 != x2, with broadcasting",
                               R"(NaN is unequal to everything, and -0 equals +0.

>>> ndops.not_equal(numpy.array([-0.0, 1.0, numpy.nan]), 0)
array([False,  True,  True])
)",
                               kBinary, kOneOutput, "ne"});

constexpr Predicate kLess(Opcode::less, Variant::plain,
                          {"Less", "less", "Whether x1 < x2, with broadcasting",
                           R"(Any comparison with NaN is false, and -0 equals +0.

>>> ndops.less(numpy.array([-0.0, 1.0, numpy.nan]), 0)
array([False, False, False])
)",
                           kBinary, kOneOutput, "lt"});

constexpr Predicate kLessEqual(Opcode::less_equal, Variant::plain,
                               {"LessEqual", "less_equal", "Whether x1 <= x2, with broadcasting",
                                R"(Any comparison with NaN is false, and -0 equals +0.

>>> ndops.less_equal(numpy.array([-0.0, 1.0, numpy.nan]), 0)
array([ True, False, False])
)",
                                kBinary, kOneOutput, "le"});

constexpr Predicate kGreater(Opcode::less, Variant::swapped,
                             {"Greater", "greater", "Whether x1 > x2, with broadcasting",
                              R"(Any comparison with NaN is false, and -0 equals +0.

>>> ndops.greater(numpy.array([-0.0, 1.0, numpy.nan]), 0)
array([False,  True, False])
)",
                              kBinary, kOneOutput, "gt"});

constexpr Predicate kGreaterEqual(Opcode::less_equal, Variant::swapped,
                                  {"GreaterEqual", "greater_equal",
                                   "Whether x1 >= x2, with broadcasting",
                                   R"(Any comparison with NaN is false, and -0 equals +0.

>>> ndops.greater_equal(numpy.array([-0.0, 1.0, numpy.nan]), 0)
array([ True,  True, False])
)",
                                   kBinary, kOneOutput, "ge"});

constexpr Predicate kIsNan(Opcode::is_nan, Variant::plain,
                           {"IsNan", "isnan", "Whether each element is NaN",
                            R"(A complex number is if either part is.

>>> ndops.isnan(numpy.array([1.0, -numpy.inf, numpy.nan]))
array([False, False,  True])
)",
                            kUnary});

constexpr Predicate kIsInf(Opcode::is_inf, Variant::plain,
                           {"IsInf", "isinf", "Whether each element is infinite",
                            R"(A complex number is if either part is.

>>> ndops.isinf(numpy.array([1.0, -numpy.inf, numpy.nan]))
array([False,  True, False])
)",
                            kUnary});

constexpr Predicate kIsFinite(Opcode::is_inf_or_nan, Variant::negated,
                              {"IsFinite", "isfinite",
                               "Whether each element is neither infinite nor NaN",
                               R"(A complex number is if both parts are.

>>> ndops.isfinite(numpy.array([1.0, -numpy.inf, numpy.nan]))
array([ True, False, False])
)",
                               kUnary});

constexpr Predicate kLogicalNot(Opcode::is_zero, Variant::plain,
                                {"LogicalNot", "logical_not",
                                 "Whether each element is false, or zero",
                                 R"(>>> ndops.logical_not(numpy.array([-0.0, 1.0, numpy.nan]))
array([ True, False, False])
)",
                                 kUnary});

}  // namespace

NDOPS_BINARY(equal, kEqual)
NDOPS_BINARY(not_equal, kNotEqual)
NDOPS_BINARY(less, kLess)
NDOPS_BINARY(less_equal, kLessEqual)
NDOPS_BINARY(greater, kGreater)
NDOPS_BINARY(greater_equal, kGreaterEqual)
NDOPS_UNARY(isnan, kIsNan)
NDOPS_UNARY(isinf, kIsInf)
NDOPS_UNARY(isfinite, kIsFinite)
NDOPS_UNARY(logical_not, kLogicalNot)

}  // namespace ndops
