// Every vertex is left for its readers to compute, unless it is a reduction or a result, or one of
// those readers would then exceed the limits of a pass.

#include "fuse/schedule.h"

#include <climits>
#include <map>
#include <tuple>
#include <utility>

namespace ndops {
namespace {

/// Bounds the time to compile a pass, as signs and selections take no steps.
constexpr size_t kMaxVisits = 2048;
/// A binary operator on its own holds this many, so a fused chain holds no more than its steps do.
constexpr int kMaxLargeTemporaries = 2;
constexpr int kNever = INT_MAX;

/// What the scheduler has decided so far.
struct Decisions {
  const Graph& graph;
  std::span<const VertexType> types;
  /// For each vertex, the first vertex whose pass finds it in memory. A value that is stored late
  /// is still computed by the passes that were checked without it, so those stay within the limits.
  std::vector<int> stored_for = std::vector<int>(graph.size(), kNever);
};

/// Asks the operators for the steps of one vertex, back to the vertices that are in memory.
class Compiler {
 public:
  /// With `copies`, the vertex itself is read from memory.
  Compiler(const Decisions& decisions, int root, bool copies = false)
      : graph_(decisions.graph), types_(decisions.types), stored_for_(decisions.stored_for) {
    pass.vertex = root;
    const Vertex& vertex = graph_[root];
    if (copies) {
      builder_.store(read({root, {}, types_[root].dtype}));
    } else if (vertex.reduction != nullptr) {
      const Expr::Node& node = *vertex.node;
      vertex.reduction->emit(builder_, {node.attributes, node.result, {lower(vertex.inputs[0])}});
    } else {
      builder_.store(lower(root));
    }
  }

  int large_temporaries() const {
    std::vector<int> found;
    for (const Pass::Input& input : pass.inputs) {
      const VertexType& type = types_[input.vertex];
      if (type.is_large && !type.is_known && std::ranges::count(found, input.vertex) == 0) {
        found.push_back(input.vertex);
      }
    }
    return static_cast<int>(found.size());
  }
  bool fits() const {
    return builder_.fits() && pass.inputs.size() <= kMaxInputs && values_.size() <= kMaxVisits &&
           large_temporaries() <= kMaxLargeTemporaries;
  }

  Pass pass;

 private:
  /// A vertex, and the selections that it is seen through, as a position in `paths_`.
  using Use = std::pair<int, int>;
  struct Path {
    int selection, outer;
  };
  static constexpr int kNoSelections = -1;

  /// A depth-first walk with a stack of its own, as a function may be deep.
  Value lower(int top) {
    std::vector<Use> stack = {{top, kNoSelections}};
    while (!stack.empty()) {
      const Use use = stack.back();
      if (const std::optional<Use> operand = next_operand(use)) {
        stack.push_back(*operand);
      } else {
        values_[use] = emit(use);
        stack.pop_back();
      }
    }
    return values_[{top, kNoSelections}];
  }

  bool is_in_memory(int vertex) const {
    return vertex != pass.vertex && stored_for_[vertex] <= pass.vertex;
  }

  /// The path through which the operands of `use` are seen.
  int operands_path(Use use) {
    if (graph_[use.first].selection == nullptr) return use.second;
    const auto [entry, is_new] = path_below_.try_emplace(use, paths_.size());
    if (is_new) paths_.push_back({use.first, use.second});
    return entry->second;
  }

  /// An operand that has no value yet. The deepest goes first, so that few results wait for it.
  std::optional<Use> next_operand(Use use) {
    if (is_in_memory(use.first)) return std::nullopt;
    std::optional<Use> next;
    for (const int input : graph_[use.first].inputs) {
      const Use operand = {input, operands_path(use)};
      if (types_[input].is_number || values_.contains(operand)) continue;
      if (!next || graph_[input].node->depth > graph_[next->first].node->depth) next = operand;
    }
    return next;
  }

