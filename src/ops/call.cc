// What every call goes through: the checks on its tensors and on `out`, and allocation.

#include <cstdlib>

#include "manifest/gate.h"
#include "ops/family.h"
#include "ops/lower.h"
#include "ops/out.h"

namespace ndops {
namespace {

template <class Family>
const Family& as(const Operator& op, const char* question) {
  if (const auto* member = dynamic_cast<const Family*>(&op)) return *member;
  fail(Error::Kind::value, "{}: its family has no {}", op.info.function, question);
}

void check_result_count(const Operator& op, size_t count) {
  if (count == op.info.outputs.size()) return;
  fail(Error::Kind::value, "{}: it has {} results, not {}", op.info.function,
       op.info.outputs.size(), count);
}

/// Computes every result before it writes any.
[[gnu::noinline]] void run_through_temporaries(const Call& call,
                                               std::span<const View* const> outs) {
  const std::vector<Tensor> results = call.run_all();
  for (size_t i = 0; i < outs.size(); ++i) {
    if (!is_empty(outs[i]->shape)) assign(results[i], *outs[i]);
  }
}

}  // namespace

Call::Call(const Operator& op, const Args& args) : op_(op), args_(args) {
  const std::string_view function = op.info.function;
  if (args.tensors.size() != op.num_inputs) {
    fail(Error::Kind::value, "{}: got {} tensors; expected {}", function, args.tensors.size(),
         op.num_inputs);
  }
  bool placed = false;
  for (size_t i = 0; i < op.num_inputs; ++i) {
    const View& x = *args.tensors[i];
    const View::Reach reach = checked_reach(x, function, op.info.params[i].label());
    if (i < std::size(reaches_)) reaches_[i] = reach;
    if (x.rank() == 0 && !x.device.is_cuda()) continue;
    if (placed && x.device != device_) {
      fail(Error::Kind::value, "{}: {} is on {} but an earlier input is on {}; expected one device",
           function, op.info.params[i].label(), to_string(x.device), to_string(device_));
    }
    device_ = x.device;
    placed = true;
  }
  if (num_results() > std::size(few_)) many_.resize(num_results());
  const std::span<Inferred> results(many_.empty() ? few_ : many_.data(), num_results());
  op.infer(args, results);
  if (manifest::active()) kernel_ = op.match(args, results);
}

Dims Call::natural_strides(size_t index) const {
  const Inferred& result = results()[index];
  const Dims& shape = result.shape;
  if (result.like == nullptr || shape.size() < 2) return row_major_strides(shape);
  // The result's axes, innermost first. One that the input broadcasts keeps its place.
  struct Axis {
    int index;
    int64_t step;
  } axes[kMaxRank];
  const View& like = *result.like;
  int rank = 0;
  for (int axis = like.rank(); axis-- > 0;) {
    if ((result.dropped_axes >> axis & 1) != 0) continue;
    const int own = shape.size() - 1 - rank;
    const int64_t step = shape[own] > 1 && like.shape[axis] > 1 ? std::abs(like.strides[axis]) : 0;
    int at = rank++;
    axes[at] = {own, step};
    for (int before = at; step != 0 && before-- > 0;) {
      if (axes[before].step == 0) continue;
      if (axes[before].step <= step) break;
      std::swap(axes[before], axes[at]);
      at = before;
    }
  }
  Dims strides;
  strides.resize(rank);
  int64_t stride = 1;
  for (const Axis& axis : std::span(axes, rank)) {
    strides[axis.index] = stride;
    stride *= std::max<int64_t>(shape[axis.index], 1);
  }
  return strides;
}

Dims Call::group() const {
  const auto& reduction = as<Reduction>(op_, "groups");
  Dims group = args_.tensors[0]->shape;
  const auto [axes, keep_dims, block] = reduction.grouping(args_, group);
  for (int axis = 0; axis < group.size(); ++axis) {
    group[axis] = (axes >> axis & 1) != 0 ? kWholeAxis : 1;
  }
  std::ranges::copy(block, group.end() - block.size());
  return group;
}

AxisSource Call::source(int axis) const {
  const auto& selection = as<Selection>(op_, "sources");
  if (axis < 0 || axis >= shape().size()) {
    fail(Error::Kind::axis, "{}: the result has shape {}, and so no axis {}", op_.info.function,
         to_string(shape()), axis);
  }
  return selection.source(args_, args_.tensors[0]->shape, axis);
}

View Call::select(const View& x) const {
  const auto& selection = as<Selection>(op_, "sources");
  const Dims& own = args_.tensors[0]->shape;
  if (x.shape != own) {
    fail(Error::Kind::value, "{}: the view has shape {}; expected {}", op_.info.function,
         to_string(x.shape), to_string(own));
  }
  return selection.restride(args_, x, own, shape());
}

Tensor Call::run() const {
  Tensor result(dtype(), shape(), device_);
  run_into_fresh(result);
  return result;
}

[[gnu::flatten]] void Call::run(const View& out) const {
  const View* const outs[] = {&out};
  run_all(outs);
}

void Call::run_into_fresh(const View& out) const {
  check_result_count(op_, 1);
  const View* const outs[] = {&out};
  op_.launch(args_, *results(), outs);
}

std::vector<Tensor> Call::run_all() const {
  std::vector<Tensor> tensors;
  std::vector<const View*> outs;
  tensors.reserve(num_results());
  outs.reserve(num_results());
  for (size_t i = 0; i < num_results(); ++i) {
    outs.push_back(&tensors.emplace_back(dtype(i), shape(i), device_));
  }
  op_.launch(args_, *results(), outs);
  return tensors;
}

void Call::run_all(std::span<const View* const> outs) const {
  const std::string_view function = op_.info.function;
  check_result_count(op_, outs.size());
  // With several results, a later one may still need the input that an earlier one overwrites.
  const bool can_overwrite = op_.family == Operator::Family::elementwise && outs.size() == 1;
  bool overlaps = false;
  for (size_t i = 0; i < outs.size(); ++i) {
    const View& out = *outs[i];
    check_out(function, out, dtype(i), shape(i));
    if (out.device != device_) {
      fail(Error::Kind::value, "{}: out is on {}; expected {}, as the inputs are", function,
           to_string(out.device), to_string(device_));
    }
    const View::Reach writes = checked_writes(function, out);
    if (writes.begin == writes.end) continue;
    for (size_t k = 0; k < args_.tensors.size(); ++k) {
      const View& x = *args_.tensors[k];
      const View::Reach reads = k < std::size(reaches_) ? reaches_[k] : x.reach();
      overlaps |= may_overlap(x, reads, out, writes) && !(can_overwrite && same_elements(x, out));
    }
    for (const View* earlier : outs.first(i)) {
      if (same_elements(*earlier, out)) {
        fail(Error::Kind::value, "{}: two results have the same out", function);
      }
      overlaps |= may_overlap(*earlier, earlier->reach(), out, writes);
    }
  }
  overlaps ? run_through_temporaries(*this, outs) : op_.launch(args_, *results(), outs);
}

}  // namespace ndops
