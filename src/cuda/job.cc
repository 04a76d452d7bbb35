#include "cuda/job.h"

#include <algorithm>
#include <cstring>

namespace ndops::cuda {
namespace {

/// Lays the operands' axes out in a job. Each operand merges its own, so a dense one is flat even
/// beside a broadcast, and operands of the same layout share theirs.
class Layouts {
 public:
  Layouts(const Plan& plan, std::span<const int> order, Job& job)
      : plan_(plan), order_(order), job_(job) {}

  bool add(const Operand& operand, Access& access) {
    const DType dtype = operand.dtype;
    const int width = bits(real_part(dtype));
    if (operand.on_host) {
      access = {.kind = Access::Kind::constant};
      std::memcpy(&access.value, operand.data, lane_bytes(real_part(dtype)));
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

/// The packed kernels have only extrema for steps. They apply signs as they read values, and rank
/// hifloat8 as they load and store it, so the other steps become references to their operands.
void describe_program(const Plan& plan, Job& job) {
  const Program& program = plan.program;
  const DType dtype = plan.out.dtype;
  job.sign_magnitude = is_sign_magnitude(dtype);
  job.ranked = dtype == DType::hifloat8 && !plan.is_copy();

  Ref meaning[kMaxSteps];
  const auto resolve = [&](Ref ref) {
    if (ref.is_input()) return ref;
    const Ref source = meaning[ref.step()];
    return Ref{source.value, then(source.sign, ref.sign, DType::int8)};
  };
  int num_orders = plan.reduces() ? 1 : 0;
  if (plan.reduces()) {
    // Magnitudes are their own keys.
    const bool magnitudes = job.sign_magnitude && program.result.sign == Sign::abs &&
                            program.reduction == Extremum::maximum;
    job.orders[0] = magnitudes ? PackedOrder{} : pack(plan.order(), dtype);
  }

  job.num_steps = 0;
  job.chain = true;
  for (int i = 0; i < program.num_steps; ++i) {
    const Step& typed = program.steps[i];
    const std::optional<Extremum> extremum = as_extremum(typed.op);
    if (!extremum) {
      meaning[i] = resolve(typed.a);
      continue;
    }
    const auto value = static_cast<uint8_t>(plan.num_inputs + job.num_steps);
    meaning[i] = {value, Sign::keep};
    Job::Step& step = job.steps[job.num_steps++];
    step = {resolve(typed.a), resolve(typed.b)};
    if (step.a.value < step.b.value) std::swap(step.a, step.b);
    job.chain &=
        step.b.value < plan.num_inputs && (job.num_steps == 1 || step.a.value == value - 1);

    const PackedOrder order = pack(order_of(*extremum, typed.to), typed.to);
    step.order = std::find(job.orders, job.orders + num_orders, order) - job.orders;
    if (step.order == num_orders) job.orders[num_orders++] = order;
  }
  job.result = resolve(program.result);
  job.chain &= job.result.value == plan.num_inputs + job.num_steps - 1;
}

}  // namespace

bool describe(const Plan& plan, std::span<const int> order, Job& job) {
  job.size = plan.size();
  job.merge = false;
  job.num_inputs = plan.num_inputs;

  Layouts layouts(plan, order, job);
  for (int i = 0; i < plan.num_inputs; ++i) {
    if (!layouts.add(plan.in[i], job.in[i])) return false;
  }
  if (is_packable(plan)) {
    describe_program(plan, job);
    const auto is_strided = [](const Access& in) { return in.kind == Access::Kind::strided; };
    job.form.unary = job.num_steps == 0;
    job.form.dense =
        (job.form.unary || job.chain) && std::none_of(job.in, job.in + plan.num_inputs, is_strided);
  }
  return layouts.add(plan.out, job.out);
}

}  // namespace ndops::cuda
