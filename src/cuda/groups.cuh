#pragma once

#include "cuda/elements.cuh"

// Loads and stores in groups of four elements, so that a warp's accesses stay contiguous on every
// operand, whatever their widths.
namespace ndops::cuda {

inline constexpr uint32_t kGroup = 4;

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

template <int B>
__device__ __noinline__ Group<B> gather_group(const Job& job, const Access& in, uint32_t index,
                                              uint32_t size) {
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
__device__ __noinline__ void scatter_group(const Job& job, uint32_t index, uint32_t size,
                                           Group<B> group) {
  Cursor cursor(job, job.out, index);
#pragma unroll
  for (uint32_t k = 0; k < kGroup; ++k) {
    if (index + k >= size) return;
    store_element<B>(job.out, cursor.next(), group.get(k) >> (B == 4 ? 4 : 0));
  }
}

template <int B>
__device__ bool has_whole_groups(const Access& access) {
  return access.kind == Access::Kind::flat && is_aligned<B>(access, 0, alignof(Group<B>));
}

/// Reads the groups at rising indices, of which the input has `size`.
template <int B, int U>
__device__ void read(const Job& job, const Access& in, const uint32_t (&index)[U], uint32_t size,
                     Group<B> (&groups)[U]) {
  if (has_whole_groups<B>(in) && index[U - 1] + kGroup <= size) {
#pragma unroll
    for (int u = 0; u < U; ++u) {
      groups[u] = *reinterpret_cast<const Group<B>*>(address<B>(in, index[u]));
    }
  } else {
#pragma unroll
    for (int u = 0; u < U; ++u) groups[u] = gather_group<B>(job, in, index[u], size);
  }
}

template <int B, int U>
__device__ void write(const Job& job, const uint32_t (&index)[U], uint32_t size,
                      const Group<B> (&groups)[U]) {
  if (has_whole_groups<B>(job.out) && index[U - 1] + kGroup <= size) {
#pragma unroll
    for (int u = 0; u < U; ++u) {
      *reinterpret_cast<Group<B>*>(address<B>(job.out, index[u])) = groups[u];
    }
  } else {
#pragma unroll
    for (int u = 0; u < U; ++u) scatter_group(job, index[u], size, groups[u]);
  }
}

}  // namespace ndops::cuda
