#include "fuse/graph.h"

#include <bit>
#include <map>
#include <unordered_map>

namespace ndops {

Graph::Graph(std::span<const std::shared_ptr<const Expr::Node>> roots, int num_arguments) {
  std::unordered_map<const Expr::Node*, int> position;
  std::vector<std::shared_ptr<const Expr::Node>> nodes;
  const auto reach = [&](const auto& node) {
    if (position.emplace(node.get(), -1).second) nodes.push_back(node);
  };
  std::ranges::for_each(roots, reach);
  for (size_t done = 0; done < nodes.size();) std::ranges::for_each(nodes[done++]->inputs, reach);
  std::ranges::sort(nodes, {}, [](const auto& node) { return node->serial; });

  std::map<std::pair<size_t, uint64_t>, int> constants;  // By type and bits, so that -0 is not 0.
  for (const auto& node : nodes) {
    int index = size();
    if (const auto& number = node->constant) {
      const auto bits = std::visit([](auto x) { return std::bit_cast<uint64_t>(x); }, *number);
      index = constants.try_emplace({number->index(), bits}, index).first->second;
    } else if (node->op == nullptr && (node->argument < 0 || node->argument >= num_arguments)) {
      fail(Error::Kind::value, "fuse: the result must come from the function's {} arguments alone",
           num_arguments);
    }
    position[node.get()] = index;
    if (index < size()) continue;
    Vertex& vertex = vertices.emplace_back(Vertex{.node = node});
    for (const auto& input : node->inputs) vertex.inputs.push_back(position[input.get()]);
    vertex.elementwise = dynamic_cast<const Elementwise*>(node->op);
    vertex.selection = dynamic_cast<const Selection*>(node->op);
    vertex.reduction = dynamic_cast<const Reduction*>(node->op);
  }
  for (const auto& root : roots) {
    if (root->constant) {
      fail(Error::Kind::value, "fuse: a result must come from the function's arguments");
    }
    results.push_back(position[root.get()]);
  }
}

}  // namespace ndops
