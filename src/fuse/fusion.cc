// A fused function as an operator: it checks each step as that step's operator would, and then
// runs the schedule.

#include <memory_resource>
#include <string>

#include "fuse/schedule.h"
#include "ops/family.h"

namespace ndops {
namespace {

/// What one call knows about a vertex: its dtype and shape, and later perhaps its elements.
struct Value {
  const View* view = &tensor;  ///< An argument, or one of the next two.
  Tensor tensor;
  std::optional<Scalar> constant;
  const View* like = nullptr;
  uint32_t dropped_axes = 0;

  Value() {}  // NOLINT(modernize-use-equals-default): see Dims.
};

/// A value for each vertex. Those of a short function are on the stack.
class Values {
 public:
  explicit Values(size_t count) : all_(count, &arena_) {}
  Value& operator[](size_t i) { return all_[i]; }
  const Value& operator[](size_t i) const { return all_[i]; }

 private:
  alignas(Value) std::byte stack_[12 * sizeof(Value)];
  std::pmr::monotonic_buffer_resource arena_{stack_, sizeof stack_,
                                             std::pmr::new_delete_resource()};
  std::pmr::vector<Value> all_;
};

/// The arguments of one vertex's operator.
struct StepArgs : Args {
  StepArgs(const Vertex& vertex, const Values& values) : Args(vertex.node->attributes) {
    for (size_t i = 0; i < vertex.inputs.size(); ++i) views[i] = values[vertex.inputs[i]].view;
    tensors = {views, vertex.inputs.size()};
  }
  StepArgs(const StepArgs&) = delete;
  const View* views[2];
};

/// Moves a bound operand to the Slice's first element. An axis of one element is then broadcast.
void apply_slice(const Plan& plan, Operand& x, const Vertex& slice, const Dims& shape) {
  skip(plan, x, slice.node->lists[0]);
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) x.stride[plan.rank - shape.size() + axis] = 0;
  }
}

/// The names that a fused function's `Info` borrows.
struct ArgumentNames {
  std::vector<std::string> names;
  std::vector<Param> params;

  explicit ArgumentNames(int count) {
    for (int i = 1; i <= count; ++i) names.push_back("argument " + std::to_string(i));
    for (const std::string& name : names) params.push_back({name, Param::Kind::tensor});
  }
};

bool is_elementwise(const Graph& graph) {
  return std::ranges::all_of(graph, [](const Vertex& vertex) {
    return vertex.node->op == nullptr || vertex.node->op->info.elementwise;
  });
}

}  // namespace

struct Fusion final : ArgumentNames, Operator {
  Fusion(const Expr& result, int num_arguments)
      : Fusion(flatten(result.node_, num_arguments), num_arguments) {}

  Fusion(Graph&& flat, int num_arguments)
      : ArgumentNames(num_arguments),
        Operator({"Fused", "fused function", "", params, Role::other, is_elementwise(flat)}),
        graph(std::move(flat)),
        schedules{schedule(graph, false), schedule(graph, true)} {}

  std::optional<DType> result_dtype(DType x, DType) const override {
    std::vector<DType> dtypes;
    for (const Vertex& vertex : graph) {
      const Operator* op = vertex.node->op;
      const DType input = op != nullptr         ? dtypes[vertex.inputs[0]]
                          : vertex.sibling >= 0 ? dtypes[vertex.sibling]
                                                : x;
      const auto dtype =
          op != nullptr ? op->result_dtype(input, vertex.node->attributes.dtype) : input;
      if (!dtype) return std::nullopt;
      dtypes.push_back(*dtype);
    }
    return dtypes.back();
  }

  /// Returns whether any value is complex.
  bool check_steps(const Args& args, Values& values) const {
    bool complex = false;
    for (size_t i = 0; i < graph.size(); ++i) {
      const Expr::Node& node = *graph[i].node;
      Value& value = values[i];
      if (node.constant) {
        value.view = &value.constant.emplace(*node.constant, values[graph[i].sibling].view->dtype);
      } else if (node.op == nullptr) {
        value.view = value.like = args.tensors[node.argument];
      } else {
        Inferred result;
        node.op->infer(StepArgs(graph[i], values), result);
        value.tensor.dtype = result.dtype;
        value.tensor.shape = result.shape;
        value.dropped_axes = result.dropped_axes;
        for (int input : graph[i].inputs) {
          const Value& from = values[input];
          if (result.like == from.view && from.dropped_axes == 0) value.like = from.like;
        }
      }
      complex |= is_complex(value.view->dtype);
    }
    return complex;
  }

