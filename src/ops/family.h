#pragma once

#include <array>
#include <functional>
#include <string_view>

#include "core/fail.h"
#include "ndops/catalogue.h"
#include "ndops/fuse.h"
#include "ndops/ops.h"
#include "plan/builder.h"
#include "plan/plan.h"

// What operators have in common. An operator picks a family and supplies only its own rules, which
// serve direct and fused calls alike.
namespace ndops {

/// The most data inputs and results of an operator.
inline constexpr size_t kMaxOperands = 3, kMaxOutputs = 2;

/// An operator's parameters, each with its slot. It does not compile if `Args` cannot hold them.
template <size_t N>
consteval std::array<Param, N> signature(const Param (&params)[N]) {
  using enum Param::Kind;
  std::array<Param, N> numbered = std::to_array(params);
  for (size_t i = 0; i < N; ++i) {
    Param& param = numbered[i];
    param.slot = std::count_if(params, params + i, [&](const Param& earlier) {
      return earlier.kind == param.kind || (earlier.is_list() && param.is_list());
    });
    const int room = param.is_list()        ? Args::kMaxLists
                     : param.kind == tensor ? int{kMaxOperands}
                     : param.kind == flag   ? Args::kMaxFlags
                     : param.kind == dtype  ? 1
                                            : Args::kMaxNumbers;
    if (param.slot >= room) throw std::length_error("too many parameters of one kind");
    if (param.kind == tensor && param.slot != int(i)) throw std::logic_error("tensors come first");
    if (param.is_condition && i > 0) throw std::logic_error("a condition comes first");
  }
  return numbered;
}

inline constexpr auto kUnary = signature({{"x", Param::Kind::tensor}});
inline constexpr auto kBinary =
    signature({{"x1", Param::Kind::tensor}, {"x2", Param::Kind::tensor}});

inline constexpr Param kAxesParam = {
    .name = "axes", .kind = Param::Kind::indices, .required = false, .alias = "axis"};
inline constexpr Param kKeepDimsParam = {
    .name = "keep_dims", .kind = Param::Kind::flag, .required = false, .alias = "keepdims"};

/// The result's dtype for an operator that needs an order, which complex numbers lack.
constexpr std::optional<DType> if_real(DType x) {
  return is_complex(x) ? std::nullopt : std::optional(x);
}

/// What an operator's steps start from.
struct Operands {
  const Args& args;  ///< For the attributes alone.
  size_t result;     ///< Which of the results is wanted.
  Value values[kMaxOperands];

  Value operator[](size_t i) const { return values[i]; }
};

/// An operator of one of the three families.
class Builtin : public Operator {
 public:
  using Operator::infer, Operator::launch;
  std::string_view match(const Args& args, std::span<const Inferred> results) const override;

  /// The dtype that an operand takes, given the one in which they meet.
  DType dtype_at(size_t operand, DType common) const {
    return operand < num_conditions ? DType::bool_ : common;
  }

 protected:
  constexpr Builtin(const Info& info, Family family) : Operator(info, family) {
    if (info.outputs.size() > kMaxOutputs) throw std::length_error("too many results");
  }
  ~Builtin() = default;

  /// Checks the dtypes, and gives `result` its own, and the shape and order of the first input that
  /// is no condition.
  void start(const Args& args, Inferred& result) const {
    const View& x = *args.tensors[num_conditions];
    const auto differs = [&](const View* y) { return y->is_number || y->dtype != x.dtype; };
    bool mixed = x.is_number || num_conditions > 0;
    for (size_t i = 1; i < num_inputs; ++i) mixed |= differs(args.tensors[i]);
    result.operands = mixed ? promote_inputs(args) : x.dtype;
    const std::optional<DType> dtype = result_dtype(result.operands, args.dtype);
    if (!dtype) refuse_dtype(args, result.operands);
    result.dtype = *dtype;
    result.like = &x;
    result.shape = x.shape;
  }

 private:
  DType promote_inputs(const Args& args) const;
  [[noreturn]] void refuse_dtype(const Args& args, DType common) const;
};

/// Broadcasts its inputs, and promotes them to one dtype.
class Elementwise : public Builtin {
 public:
  /// The steps from operands of one dtype to a result.
  virtual Value emit(Builder& program, const Operands& x) const = 0;
  /// The extremum that an operand takes part in, if any. The infinity that always loses it is then
  /// a valid plain number there, in every dtype.
  virtual std::optional<Extremum> extremum_at(size_t /*operand*/) const { return std::nullopt; }

  /// Promotes the operands, and emits the steps.
  Value lower(Builder& program, Operands& x, DType common) const {
    for (Value& value : std::span(x.values + num_conditions, x.values + num_inputs)) {
      if (value.dtype() != common) value = program.cast(value, common);
    }
    return emit(program, x);
  }

