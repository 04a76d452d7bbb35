// A fused function as an operator: it checks each step as that step's operator would, and then
// runs the passes of its schedule.

#include <memory_resource>
#include <string>

#include "fuse/schedule_cache.h"
#include "ops/lower.h"
#include "ops/shape_rules.h"

namespace ndops {
namespace {

constexpr std::string_view kName = "fused function";

/// Binds the inputs of a pass. `view_of(vertex)` gives the dtype and shape of any vertex that the
/// pass names, and the elements of those that it reads; it need not know the constants.
template <class ViewOf>
void add_inputs(Plan& plan, const Graph& graph, const Pass& pass, const ViewOf& view_of,
                ElementBits* numbers) {
  for (const Pass::Input& input : pass.inputs) {
    const std::optional<Number>& constant = graph[input.vertex].node->constant;
    const View* view = constant ? nullptr : view_of(input.vertex);
    if (constant || view->is_number) {
      *numbers =
          to_element(constant ? *constant : number_in(*view), input.dtype, {kName}, input.extremum);
      add_input(plan, *numbers++, input.dtype);
      continue;
    }
    View selected;
    for (const int index : input.selections) {
      const Vertex& vertex = graph[index];
      selected = vertex.selection->restride(
          vertex.node->attributes, *view, view_of(vertex.inputs[0])->shape, view_of(index)->shape);
      view = &selected;
    }
    add_input(plan, *view);
  }
}

/// Out of line, so that its plan is not on the stack beneath a reduction's.
template <class Load>
[[gnu::noinline]] void run_map(const Load& load, const View& out) {
  Plan plan;
  load(plan);
  execute_into(plan, out);
}

template <class ViewOf>
void run_pass(const Graph& graph, const Pass& pass, const ViewOf& view_of, const View& out) {
  const Vertex& vertex = graph[pass.vertex];
  const bool reduces = pass.program.reduction.has_value();
  ElementBits numbers[kMaxInputs];
  const auto load = [&](Plan& plan) {
    plan.program = pass.program;
    set_loops(plan, reduces ? view_of(vertex.inputs[0])->shape : out.shape);
    if (plan.size() > 0) add_inputs(plan, graph, pass, view_of, numbers);
  };
  reduces ? vertex.reduction->run(std::cref(load), vertex.node->attributes, out)
          : run_map(load, out);
}

/// One call's dtype and shape for each vertex, and its elements while they are in memory.
class Evaluation {
 public:
  /// Checks every step.
  Evaluation(const Graph& graph, const Args& args)
      : graph_(graph), slots_(graph.size(), &arena_), types_(graph.size(), &arena_) {
    for (int i = 0; i < graph.size(); ++i) {
      const Expr::Node& node = *graph[i].node;
      Slot& slot = slots_[i];
      types_[i].is_known = true;
      if (node.constant) {
        hold_number(*node.constant, &slot.number, slot.tensor);
      } else if (node.op == nullptr) {
        slot.view = slot.like = args.tensors[node.argument];
      } else {
        check_step(i);
      }
      types_[i].dtype = slot.view->dtype;
      types_[i].is_number = slot.view->is_number;
    }
  }

  const View* operator()(int vertex) const { return slots_[vertex].view; }

  void describe(int vertex, Inferred& result) const {
    const Slot& slot = slots_[vertex];
    result.dtype = slot.view->dtype;
    result.shape = slot.view->shape;
    result.like = slot.like;
    result.dropped_axes = slot.dropped_axes;
  }

  /// Checks each step against the active manifests, and returns the last one's kernel.
  std::string_view match() const {
    std::string_view kernel;
    for (int i = 0; i < graph_.size(); ++i) {
      if (types_[i].is_known) continue;
      const Builtin& op = *graph_[i].node->op;
      const StepArgs args(*this, i);
      Inferred results[kMaxOutputs];
      op.infer(args, {results, op.info.outputs.size()});
      kernel = op.match(args, {results, op.info.outputs.size()});
    }
    return kernel;
  }