  void infer(const Args& args, Inferred& result) const override {
    Values values(graph.size());
    check_steps(args, values);
    const Value& last = values[graph.size() - 1];
    result.dtype = last.view->dtype;
    result.shape = last.view->shape;
    result.like = last.like;
    result.dropped_axes = last.dropped_axes;
  }

  std::string_view match(const Args& args, const Inferred&) const override {
    Values values(graph.size());
    check_steps(args, values);
    std::string_view kernel;
    for (size_t i = 0; i < graph.size(); ++i) {
      if (const Operator* op = graph[i].node->op) {
        kernel =
            op->match(StepArgs(graph[i], values), {values[i].view->dtype, values[i].view->shape});
      }
    }
    return kernel;
  }

  void launch(const Args& args, const View& out) const override {
    Values values(graph.size());
    const bool complex = check_steps(args, values);
    const std::vector<Task>& tasks = schedules[complex];
    for (const Task& task : std::span(tasks).first(tasks.size() - 1)) {
      const Vertex& vertex = graph[task.vertex];
      Tensor& result = values[task.vertex].tensor;
      if (task.kind == Task::Kind::view) {
        const Dims shape = result.shape;
        result = {*values[vertex.inputs[0]].view, values[vertex.inputs[0]].tensor.owner()};
        result.shape = shape;
        for (int axis = 0; axis < shape.size() && result.size() > 0; ++axis) {
          result.offset += vertex.node->lists[0][axis] * result.strides[axis];
        }
      } else {
        result = Tensor(result.dtype, result.shape, out.device);
        if (result.size() > 0) run(task, values, result);
      }
      for (int spent : task.last_reads) values[spent].tensor = {values[spent].tensor, nullptr};
    }
    run(tasks.back(), values, out);
  }

  void run(const Task& task, const Values& values, const View& out) const {
    const Vertex& vertex = graph[task.vertex];
    const StepArgs args(vertex, values);
    if (task.kind == Task::Kind::call) return vertex.node->op->launch(args, out);
    const bool reduces = task.kind == Task::Kind::reduce;
    const View& domain = reduces ? *args.tensors[0] : out;
    Plan plan(reduces ? Plan::Kind::reduce : Plan::Kind::map, domain.dtype, out.dtype);
    set_loops(plan, domain.shape);
    load(plan, task.program, values);
    if (!reduces) return execute_into(plan, out);
    static_cast<const Reducer*>(vertex.node->op)->reduce(plan, args, out);
  }

  void load(Plan& plan, const Program& program, const Values& values) const {
    const bool empty = plan.size() == 0;
    for (const Program::Leaf& leaf : program.leaves) {
      Operand& x = add_input(plan, *values[leaf.vertex].view);
      for (auto slice = leaf.slices.rbegin(); !empty && slice != leaf.slices.rend(); ++slice) {
        apply_slice(plan, x, graph[*slice], values[*slice].tensor.shape);
      }
    }
    const auto ref = [&](Use use) -> Ref {
      return {static_cast<uint8_t>(use.value + (use.is_step ? plan.num_inputs : 0)),
              has_no_sign(plan.dtype) ? use.without_sign : use.with_sign};
    };
    for (const Program::Combine& step : program.steps) {
      const auto* op = static_cast<const Combiner*>(graph[step.vertex].node->op);
      plan.add_step(op->order(plan.dtype), ref(step.a), ref(step.b));
    }
    plan.result = ref(program.result);
  }

  const Graph graph;
  const std::vector<Task> schedules[2];
};

Fused::Fused(const Expr& result, int num_inputs)
    : op_(std::make_shared<Fusion>(result, num_inputs)) {}

}  // namespace ndops
