// Casts and complex Abs, by the rules of core/convert.h. A thread takes groups of four elements,
// so that a warp's accesses stay contiguous on both sides whatever the two widths are.

#include <bit>
#include <utility>

#include "core/convert.h"
#include "cuda/elements.cuh"
#include "cuda/kernels.h"

namespace ndops::cuda {
namespace {

constexpr uint32_t kGroup = 4;

template <int B>
struct alignas(B == 64 ? 16 : B / 2) Group {
  Lane<B> lanes[B == 4 ? 2 : 4];

  /// As `Stored` has it: float4 in the high nibble.
  __device__ Lane<B> get(int k) const {
    if constexpr (B == 4) return k % 2 == 0 ? lanes[k / 2] << 4 : lanes[k / 2] & 0xF0;
    return lanes[k];
  }
  /// Into a zeroed group.
  __device__ void set(int k, Lane<B> lane) {
    if constexpr (B == 4) {
      lanes[k / 2] |= k % 2 == 0 ? lane >> 4 : lane;
    } else {
      lanes[k] = lane;
    }
  }
};

struct Casting {
  DType from, to;
  bool add_imaginary;
  CastRule rule;
};

template <int B>
__device__ __noinline__ Group<B> gather_group(const Job& job, uint32_t index, uint32_t size) {
  const Access& in = job.in[0];
  Group<B> group{};
  if (index >= size) return group;
  Cursor cursor(job, in, index);
  int32_t offset[kGroup] = {};
#pragma unroll
  for (uint32_t k = 0; k < kGroup; ++k) {
    if (index + k < size) offset[k] = cursor.next();
  }
#pragma unroll
  for (uint32_t k = 0; k < kGroup; ++k) {
    group.set(k, load_element<B>(in, offset[k]) << (B == 4 ? 4 : 0));
  }
  return group;
}

template <int B>
__device__ __noinline__ void scatter_group(const Job& job, uint32_t index, bool add_imaginary,
                                           Group<B> group) {
  Cursor cursor(job, job.out, add_imaginary ? 2 * index : index);
#pragma unroll
  for (uint32_t k = 0; k < kGroup; ++k) {
    if (index + k >= job.size) return;
    store_element<B>(job.out, cursor.next(), group.get(k) >> (B == 4 ? 4 : 0));
    if (B >= 16 && add_imaginary) store_element<B>(job.out, cursor.next(), 0);
  }
}

template <int B>
__device__ bool has_whole_groups(const Access& access) {
  return access.kind == Access::Kind::flat && is_aligned<B>(access, 0, alignof(Group<B>));
}

/// Reads the groups at rising indices, of which the input has `size`.
template <int B, int U>
__device__ void read(const Job& job, const uint32_t (&index)[U], uint32_t size,
                     Group<B> (&groups)[U]) {
  if (has_whole_groups<B>(job.in[0]) && index[U - 1] + kGroup <= size) {
#pragma unroll
    for (int u = 0; u < U; ++u) {
      groups[u] = *reinterpret_cast<const Group<B>*>(address<B>(job.in[0], index[u]));
    }
  } else {
#pragma unroll
    for (int u = 0; u < U; ++u) groups[u] = gather_group<B>(job, index[u], size);
  }
}

template <int B, int U>
__device__ void write(const Job& job, const uint32_t (&index)[U], bool add_imaginary,
                      const Group<B> (&groups)[U]) {
  if (has_whole_groups<B>(job.out) && index[U - 1] + kGroup <= job.size && !add_imaginary) {
#pragma unroll
    for (int u = 0; u < U; ++u) {
      *reinterpret_cast<Group<B>*>(address<B>(job.out, index[u])) = groups[u];
    }
  } else {
#pragma unroll
    for (int u = 0; u < U; ++u) scatter_group(job, index[u], add_imaginary, groups[u]);
  }
}

template <int U>
__device__ void place_groups(uint32_t (&index)[U]) {
#pragma unroll
  for (int u = 0; u < U; ++u) index[u] = ((blockIdx.x * U + u) * kThreads + threadIdx.x) * kGroup;
}

/// Calls `function` with `dtype`, which is real, as a constant.
template <int kFirst = 0, int kEnd = kNumRealDTypes, class Function>
__device__ void with_dtype(DType dtype, Function function) {
  constexpr int kMiddle = (kFirst + kEnd) / 2;
  if constexpr (kMiddle == kFirst) {
    function(std::integral_constant<DType, static_cast<DType>(kFirst)>());
  } else if (static_cast<int>(dtype) < kMiddle) {
    with_dtype<kFirst, kMiddle>(dtype, function);
  } else {
    with_dtype<kMiddle, kEnd>(dtype, function);
  }
}

/// Groups per thread: 64 bytes of the hub.
template <DType kHub>
constexpr int kCastGroups = bits(kHub) == 32 ? 4 : 2;

template <DType kHub>
__global__ void __launch_bounds__(kThreads)
    cast_kernel(const __grid_constant__ Job job, const Casting casting) {
  using Hub = Stored<kHub>;
  constexpr int U = kCastGroups<kHub>;
  uint32_t index[U];
  place_groups(index);
  if (index[0] >= job.size) return;

  Hub values[U * kGroup] = {};
  with_dtype(casting.from, [&](auto dtype) {
    constexpr DType kFrom = decltype(dtype)::value;
    if constexpr (decodes_to(kFrom, kHub)) {
      Group<bits(kFrom)> groups[U];
      read(job, index, job.size, groups);
#pragma unroll
      for (uint32_t i = 0; i < U * kGroup; ++i) {
        const auto x = std::bit_cast<Stored<kFrom>>(groups[i / kGroup].get(i % kGroup));
        values[i] = decode<kFrom, Hub>(x, casting.rule);
      }
    }
  });
  with_dtype(casting.to, [&](auto dtype) {
    constexpr DType kTo = decltype(dtype)::value;
    if constexpr (encodes_from(kTo, kHub)) {
      Group<bits(kTo)> groups[U] = {};
#pragma unroll
      for (uint32_t i = 0; i < U * kGroup; ++i) {
        const auto y = std::bit_cast<Lane<bits(kTo)>>(encode<kTo>(values[i], casting.rule));
        groups[i / kGroup].set(i % kGroup, y);
      }
      write(job, index, casting.add_imaginary, groups);
    }
  });
}

constexpr int kModulusGroups = 2;

template <DType kPart>
__global__ void __launch_bounds__(kThreads) modulus_kernel(const __grid_constant__ Job job) {
  constexpr int B = bits(kPart), U = kModulusGroups;
  uint32_t index[U], part_index[2 * U];
  place_groups(index);
  if (index[0] >= job.size) return;
#pragma unroll
  for (int u = 0; u < 2 * U; ++u) part_index[u] = 2 * index[u / 2] + u % 2 * kGroup;

  Group<B> parts[2 * U], moduli[U];
  read(job, part_index, 2 * job.size, parts);
  const auto part = [&](uint32_t i) {
    return std::bit_cast<Stored<kPart>>(parts[i / kGroup].get(i % kGroup));
  };
#pragma unroll
  for (uint32_t i = 0; i < U * kGroup; ++i) {
    const auto y = std::bit_cast<Lane<B>>(modulus<kPart>(part(2 * i), part(2 * i + 1)));
    moduli[i / kGroup].set(i % kGroup, y);
  }
  write(job, index, false, moduli);
}

template <DType kHub>
void launch_cast(const Gpu& gpu, const Job& job, const Casting& casting) {
  const uint32_t blocks = ceil_div(job.size, kThreads * kCastGroups<kHub> * kGroup);
  gpu.launch(cast_kernel<kHub>, blocks, job, casting);
}

}  // namespace

void launch_convert(const Gpu& gpu, Job& job, DType from, DType to, bool saturate) {
  if (is_complex(from) && !is_complex(to)) {
    const auto kernel = bits(to) == 16   ? modulus_kernel<DType::float16>
                        : bits(to) == 32 ? modulus_kernel<DType::float32>
                                         : modulus_kernel<DType::float64>;
    return gpu.launch(kernel, ceil_div(job.size, kThreads * kModulusGroups * kGroup), job);
  }
  if (is_complex(from)) job.size *= 2;
  const Casting casting{real_part(from), real_part(to), is_complex(to) && !is_complex(from),
                        CastRule(real_part(to), saturate)};
  switch (hub_of(casting.from, casting.to)) {
    case DType::float32:
      return launch_cast<DType::float32>(gpu, job, casting);
    case DType::float64:
      return launch_cast<DType::float64>(gpu, job, casting);
    case DType::uint32:
      return launch_cast<DType::uint32>(gpu, job, casting);
    default:
      return launch_cast<DType::uint64>(gpu, job, casting);
  }
}

}  // namespace ndops::cuda
