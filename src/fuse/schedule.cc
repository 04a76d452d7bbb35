#include "fuse/schedule.h"

#include <map>
#include <utility>

namespace ndops {
namespace {

using Role = Operator::Role;

/// Writes the program for one vertex, down to the vertices that are in memory.
class Compiler {
 public:
  Compiler(const Graph& graph, const std::vector<bool>& in_memory, int vertex)
      : graph_(graph), in_memory_(in_memory) {
    program.result = use(vertex);
  }

  bool fits() const {
    return program.leaves.size() <= kMaxInputs && program.steps.size() <= kMaxSteps;
  }

  Program program;

 private:
  Use use(int index) {
    const Vertex& vertex = graph_[index];
    const Role role = in_memory_[index] ? Role::other : vertex.role();
    if (role == Role::neg || role == Role::abs) {
      const Sign sign = role == Role::neg ? Sign::neg : Sign::abs;
      Use x = use(vertex.inputs[0]);
      x.with_sign = then(x.with_sign, sign, DType::int8);
      x.without_sign = then(x.without_sign, sign, DType::uint8);
      return x;
    }
    if (role == Role::slice) {
      slices_.push_back(index);
      const Use x = use(vertex.inputs[0]);
      slices_.pop_back();
      return x;
    }
    if (const auto found = known_.find({index, slices_}); found != known_.end())
      return found->second;
    Use value;
    if (role == Role::combine) {
      program.steps.push_back({index, use(vertex.inputs[0]), use(vertex.inputs[1])});
      value = {static_cast<uint8_t>(program.steps.size() - 1), true};
    } else {
      program.leaves.push_back({index, slices_});
      value = {static_cast<uint8_t>(program.leaves.size() - 1), false};
    }
    return known_[{index, slices_}] = value;
  }

  const Graph& graph_;
  const std::vector<bool>& in_memory_;
  std::vector<int> slices_;
  std::map<std::pair<int, std::vector<int>>, Use> known_;
};

struct Scheduler {
  const Graph& graph;
  bool complex;
  std::vector<bool> in_memory = std::vector<bool>(graph.size());
  std::vector<Task> tasks;

  Program compile(int vertex) const { return Compiler(graph, in_memory, vertex).program; }

  void add(Task task) {
    in_memory[task.vertex] = true;
    tasks.push_back(std::move(task));
  }

  void store_inputs(int vertex) {
    for (int input : graph[vertex].inputs) {
      if (!in_memory[input]) add({Task::Kind::map, input, compile(input)});
    }
  }

  /// Leaves the vertex for its readers to compute, if it can.
  void visit(int index) {
    const Vertex& vertex = graph[index];
    const bool ends_pass = complex && (vertex.role() == Role::abs || vertex.role() == Role::reduce);
    if (vertex.node->op == nullptr) {
      in_memory[index] = true;
    } else if (vertex.role() == Role::other || ends_pass) {
      store_inputs(index);
      add({Task::Kind::call, index});
    } else if (vertex.role() == Role::reduce) {
      add({Task::Kind::reduce, index, compile(vertex.inputs[0])});
    } else if (vertex.role() == Role::combine) {
      if (!Compiler(graph, in_memory, index).fits()) store_inputs(index);
    } else if (vertex.role() == Role::slice && in_memory[vertex.inputs[0]] &&
               index + 1 < std::ssize(graph)) {
      add({Task::Kind::view, index});
    }
  }

  void find_last_reads() {
    std::vector<bool> read(graph.size());
    for (auto task = tasks.rbegin(); task != tasks.rend(); ++task) {
      const auto note = [&](int vertex) {
        if (!read[vertex]) task->last_reads.push_back(vertex);
        read[vertex] = true;
      };
      for (const Program::Leaf& leaf : task->program.leaves) note(leaf.vertex);
      for (int input : graph[task->vertex].inputs) note(input);
    }
  }
};

}  // namespace

std::vector<Task> schedule(const Graph& graph, bool complex) {
  Scheduler scheduler = {graph, complex};
  const int result = static_cast<int>(graph.size()) - 1;
  for (int vertex = 0; vertex <= result; ++vertex) scheduler.visit(vertex);
  if (scheduler.tasks.empty() || scheduler.tasks.back().vertex != result) {
    scheduler.add({Task::Kind::map, result, scheduler.compile(result)});
  }
  scheduler.find_last_reads();
  return std::move(scheduler.tasks);
}

}  // namespace ndops