  /// The cached schedule, if it is one pass that `needs_only_arguments`.
  const Pass* lone_pass(const ScheduleCache& schedules) {
    mark_large_values();
    const std::vector<Pass>* passes = schedules.find(types_);
    const bool is_lone = passes && passes->size() == 1 && passes->front().needs_only_arguments;
    return is_lone ? passes->data() : nullptr;
  }

  void run(ScheduleCache& schedules, std::span<const View* const> outs) {
    mark_large_values();
    std::unique_ptr<ScheduleCache::Entry> uncached;
    for (const Pass& pass : schedules.find_or_make(graph_, types_, uncached)) {
      Slot& slot = slots_[pass.vertex];
      if (pass.result < 0)
        slot.tensor = Tensor(slot.tensor.dtype, slot.tensor.shape, outs[0]->device);
      const View& out = pass.result < 0 ? slot.tensor : *outs[pass.result];
      if (!is_empty(out.shape)) run_pass(graph_, pass, *this, out);
      if (!types_[pass.vertex].is_known) slot.view = &out;
      for (const int spent : pass.last_reads) {
        Tensor& tensor = slots_[spent].tensor;
        if (tensor.owner()) tensor = {tensor, nullptr};
      }
    }
  }

 private:
  struct Slot {
    const View* view = &tensor;  ///< Or an argument, or an `out`.
    const View* like = nullptr;
    uint32_t dropped_axes = 0;
    uint64_t number;
    Tensor tensor;

    Slot() {}  // NOLINT(modernize-use-equals-default): see Dims.
  };

  /// The arguments of one vertex's operator.
  struct StepArgs : Args {
    StepArgs(const Evaluation& call, int index) : Args(call.graph_[index].node->attributes) {
      const std::vector<int>& inputs = call.graph_[index].inputs;
      for (size_t i = 0; i < inputs.size(); ++i) views[i] = call.slots_[inputs[i]].view;
      tensors = {views, inputs.size()};
    }
    StepArgs(const StepArgs&) = delete;
    const View* views[kMaxOperands];
  };

  void check_step(int index) {
    const Expr::Node& node = *graph_[index].node;
    Slot& slot = slots_[index];
    const StepArgs args(*this, index);
    if (std::ranges::all_of(args.tensors, &View::is_number)) return evaluate_numbers(index, args);
    Inferred results[kMaxOutputs];
    node.op->infer(args, {results, node.op->info.outputs.size()});
    const Inferred& result = results[node.result];
    types_[index].is_known = false;
    types_[index].operands = result.operands;
    slot.tensor.dtype = result.dtype;
    slot.tensor.shape = result.shape;
    slot.dropped_axes = result.dropped_axes;
    for (const int input : graph_[index].inputs) {
      const Slot& from = slots_[input];
      if (result.like == from.view && from.dropped_axes == 0) slot.like = from.like;
    }
  }

  [[gnu::noinline]] void evaluate_numbers(int index, const Args& args) {
    const Expr::Node& node = *graph_[index].node;
    Slot& slot = slots_[index];
    const std::variant<Number, Tensor> value = apply_to_numbers(*node.op, args, node.result);
    if (const Number* number = std::get_if<Number>(&value)) {
      hold_number(*number, &slot.number, slot.tensor);
    } else {
      slot.tensor = std::get<Tensor>(value);
    }
  }

  /// A value is large if it takes a MiB, and a sixteenth of what the largest does.
  void mark_large_values() {
    const auto bytes = [](const Slot& slot) {
      uint64_t size = 1;
      for (const int64_t extent : slot.view->shape) size *= extent;
      return size * lane_bytes(slot.view->dtype);
    };
    uint64_t least = 1 << 20, most = 0;
    for (const Slot& slot : slots_) most = std::max(most, bytes(slot));
    if (most < least) return;
    least = std::max(least, most / 16);
    for (int i = 0; i < graph_.size(); ++i) types_[i].is_large = bytes(slots_[i]) >= least;
  }

