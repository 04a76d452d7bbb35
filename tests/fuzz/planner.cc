#include <numeric>

#include "cpu/overrides.h"
#include "fuzz.h"
#include "ndops/runtime.h"
#include "verify/generate.h"

// The fuzzer's bytes spell out each extent, stride and attribute, so that a small mutation is a
// small change to the plan. Strides are free: inputs may overlap themselves in any way.
using namespace ndops;
using namespace ndops::verify;

namespace {

constexpr int64_t kMostElements = 8192;

class Choices {
 public:
  Choices(const uint8_t* data, size_t size) : rest_(data, size) {}

  /// From 0 to `count - 1`; 0 once the bytes run out.
  int64_t below(int64_t count) {
    int64_t value = 0;
    for (int64_t range = 1; range < count && !rest_.empty(); range *= 256) {
      value += range * rest_.front();
      rest_ = rest_.subspan(1);
    }
    return value % count;
  }
  bool flag() { return below(2) == 1; }

 private:
  std::span<const uint8_t> rest_;
};

List choose_shape(Choices& choose) {
  List shape(choose.below(9));
  int64_t room = kMostElements;
  for (int64_t& extent : shape) {
    extent = choose.below(1 + std::min<int64_t>(room, choose.flag() ? 1024 : 9));
    room /= std::max<int64_t>(extent, 1);
  }
  return shape;
}

List choose_order(Choices& choose, int64_t rank) {
  List axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  for (int64_t k = rank - 1; k > 0; --k) std::swap(axes[k], axes[k - choose.below(k + 1)]);
  return axes;
}

/// Dense in any order of axes, each perhaps stepped, padded or reversed. With `free`, some strides
/// are then replaced by any small number.
verify::Operand lay_out(Case& c, Choices& choose, DType dtype, const List& shape, bool free) {
  verify::Operand x{.dtype = dtype, .shape = shape, .strides = shape, .buffer = c.buffers.size()};
  const List axes = choose_order(choose, std::ssize(shape));
  int64_t span = 1, last = 0;
  for (int64_t left = std::ssize(axes); left > 0; --left) {
    const int64_t axis = axes[left - 1], steps = std::max<int64_t>(shape[axis] - 1, 0);
    int64_t stride = span;
    switch (choose.below(8)) {
      case 1:
        stride += choose.below(8);
        break;
      case 2:
        stride *= 2;
        break;
      case 3:
        stride = free ? 0 : stride;
        break;
      case 4:
        stride = free ? choose.below(64) : stride;
        break;
      default:
        break;
    }
    span = std::max(span, stride * (steps + 1));
    last += stride * steps;
    x.strides[axis] = choose.below(4) == 1 ? -stride : stride;
    if (x.strides[axis] < 0) x.offset += stride * steps;
  }
  const int64_t lead = choose.below(2);
  x.offset += lead;
  x.start = choose.below(4);
  c.buffers.emplace_back(x.start + ((lead + last + 1) * bits(dtype) + 7) / 8);
  return x;
}

Attributes choose_attributes(Choices& choose, const Signature& signature, const List& shape) {
  const std::string_view op = signature.op->info.name;
  const int64_t rank = std::ssize(shape);
  Attributes chosen{.flags = {choose.flag(), choose.flag()}, .dtype = signature.output};
  if (op == "Slice") {
    List &offsets = chosen.lists[0].emplace(), &size = chosen.lists[1].emplace();
    for (const int64_t extent : shape) {
      offsets.push_back(choose.below(extent + 1));
      size.push_back(choose.below(extent - offsets.back() + 2) - 1);
    }
  } else if (op == "StridedSliceV3") {
    for (auto& list : chosen.lists) list.emplace();
    for (int64_t axis = 0; axis < rank; ++axis) {
      if (choose.flag()) continue;
      const int64_t reach = shape[axis] + 2, step = 1 + choose.below(8);
      chosen.lists[0]->push_back(choose.below(2 * reach) - reach);
      chosen.lists[1]->push_back(reach - choose.below(2 * reach));
      chosen.lists[2]->push_back(axis);
      chosen.lists[3]->push_back(choose.flag() ? -step : step);
    }
  } else if (op == "Transpose") {
    chosen.lists[0] = choose_order(choose, rank);
  } else if (op == "AbsMax" && rank >= 2 && !chosen.flags[0] && choose.flag()) {
    chosen.lists[1] = {1 + choose.below(160), 1 + choose.below(160)};
  } else if (signature.op->info.outputs[0].is_index) {
    if (rank > 0 && choose.flag()) chosen.lists[0] = List{choose.below(2 * rank) - rank};
  } else if (signature.op->family == Operator::Family::reduction && choose.flag()) {
    List& axes = chosen.lists[0].emplace();
    for (int64_t axis = 0; axis < rank; ++axis) {
      if (choose.flag()) axes.push_back(choose.flag() ? axis : axis - rank);
    }
  }
  if (op == "AbsMax") chosen.flags[1] = false;
  return chosen;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  // Grouped by operator, or Cast's many pairs of dtypes would take most of the runs.
  static const auto signatures = [] {
    std::vector<std::vector<Signature>> groups;
    for (const Signature& signature : all_signatures()) {
      if (groups.empty() || groups.back()[0].op != signature.op) groups.emplace_back();
      groups.back().push_back(signature);
    }
    groups.push_back(mixed_signatures());
    return groups;
  }();
  Choices choose(data, size);
  const auto& group = signatures[choose.below(std::ssize(signatures))];
  const Signature& signature = group[choose.below(std::ssize(group))];
  const auto targets = simd_targets();
  set_simd_target(targets[choose.below(std::ssize(targets))]);
  Random random(choose.below(256));
  cpu::overrides.no_fast_paths = choose.below(8) == 1;
  cpu::overrides.cache_bytes = choose.flag() ? 0 : 1 << 20;  // With none, every store streams.

  const List shape = choose_shape(choose);
  Case c{.op = signature.op, .attributes = choose_attributes(choose, signature, shape)};
  if (c.op->info.outputs[0].is_index && group_size(c.attributes, shape) == 0) return 0;
  const size_t tensors = c.op->num_inputs;
  for (size_t i = 0; i < tensors; ++i) {
    List own = shape;
    for (int64_t& extent : own) {
      if (tensors > 1 && choose.below(4) == 1) extent = 1;
    }
    const auto x = lay_out(c, choose, dtype_of_input(signature, i), own, true);
    const Array values = choose.flag() ? edge_values(random, x.dtype, own)
                                       : needle_values(random, x.dtype, own, 1 + choose.below(256),
                                                       Sought(choose.below(3)));
    scatter(values, x, c.buffers[x.buffer].data());
    c.inputs.push_back(x);
  }
  expect_reference(c);
  if (choose.flag()) {
    for (const Array& y : c.expected) c.outs.push_back(lay_out(c, choose, y.dtype, y.shape, false));
  }

  const std::string fault = check(c);
  fuzz::require(fault.empty(), fault + " on " + std::string(simd_target()) + " in " + describe(c));
  return 0;
}
