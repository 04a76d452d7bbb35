#pragma once

#include "cuda/lanes.cuh"

// From an index to an address, and single elements at any alignment.
namespace ndops::cuda {

struct Place {
  int32_t offset;
  uint32_t in_row;    ///< How many elements the innermost axis has from here on.
  uint32_t in_plane;  ///< Likewise for the two innermost axes.
};

__device__ __forceinline__ Place locate(const Job& job, const Access& access, uint32_t index) {
  const Axis* axis = job.axes + access.first_axis;
  const uint32_t columns = axis->extent.value;
  uint32_t rest = axis->extent.quotient(index);
  const uint32_t column = index - rest * columns;
  Place place{static_cast<int32_t>(column) * axis->stride, columns - column, columns - column};
#pragma unroll 1
  for (int level = 1; level < access.rank; ++level) {
    ++axis;
    const uint32_t outer = axis->extent.quotient(rest);
    const uint32_t at = rest - outer * axis->extent.value;
    place.offset += static_cast<int32_t>(at) * axis->stride;
    if (level == 1) place.in_plane += (axis->extent.value - 1 - at) * columns;
    rest = outer;
  }
  return place;
}

/// Steps through an operand's offsets in the order of the indices, and then round again.
class Cursor {
 public:
  __device__ Cursor(const Job& job, const Access& access, uint32_t index)
      : job_(job), access_(access), stride_(job.axes[access.first_axis].stride), index_(index) {}

  __device__ int32_t next() {
    if (place_.in_row == 0) {
      place_ = locate(job_, access_, index_);
    } else {
      place_.offset += stride_;
    }
    --place_.in_row;
    ++index_;
    return place_.offset;
  }

 private:
  const Job& job_;
  const Access& access_;
  int32_t stride_;
  uint32_t index_;
  Place place_{};
};

/// The byte that holds the element at `offset`.
template <int B>
__device__ std::byte* address(const Access& access, int32_t offset) {
  if constexpr (B == 4) return access.data + ((offset + access.nibble) >> 1);
  return access.data + int64_t{offset} * (B / 8);
}

/// The element's position in that byte, in bits.
template <int B>
__device__ int bit_in_byte(const Access& access, int32_t offset) {
  return B == 4 ? 4 * ((offset + access.nibble) & 1) : 0;
}

inline __device__ uint32_t misalignment(const void* pointer, uint32_t bytes) {
  return reinterpret_cast<uintptr_t>(pointer) & (bytes - 1);
}

/// Whether the element at `offset` starts on a multiple of `bytes`.
template <int B>
__device__ bool is_aligned(const Access& access, int32_t offset, uint32_t bytes) {
  return (misalignment(address<B>(access, offset), bytes) | bit_in_byte<B>(access, offset)) == 0;
}

template <int B>
__device__ bool has_aligned_elements(const Access& access) {
  return misalignment(access.data, sizeof(Lane<B>)) == 0;
}

template <int B>
__device__ Word<B> load_aligned_element(const Access& access, int32_t offset) {
  const Word<B> lane = __ldg(reinterpret_cast<const Lane<B>*>(address<B>(access, offset)));
  return lane >> bit_in_byte<B>(access, offset) & kLaneMask<B>;
}

template <int B>
__device__ Word<B> load_element(const Access& access, int32_t offset) {
  const std::byte* from = address<B>(access, offset);
  Word<B> lane = 0;
  if (has_aligned_elements<B>(access)) {
    lane = *reinterpret_cast<const Lane<B>*>(from);
  } else {
    for (int i = 0; i < B / 8; ++i) lane |= static_cast<Word<B>>(from[i]) << (8 * i);
  }
  return lane >> bit_in_byte<B>(access, offset) & kLaneMask<B>;
}

/// Stores the low bits of `lane`.
template <int B>
__device__ void store_element(const Access& access, int32_t offset, Word<B> lane) {
  std::byte* to = address<B>(access, offset);
  if constexpr (B == 4) {
    // The byte's other half may be another thread's, and the narrowest atomic is a word.
    const uint32_t skipped = misalignment(to, 4);
    const uint32_t change = (load_element<B>(access, offset) ^ lane) & 15;
    atomicXor(reinterpret_cast<uint32_t*>(to - skipped),
              change << (8 * skipped + bit_in_byte<B>(access, offset)));
  } else if (has_aligned_elements<B>(access)) {
    *reinterpret_cast<Lane<B>*>(to) = lane;
  } else {
    for (int i = 0; i < B / 8; ++i) to[i] = static_cast<std::byte>(lane >> (8 * i));
  }
}

}  // namespace ndops::cuda
