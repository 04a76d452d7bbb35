#pragma once

#include <vector>

#include "fuse/graph.h"

// Cutting a graph into passes over memory.
namespace ndops {

/// All that a schedule depends on about one vertex. Shapes are not part of it.
struct VertexType {
  DType dtype;
  DType operands;  ///< The dtype in which its inputs meet.
  bool is_number;
  bool is_known;  ///< It has its elements before any pass runs: an argument, or made of numbers.
  bool is_large;  ///< Keeping it in memory for longer than the unfused steps do would be noticed.
};

/// One plan, before shapes are known.
struct Pass {
  /// An input: a vertex that is in memory, seen through the selections between it and the result.
  struct Input {
    int vertex;
    std::vector<int> selections;  ///< In the order in which they apply.
    /// For a plain number: the dtype that it takes here, and the extremum that it is an operand of.
    DType dtype;
    std::optional<Extremum> extremum;

    friend bool operator==(const Input&, const Input&) = default;
  };

  int vertex;       ///< What it computes.
  int result = -1;  ///< The function's result that it writes, or -1 for a temporary.
  std::vector<Input> inputs;
  Program program;
  /// Whether it reads only constants and the function's arguments, with no selection.
  bool needs_only_arguments = true;
  std::vector<int> last_reads;  ///< The vertices that no later pass reads.
};

/// Passes within a plan's limits, in the order in which the function made its calls.
std::vector<Pass> schedule(const Graph& graph, std::span<const VertexType> types);

}  // namespace ndops
