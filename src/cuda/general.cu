// Any map, by interpreting its typed steps with the element rules that the CPU uses.
//
// A thread holds the latest value in registers, so a chain never leaves them. A value that a later
// step reads waits in local memory.

#include <cstring>

#include "cuda/kernels.h"
#include "cuda/steps.cuh"

namespace ndops::cuda {
namespace {

/// A launch parameter, beside the `Job`.
struct TypedProgram {
  int num_steps;
  uint32_t waits[kMaxSteps / 32];  ///< A bit for each step that any but the next one reads.
  DType inputs[kMaxInputs];
  uint64_t imaginary[kMaxInputs];  ///< That part of each complex constant.
  Step steps[kMaxSteps];
};

/// Calls `function` with the bits in a part of `dtype` as a constant, if a `W` holds them.
template <class W, class Function>
__device__ void with_width(DType dtype, const Function& function) {
  const int width = bits(real_part(dtype));
  if (width == 4) return function(std::integral_constant<int, 4>());
  if (width == 8) return function(std::integral_constant<int, 8>());
  if (width == 16) return function(std::integral_constant<int, 16>());
  if constexpr (sizeof(W) == 8) {
    if (width == 64) return function(std::integral_constant<int, 64>());
  }
  function(std::integral_constant<int, 32>());
}

template <class W>
using Indices = uint32_t[Registers<W>::kGroups];

template <class W>
__device__ void load(const Job& job, const TypedProgram& program, int input,
                     const Indices<W>& index, Registers<W>& x) {
  using R = Registers<W>;
  const Access& in = job.in[input];
  const DType dtype = program.inputs[input];
  if (in.kind == Access::Kind::constant) {
    const uint64_t real = in.value << (bits(dtype) == 4 ? 4 : 0);
    return R::each(dtype,
                   [&](int i) { x.words[i] = i < R::kElements ? real : program.imaginary[input]; });
  }
  with_width<W>(dtype, [&](auto width) {
    constexpr int B = decltype(width)::value;
    if constexpr (R::kWide && B >= 16) {
      if (is_complex(dtype)) {
        Group<B> parts[2];
        read(job, in, {2 * index[0], 2 * index[0] + kGroup}, 2 * job.size, parts);
        return R::each(dtype, [&](int i) {
          const int part = 2 * (i % kGroup) + i / kGroup;
          x.words[i] = parts[part / kGroup].get(part % kGroup);
        });
      }
    }
    Group<B> groups[R::kGroups];
    read(job, in, index, job.size, groups);
#pragma unroll
    for (int i = 0; i < R::kElements; ++i) x.words[i] = groups[i / kGroup].get(i % kGroup);
  });
}

template <class W>
__device__ void store(const Job& job, DType dtype, const Indices<W>& index, const Registers<W>& x) {
  using R = Registers<W>;
  with_width<W>(dtype, [&](auto width) {
    constexpr int B = decltype(width)::value;
    if constexpr (R::kWide && B >= 16) {
      if (is_complex(dtype)) {
        Group<B> parts[2] = {};
        R::each(dtype, [&](int i) {
          const int part = 2 * (i % kGroup) + i / kGroup;
          parts[part / kGroup].set(part % kGroup, x.words[i]);
        });
        return write(job, {2 * index[0], 2 * index[0] + kGroup}, 2 * job.size, parts);
      }
    }
    Group<B> groups[R::kGroups] = {};
#pragma unroll
    for (int i = 0; i < R::kElements; ++i) groups[i / kGroup].set(i % kGroup, x.words[i]);
    write(job, index, job.size, groups);
  });
}

template <class W>
__global__ void __launch_bounds__(kThreads)
    general_kernel(const __grid_constant__ Job job, const __grid_constant__ TypedProgram program) {
  using R = Registers<W>;
  Indices<W> index;
#pragma unroll
  for (int u = 0; u < R::kGroups; ++u) {
    index[u] = ((blockIdx.x * R::kGroups + u) * kThreads + threadIdx.x) * kGroup;
  }
  if (index[0] >= job.size) return;

  R latest = {}, waiting[kMaxBuffers];
#pragma unroll 1
  for (int i = 0; i < program.num_steps; ++i) {
    const Step& step = program.steps[i];
    R a = {}, b = {}, c = {};
#pragma unroll 1
    for (int side = traits_of(step.op).operands - 1; side >= 0; --side) {
      const Ref ref = side == 0 ? step.a : side == 1 ? step.b : step.c;
      c = b;
      b = a;
      if (ref.is_input()) {
        load<W>(job, program, ref.value, index, a);
      } else if (ref.step() == i - 1) {
        a = latest;
      } else {
        a = waiting[program.steps[ref.step()].buffer];
      }
    }
    apply(step, a, b, c);
    latest = a;
    if ((program.waits[i / 32] >> i % 32 & 1) != 0) waiting[step.buffer] = a;
  }
  store<W>(job, program.steps[program.num_steps - 1].to, index, latest);
}

}  // namespace

void launch_general(const Gpu& gpu, const Job& job, const Plan& plan) {
  TypedProgram program = {.num_steps = plan.program.num_steps};
  bool wide = false;
  for (int i = 0; i < program.num_steps; ++i) {
    const Step& step = program.steps[i] = plan.program.steps[i];
    for (const DType dtype : {step.from, step.to}) wide |= bits(dtype) > 32 || is_complex(dtype);
    for (const Ref ref : {step.a, step.b, step.c}) {
      if (!ref.is_input() && ref.step() < i - 1)
        program.waits[ref.step() / 32] |= 1U << ref.step() % 32;
    }
  }
  for (int i = 0; i < plan.num_inputs; ++i) {
    const Operand& x = plan.in[i];
    const int part = lane_bytes(real_part(x.dtype));
    program.inputs[i] = x.dtype;
    if (x.on_host && is_complex(x.dtype)) std::memcpy(&program.imaginary[i], x.data + part, part);
  }
  const uint32_t elements = wide ? Registers<uint64_t>::kElements : Registers<uint32_t>::kElements;
  gpu.launch(wide ? general_kernel<uint64_t> : general_kernel<uint32_t>,
             ceil_div(job.size, kThreads * elements), job, program);
}

}  // namespace ndops::cuda