  const Graph& graph_;
  /// A short function takes nothing from the heap.
  alignas(Slot) std::byte stack_[12 * (sizeof(Slot) + sizeof(VertexType))];
  std::pmr::monotonic_buffer_resource arena_{stack_, sizeof stack_,
                                             std::pmr::new_delete_resource()};
  std::pmr::vector<Slot> slots_;
  std::pmr::vector<VertexType> types_;
};

/// What a fused function's `Info` borrows.
struct Signature {
  std::vector<std::string> names;
  std::vector<Param> params;
  std::vector<Output> outputs;

  Signature(int num_arguments, size_t num_results) : outputs(num_results) {
    for (int i = 1; i <= num_arguments; ++i) names.push_back("argument " + std::to_string(i));
    for (const std::string& name : names) {
      params.push_back({.name = name, .kind = Param::Kind::tensor, .slot = int(params.size())});
    }
  }
};

Operator::Family family_of(const Graph& graph) {
  const auto is_elementwise = [](const Vertex& v) { return !v.selection && !v.reduction; };
  return std::ranges::all_of(graph.vertices, is_elementwise) ? Operator::Family::elementwise
                                                             : Operator::Family::other;
}

class Fusion final : Signature, public Operator {
 public:
  Fusion(Graph&& graph, int num_arguments)
      : Signature(num_arguments, graph.results.size()),
        Operator({.name = "Fused", .function = kName, .params = params, .outputs = outputs},
                 family_of(graph)),
        graph_(std::move(graph)) {}

  /// That of the first result.
  std::optional<DType> result_dtype(DType x, DType) const override {
    std::vector<DType> dtypes;
    for (const Vertex& vertex : graph_.vertices) {
      std::optional<DType> dtype;
      const size_t conditions = vertex.node->op != nullptr ? vertex.node->op->num_conditions : 0;
      for (const int input : std::span(vertex.inputs).subspan(conditions)) {
        if (graph_[input].node->constant) continue;
        dtype = dtype ? promote(*dtype, dtypes[input]) : dtypes[input];
        if (!dtype) return std::nullopt;
      }
      dtype = dtype ? vertex.node->op->result_dtype(*dtype, vertex.node->attributes.dtype) : x;
      if (!dtype) return std::nullopt;
      dtypes.push_back(*dtype);
    }
    return dtypes[graph_.results[0]];
  }

 private:
  void infer(const Args& args, std::span<Inferred> results) const override {
    Evaluation call(graph_, args);
    for (size_t i = 0; i < results.size(); ++i) call.describe(graph_.results[i], results[i]);
    results[0].note = call.lone_pass(schedules_);
  }
  std::string_view match(const Args& args, std::span<const Inferred>) const override {
    return Evaluation(graph_, args).match();
  }
  void launch(const Args& args, const Inferred& first,
              std::span<const View* const> outs) const override {
    if (first.note == nullptr) return run_schedule(args, outs);
    // The commonest case needs no shapes from between the steps, so they are not checked again.
    const auto& pass = *static_cast<const Pass*>(first.note);
    View domain;
    for (size_t i = 0; pass.program.reduction && i < pass.inputs.size(); ++i) {
      const int argument = graph_[pass.inputs[i].vertex].node->argument;
      if (argument < 0 || args.tensors[argument]->shape == domain.shape) continue;
      broadcast(kName, Dims(domain.shape), args.tensors[argument]->shape, domain.shape);
    }
    const auto view_of = [&](int vertex) {
      const int argument = graph_[vertex].node->argument;
      return argument >= 0 ? args.tensors[argument] : &domain;
    };
    if (!is_empty(first.shape)) run_pass(graph_, pass, view_of, *outs[0]);
  }
  [[gnu::noinline]] void run_schedule(const Args& args, std::span<const View* const> outs) const {
    Evaluation(graph_, args).run(schedules_, outs);
  }

  const Graph graph_;
  mutable ScheduleCache schedules_;
};

}  // namespace

Fused::Fused(std::span<const Expr> results, int num_inputs) {
  if (results.empty()) fail(Error::Kind::value, "fuse: the function has no result");
  std::vector<std::shared_ptr<const Expr::Node>> roots;
  for (const Expr& result : results) roots.push_back(result.node_);
  op_ = std::make_shared<Fusion>(Graph(roots, num_inputs), num_inputs);
}

}  // namespace ndops