  Value emit(Use use) {
    const auto [index, path] = use;
    const Vertex& vertex = graph_[index];
    if (is_in_memory(index)) {
      Pass::Input input = {index, {}, types_[index].dtype};
      for (int at = path; at != kNoSelections; at = paths_[at].outer) {
        input.selections.push_back(paths_[at].selection);
      }
      return read(std::move(input));
    }
    if (vertex.selection != nullptr) return values_[{vertex.inputs[0], operands_path(use)}];
    const Elementwise& op = *vertex.elementwise;
    const DType common = types_[index].operands;
    Operands operands = {vertex.node->attributes, vertex.node->result};
    for (size_t i = 0; i < vertex.inputs.size(); ++i) {
      const int input = vertex.inputs[i];
      operands.values[i] = types_[input].is_number
                               ? read({input, {}, op.dtype_at(i, common), op.extremum_at(i)})
                               : values_[{input, path}];
    }
    return op.lower(builder_, operands, common);
  }

  Value read(Pass::Input input) {
    const DType dtype = input.dtype;
    pass.needs_only_arguments &=
        graph_[input.vertex].node->op == nullptr && input.selections.empty();
    const auto index = std::ranges::find(pass.inputs, input) - pass.inputs.begin();
    if (index == std::ssize(pass.inputs)) pass.inputs.push_back(std::move(input));
    return Builder::input(std::min<int>(index, kMaxInputs - 1), dtype);
  }

  const Graph& graph_;
  std::span<const VertexType> types_;
  std::span<const int> stored_for_;
  Builder builder_{pass.program};
  std::map<Use, Value> values_;
  std::map<Use, int> path_below_;
  std::vector<Path> paths_;
};

/// Stores the inputs of a vertex, the costliest first, until its pass fits. With all of them stored
/// it is a lone operator, and needs no more.
void make_room(Decisions& decisions, int vertex) {
  while (!Compiler(decisions, vertex).fits()) {
    int costliest = -1;
    std::tuple<int, size_t, int> highest;
    for (const int input : decisions.graph[vertex].inputs) {
      if (decisions.stored_for[input] != kNever) continue;
      const Compiler own(decisions, input);
      const std::tuple cost(own.large_temporaries(), own.pass.inputs.size(),
                            own.pass.program.num_steps);
      if (costliest < 0 || cost > highest) std::tie(costliest, highest) = std::tie(input, cost);
    }
    if (costliest < 0) return;
    decisions.stored_for[costliest] = vertex;
  }
}

void find_last_reads(std::vector<Pass>& passes, int num_vertices) {
  std::vector<bool> is_read(num_vertices);
  for (auto pass = passes.rbegin(); pass != passes.rend(); ++pass) {
    for (const Pass::Input& input : pass->inputs) {
      if (!is_read[input.vertex]) pass->last_reads.push_back(input.vertex);
      is_read[input.vertex] = true;
    }
  }
}

}  // namespace

std::vector<Pass> schedule(const Graph& graph, std::span<const VertexType> types) {
  std::vector<int> result_of(graph.size(), -1);
  for (size_t i = 0; i < graph.results.size(); ++i) result_of[graph.results[i]] = i;

  Decisions decisions = {graph, types};
  for (int vertex = 0; vertex < graph.size(); ++vertex) {
    if (!types[vertex].is_known) make_room(decisions, vertex);
    if (types[vertex].is_known || graph[vertex].reduction != nullptr || result_of[vertex] >= 0) {
      decisions.stored_for[vertex] = vertex;
    }
  }

  std::vector<Pass> passes;
  for (int vertex = 0; vertex < graph.size(); ++vertex) {
    if (types[vertex].is_known || decisions.stored_for[vertex] == kNever) continue;
    passes.emplace_back(Compiler(decisions, vertex).pass).result = result_of[vertex];
  }
  // An argument that is returned, or a value that is returned twice, is copied.
  for (int i = 0; i < std::ssize(graph.results); ++i) {
    const int vertex = graph.results[i];
    if (!types[vertex].is_known && result_of[vertex] == i) continue;
    passes.emplace_back(Compiler(decisions, vertex, true).pass).result = i;
  }
  find_last_reads(passes, graph.size());
  return passes;
}

}  // namespace ndops
