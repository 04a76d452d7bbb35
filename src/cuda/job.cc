#include "cuda/job.h"

#include <algorithm>
#include <cstring>

#include "core/fail.h"

namespace ndops::cuda {
namespace {

/// Lays the operands' axes out in a job. Each operand merges its own, so a dense one is flat even
/// beside a broadcast, and operands of the same layout share theirs.
class Layouts {
 public:
  Layouts(const Plan& plan, std::span<const int> order, Job& job)
      : plan_(plan), order_(order), job_(job) {}

  bool add(const Operand& operand, DType dtype, Access& access) {
    const int width = bits(real_part(dtype));
    if (operand.on_host) {
      access = {.kind = Access::Kind::constant};
      std::memcpy(&access.value, operand.data, lane_bits(dtype) / 8);
      if (width == 4) access.value = access.value >> (4 * operand.nibble) & 15;
      return true;
    }
    Axis* const axes = scratch_;
    const int rank = merge_axes(operand, is_complex(dtype) ? 2 : 1);
    const auto same = [](const Axis& a, const Axis& b) {
      return a.extent.value == b.extent.value && a.stride == b.stride;
    };
    Axis* const first = std::search(job_.axes, job_.axes + used_, axes, axes + rank, same);
    if (first == job_.axes + used_) {
      if (used_ + rank > Job::kAxes) return false;
      for (int i = 0; i < rank; ++i) {
        job_.axes[used_++] = {Divisor(axes[i].extent.value), axes[i].stride};
      }
    }
    access.data = operand.data;
    access.nibble = operand.nibble;
    access.kind = rank == 1 && axes[0].stride == 1 ? Access::Kind::flat : Access::Kind::strided;
    access.first_axis = first - job_.axes;
    access.rank = rank;
    access.last_window = last_window(operand, {axes, axes + rank}, width);
    return true;
  }

 private:
  int merge_axes(const Operand& operand, int parts) {
    int rank = 0;
    const auto push = [&](int64_t extent, int64_t stride) {
      if (rank > 0) {
        Axis& inner = scratch_[rank - 1];
        if (stride == int64_t{inner.stride} * inner.extent.value) {
          inner.extent.value *= extent;
          return;
        }
      }
      scratch_[rank].extent.value = extent;
      scratch_[rank++].stride = stride;
    };
    if (parts > 1) push(parts, 1);
    for (auto axis = order_.rbegin(); axis != order_.rend(); ++axis) {
      const bool reduced = &operand == &plan_.out && operand.stride[*axis] == 0;
      if (plan_.extent[*axis] > 1 && !reduced) {
        push(plan_.extent[*axis], operand.stride[*axis] * parts);
      }
    }
    if (rank == 0) push(1, 1);
    return rank;
  }

  static int32_t last_window(const Operand& operand, std::span<const Axis> axes, int width) {
    int64_t end = operand.nibble + 1;
    for (const Axis& axis : axes) end += int64_t{axis.extent.value - 1} * std::max(axis.stride, 0);
    const int64_t lead_in = 8 * (reinterpret_cast<uintptr_t>(operand.data) % 4);
    const int64_t end_bit = (lead_in + end * width) / 32 * 32 - lead_in;
    return ((end_bit - 128) >> std::countr_zero(static_cast<unsigned>(width))) - operand.nibble;
  }

  const Plan& plan_;
  std::span<const int> order_;
  Job& job_;
  int used_ = 0;
  Axis scratch_[kMaxAxes + 1];
};

PackedOrder pack(const Order& order, DType dtype) {
  const uint64_t lane = UINT64_MAX >> (64 - lane_bits(dtype));
  const int padding = lane_bits(dtype) - bits(dtype);
  uint64_t ones = 1;
  for (int width = bits(dtype); width < 64; width *= 2) ones |= ones << width;
  const auto repeat = [&](uint64_t x) { return ((x & lane) >> padding) * ones; };
  return {repeat(order.flip), repeat(order.invert ^ sign_bit(dtype)), repeat(order.bias)};
}

void describe_program(const Plan& plan, Job& job) {
  job.sign_magnitude = is_sign_magnitude(plan.dtype);
  job.ranked = plan.dtype == DType::hifloat8 && !plan.is_copy();
  job.num_steps = plan.num_steps;
  job.result = plan.result;

  int num_orders = 0;
  if (plan.kind == Plan::Kind::reduce) {
    // Magnitudes are their own keys.
    const bool magnitudes =
        job.sign_magnitude && plan.result.sign == Sign::abs && plan.order.invert == 0;
    job.orders[num_orders++] = magnitudes ? PackedOrder{} : pack(plan.order, plan.dtype);
  }

  const int last = plan.num_inputs + plan.num_steps - 1;
  job.chain = plan.result.value == last;
  for (int i = 0; i < plan.num_steps; ++i) {
    Job::Step& step = job.steps[i];
    step = {plan.steps[i].a, plan.steps[i].b};
    if (step.a.value < step.b.value) std::swap(step.a, step.b);
    job.chain &=
        step.b.value < plan.num_inputs && (i == 0 || step.a.value == plan.num_inputs + i - 1);

    const PackedOrder order = pack(plan.steps[i].order, plan.dtype);
    step.order = std::find(job.orders, job.orders + num_orders, order) - job.orders;
    if (step.order < num_orders) continue;
    if (num_orders == Job::kOrders) {
      fail(Error::Kind::value, "cuda: a fused pass compares in more than {} orders", Job::kOrders);
    }
    job.orders[num_orders++] = order;
  }
}

}  // namespace

bool describe(const Plan& plan, std::span<const int> order, Job& job) {
  job.size = plan.size();
  job.merge = false;
  job.num_inputs = plan.num_inputs;
  if (plan.kind != Plan::Kind::convert) describe_program(plan, job);

  Layouts layouts(plan, order, job);
  for (int i = 0; i < plan.num_inputs; ++i) {
    if (!layouts.add(plan.in[i], plan.dtype, job.in[i])) return false;
  }
  const auto is_strided = [](const Access& in) { return in.kind == Access::Kind::strided; };
  job.form.unary = plan.num_steps == 0;
  job.form.dense =
      (job.form.unary || job.chain) && std::none_of(job.in, job.in + plan.num_inputs, is_strided);
  return layouts.add(plan.out, plan.out_dtype, job.out);
}

}  // namespace ndops::cuda