 protected:
  constexpr explicit Elementwise(const Info& info) : Builtin(info, Family::elementwise) {}
  ~Elementwise() = default;

 private:
  void infer(const Args& args, std::span<Inferred> results) const final;
  void launch(const Args& args, const Inferred& first,
              std::span<const View* const> outs) const final;
};

/// Copies elements that other strides could reach. It has one result, of the input's rank.
class Selection : public Builtin {
 public:
  /// Checks the attributes for an input of shape `x`, and turns `shape` from that into the
  /// result's.
  virtual void select_shape(const Args& args, const Dims& x, Dims& shape) const = 0;
  virtual AxisSource source(const Args& args, const Dims& x, int axis) const = 0;

  /// Turns a view that broadcasts to the input's shape `x` into one of the result's `shape`.
  View restride(const Args& args, const View& view, const Dims& x, const Dims& shape) const;

  std::optional<DType> result_dtype(DType x, DType) const final { return x; }

 protected:
  /// Whether front ends may lay the result out in the input's memory order.
  enum class Layout : uint8_t { as_input, row_major };

  constexpr explicit Selection(const Info& info, Layout layout = Layout::as_input)
      : Builtin(info, Family::selection), layout_(layout) {}
  ~Selection() = default;

 private:
  Layout layout_;

  void infer(const Args& args, std::span<Inferred> results) const final;
  void launch(const Args& args, const Inferred& first,
              std::span<const View* const> outs) const final;
};

/// Which elements a reduction takes together: those along `axes`, or else those in a block.
struct Grouping {
  uint32_t axes = 0;  ///< One bit each.
  bool keep_dims = false;
  Ints block = {};  ///< Rows and columns, over the last two axes.
};

class Reduction : public Builtin {
 public:
  /// Checks the attributes for an input of shape `x`.
  virtual Grouping grouping(const Args& args, Ints x) const = 0;
  /// Any steps on the input, and then `program.reduce` or `program.search`.
  virtual void emit(Builder& program, const Operands& x) const = 0;
  /// The stored bits of the result for no elements.
  virtual uint64_t empty_result(Extremum which, DType dtype) const {
    return identity_of(which, dtype);
  }

  /// Gives a plan the input's shape as its loops, its program, and its inputs unless it is empty.
  using Load = std::function<void(Plan&)>;
  /// Ragged blocks take several plans, which `load` fills in turn: copies would double the stack.
  void run(const Load& load, const Args& args, const View& out) const;

 protected:
  constexpr explicit Reduction(const Info& info) : Builtin(info, Family::reduction) {}
  ~Reduction() = default;

 private:
  void infer(const Args& args, std::span<Inferred> results) const final;
  void launch(const Args& args, const Inferred& first,
              std::span<const View* const> outs) const final;
};

// The bodies of an operator's named C++ functions.

template <class... Views>
Tensor evaluate(const Operator& op, Args&& args, const Views&... inputs) {
  const View* const views[] = {&inputs...};
  args.tensors = views;
  return Call(op, args).run();
}

template <class... Views>
void evaluate_into(const View& out, const Operator& op, Args&& args, const Views&... inputs) {
  const View* const views[] = {&inputs...};
  args.tensors = views;
  Call(op, args).run(out);
}

template <class... Exprs>
Expr trace(const Operator& op, const Args& attributes, const Exprs&... inputs) {
  const Expr list[] = {inputs...};
  return Expr::apply(op, list, attributes);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.

/// Gives the catalogue an operator under the name of its function.
#define NDOPS_LIST(function, op)           \
  namespace listed {                       \
  constinit const Operator& function = op; \
  }

/// The same, with the three functions of an operator that has no attributes.
#define NDOPS_UNARY(function, op)                                                  \
  NDOPS_LIST(function, op)                                                         \
  Tensor function(const View& x) { return evaluate(op, {}, x); }                   \
  void function(const View& x, const View& out) { evaluate_into(out, op, {}, x); } \
  Expr function(const Expr& x) { return trace(op, {}, x); }
#define NDOPS_BINARY(function, op)                                                     \
  NDOPS_LIST(function, op)                                                             \
  Tensor function(const View& x1, const View& x2) { return evaluate(op, {}, x1, x2); } \
  void function(const View& x1, const View& x2, const View& out) {                     \
    evaluate_into(out, op, {}, x1, x2);                                                \
  }                                                                                    \
  Expr function(const Expr& x1, const Expr& x2) { return trace(op, {}, x1, x2); }

// NOLINTEND(bugprone-macro-parentheses)

}  // namespace ndops
