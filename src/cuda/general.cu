// Any map, by interpreting its typed steps with the element rules that the CPU uses. Branches
// depend on the program alone, so they cost a warp little.
//
// A thread holds the latest value in registers, so a chain never leaves them. A value that a later
// step reads waits in local memory.

#include <bit>
#include <cstring>

#include "core/convert.h"
#include "cuda/groups.cuh"
#include "cuda/kernels.h"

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

/// One value of a thread's elements, each as its `Stored` bits in the low end of a word.
///
/// 32-bit words serve programs whose dtypes are all real and no wider. With 64-bit words, the
/// second half holds the imaginary parts of a complex value.
template <class W>
struct Registers {
  static constexpr bool kWide = sizeof(W) == 8;
  static constexpr int kGroups = kWide ? 1 : 4, kElements = kGroups * kGroup;
  static constexpr int kWords = kWide ? 2 * kElements : kElements;

  W words[kWords];

  template <class T>
  __device__ T get(int i) const {
    return std::bit_cast<T>(static_cast<Lane<8 * sizeof(T)>>(words[i]));
  }
  template <class T>
  __device__ void set(int i, T x) {
    words[i] = std::bit_cast<Lane<8 * sizeof(T)>>(x);
  }
  /// Calls `visit(i)` for each word that a value of `dtype` uses.
  template <class Visit>
  static __device__ void each(DType dtype, const Visit& visit) {
#pragma unroll
    for (int i = 0; i < kWords; ++i) {
      if (i < kElements || is_complex(dtype)) visit(i);
    }
  }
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

/// Calls `function` with a value of the hub's type.
template <class W, class Function>
__device__ void with_hub(DType hub, const Function& function) {
  if constexpr (sizeof(W) == 8) {
    if (bits(hub) == 64) return is_float(hub) ? function(double{}) : function(uint64_t{});
  }
  is_float(hub) ? function(float{}) : function(uint32_t{});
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

/// Sign actions and extrema, on lanes moved to the top of a word, where they need no masks.
template <class W>
__device__ void on_lanes(const Step& step, Registers<W>& a, const Registers<W>& b) {
  using Top = std::make_signed_t<W>;
  const DType dtype = real_part(step.to);
  const int up = 8 * sizeof(W) - lane_bits(dtype);
  const bool sign_magnitude = is_sign_magnitude(dtype);
  const SignMasks<Top> first(step.a.sign), second(step.b.sign);
  const std::optional<Extremum> extremum = as_extremum(step.op);
  Order order = order_of(extremum.value_or(Extremum::maximum), dtype);
  order = {order.flip << up, order.invert << up, order.bias << up};
  Registers<W>::each(step.to, [&](int i) {
    Top x = first.apply(static_cast<Top>(a.words[i] << up), sign_magnitude);
    if (extremum)
      x = order.winner(x, second.apply(static_cast<Top>(b.words[i] << up), sign_magnitude));
    a.words[i] = static_cast<W>(x) >> up;
  });
}

/// Either half of a cast.
template <class W>
__device__ void convert(const Step& step, Registers<W>& x) {
  const bool decodes = step.op == Opcode::decode;
  const CastRule rule(real_part(step.target), step.saturate);
  with_hub<W>(real_part(decodes ? step.to : step.from), [&](auto hub) {
    using Hub = decltype(hub);
    with_dtype(real_part(decodes ? step.from : step.to), [&](auto dtype) {
      constexpr DType kHub = *detail::dtype_of<Hub>(), kOther = decltype(dtype)::value;
      using Other = Stored<kOther>;
      // No complex dtype has parts of any other type, so the rest need only the real words.
      const DType used =
          is_float(kOther) && is_float(kHub) && bits(kOther) >= 16 ? step.to : kOther;
      if constexpr (sizeof(Other) <= sizeof(W) && decodes_to(kOther, kHub)) {
        if (decodes) {
          x.each(used,
                 [&](int i) { x.set(i, decode<kOther, Hub>(x.template get<Other>(i), rule)); });
        }
      }
      if constexpr (sizeof(Other) <= sizeof(W) && encodes_from(kOther, kHub)) {
        if (!decodes) {
          x.each(used, [&](int i) { x.set(i, encode<kOther>(x.template get<Hub>(i), rule)); });
        }
      }
    });
  });
}

template <DType kPart, class W>
__device__ void take_moduli(Registers<W>& x) {
  using T = Stored<kPart>;
  x.each(kPart, [&](int i) {
    x.set(i, modulus<kPart>(x.template get<T>(i), x.template get<T>(i + Registers<W>::kElements)));
  });
}

/// Leaves the result in `a`.
template <class W>
__device__ void apply(const Step& step, Registers<W>& a, const Registers<W>& b) {
  using R = Registers<W>;
  switch (step.op) {
    case Opcode::sign:
    case Opcode::maximum:
    case Opcode::minimum:
      return on_lanes(step, a, b);
    case Opcode::rank:
    case Opcode::unrank: {
      const uint8_t* table = step.op == Opcode::rank ? kHiFloat8Tables.lane : kHiFloat8Tables.code;
      return R::each(DType::hifloat8,
                     [&](int i) { a.words[i] = __ldg(table + (a.words[i] & 0xFF)); });
    }
    case Opcode::decode:
    case Opcode::encode:
      return convert(step, a);
    case Opcode::zero_imaginary:
#pragma unroll
      for (int i = R::kElements; i < R::kWords; ++i) a.words[i] = 0;
      return;
    case Opcode::modulus:
      if constexpr (R::kWide) {
        bits(step.to) == 16   ? take_moduli<DType::float16>(a)
        : bits(step.to) == 32 ? take_moduli<DType::float32>(a)
                              : take_moduli<DType::float64>(a);
      }
      return;
    case Opcode::add:
      // An integer narrower than its word leaves a carry above its bits, which every reader
      // ignores.
      return with_hub<W>(step.to, [&](auto hub) {
        using T = decltype(hub);
        R::each(DType::bool_,
                [&](int i) { a.set(i, a.template get<T>(i) + b.template get<T>(i)); });
      });
  }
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
    R a = {}, b = {};
#pragma unroll 1
    for (int side = traits_of(step.op).binary ? 1 : 0; side >= 0; --side) {
      const Ref ref = side == 0 ? step.a : step.b;
      b = a;
      if (ref.is_input()) {
        load<W>(job, program, ref.value, index, a);
      } else if (ref.step() == i - 1) {
        a = latest;
      } else {
        a = waiting[program.steps[ref.step()].buffer];
      }
    }
    apply(step, a, b);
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
    for (const Ref ref : {step.a, step.b}) {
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
