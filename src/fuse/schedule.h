#pragma once

#include <vector>

#include "fuse/graph.h"
#include "plan/plan.h"

// Cutting a graph into passes over memory. It depends on no shape, so it is done once.
namespace ndops {

/// A `Ref` for any dtype: where a dtype has no sign, Abs does nothing.
struct Use {
  uint8_t value = 0;
  bool is_step = false;
  Sign with_sign = Sign::keep, without_sign = Sign::keep;
};

/// A plan's program, before shapes and dtypes are known.
struct Program {
  /// A vertex that is in memory, seen through the Slices that lie between it and the result.
  struct Leaf {
    int vertex;
    std::vector<int> slices;  ///< The one nearest the result first.
  };
  struct Combine {
    int vertex;
    Use a, b;
  };
  std::vector<Leaf> leaves;
  std::vector<Combine> steps;
  Use result;
};

/// What puts one vertex in memory.
struct Task {
  enum class Kind : uint8_t {
    view,    ///< A Slice of what is in memory already.
    map,     ///< `program` gives the vertex.
    reduce,  ///< `program` gives the vertex's input.
    call,    ///< The operator itself, on inputs that are in memory.
  };
  Kind kind;
  int vertex;
  Program program;
  std::vector<int> last_reads;  ///< The vertices that no later task reads.
};

/// The last task gives the result. With `complex`, Abs changes the dtype and so ends a pass.
std::vector<Task> schedule(const Graph& graph, bool complex);

}  // namespace ndops
