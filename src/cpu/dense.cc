// Maps over one dense loop.

#include <cstring>
#include <numeric>

#include "core/float_mode.h"
#include "cpu/pool.h"
#include "cpu/route.h"
#include "cpu/traffic.h"

namespace ndops::cpu {
namespace {

/// Elements `begin` to `end` of a plan of one step or none.
[[gnu::always_inline]] inline void run_range(const Plan& plan, int64_t begin, int64_t end,
                                             bool stream, int64_t ahead, Level level) {
  const int width = lane_bytes(plan.out.dtype);
  const Run out = {plan.out.data + begin * width, (end - begin) * width, stream};
  if (plan.is_copy()) {
    const std::byte* const from = plan.in[0].data + begin * width;
    if (level == Level::core) {
      std::memmove(out.to, from, out.bytes);
    } else {
      copy_run(out, {from, ahead, level});
    }
    return;
  }
  const Step& step = plan.program.steps[0];
  const int64_t skip = begin * lane_bytes(step.from);
  const Input a = {plan.in[step.a.value].data + skip, ahead, level};
  const Input b = {plan.in[step.b.value].data + skip, ahead, level};
  const Input c = {plan.in[step.c.value].data + begin * lane_bytes(plan.in[step.c.value].dtype),
                   ahead, level};
  std::optional<DefaultFloatMode> mode;
  if (!traits_of(step.op).on_lanes) mode.emplace();
  kernel_for(step)(step, out, a, b, c);
}

/// Shares `size` items among threads, and calls `run(begin, end, traffic)` with each range.
template <class Body>
[[gnu::noinline]] void share_ranges(const Plan& plan, int64_t size, const Body& run) {
  const Traffic traffic(plan);
  Work work((size + kDenseGrain - 1) / kDenseGrain, traffic.total, threads_for(traffic.total));
  work.run([&, size, run](int part) {
    prefetch_job(plan, work, traffic);
    work.claim(part, [&](int64_t begin, int64_t end) {
      run(begin * kDenseGrain, std::min(end * kDenseGrain, size), traffic);
    });
    if (traffic.stream) end_streaming();
  });
}

}  // namespace

void run_dense(const Plan& plan) {
  const int64_t size = plan.extent[0];
  if (size > kTinyElements &&
      !(plan.is_copy() && size * lane_bytes(plan.out.dtype) <= kTinyCopyBytes)) {
    return share_ranges(plan, size, [&](int64_t begin, int64_t end, const Traffic& traffic) {
      run_range(plan, begin, end, traffic.stream, traffic.ahead_each, traffic.level);
    });
  }
  run_range(plan, 0, size, false, 0, Level::core);
}

/// The table is what the plan itself gives for an input of the bytes 0 to 255.
void run_table(Plan& plan) {
  Operand& x = *std::ranges::find(plan.inputs(), 1, [](const Operand& in) { return in.stride[0]; });
  uint8_t codes[256], table[256] = {};
  std::iota(codes, codes + 256, 0);
  std::byte* const from = std::exchange(x.data, reinterpret_cast<std::byte*>(codes));
  std::byte* const to = std::exchange(plan.out.data, reinterpret_cast<std::byte*>(table));
  const int64_t size = std::exchange(plan.extent[0], 256 * 8 / bits(x.dtype));
  run_tiles(plan);
  x.data = from;
  plan.out.data = to;
  plan.extent[0] = size;
  share_ranges(plan, size * bits(x.dtype) / 8,
               [&, from, to](int64_t begin, int64_t end, const Traffic& traffic) {
                 look_up_run({to + begin, end - begin, traffic.stream},
                             {from + begin, traffic.ahead_each}, table);
               });
}

}  // namespace ndops::cpu
