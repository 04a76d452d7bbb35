#pragma once

#include <bit>

#include "cuda/elements.cuh"

// Loads and stores of the packs at given indices, whatever the layout. Each takes the widest
// accesses that the layout allows, and none reads past an operand's last byte.
namespace ndops::cuda {

/// Drops the first lane of `pack` and appends `lane`.
template <int B>
__device__ void shift_in(Pack<B>& pack, Word<B> lane) {
#pragma unroll
  for (int i = 0; i < kPackWords<B>; ++i) {
    const Word<B> next = i + 1 < kPackWords<B> ? pack.words[i + 1] : lane;
    if constexpr (B < 32) {
      pack.words[i] = __funnelshift_r(pack.words[i], next, B);
    } else {
      pack.words[i] = next;
    }
  }
}

/// The path of last resort: one element after another, and round to the first after the last.
template <int B>
__device__ __noinline__ Pack<B> walk(const Job& job, const Access& in, uint32_t index) {
  Cursor cursor(job, in, index);
  Pack<B> pack{};
#pragma unroll 1
  for (uint32_t k = 0; k < kPackLanes<B>; ++k) {
    shift_in(pack, load_element<B>(in, cursor.next()));
  }
  return pack;
}

/// Loads lane `k` from `offset_of(k)`, all at once.
template <int B, class Offsets>
__device__ Pack<B> gather(const Access& in, Offsets offset_of) {
  Pack<B> pack{};
#pragma unroll
  for (int k = 0; k < kPackLanes<B>; ++k) {
    const Word<B> lane = load_aligned_element<B>(in, offset_of(k));
    pack.words[k / kWordLanes<B>] += lane << (k % kWordLanes<B> * B);
  }
  return pack;
}

/// A pack within one row. Narrow lanes are read in rotation, starting from a column that every row
/// agrees on, so that a warp whose packs start in different columns of a transposed operand still
/// asks for few cache lines at a time.
template <int B>
__device__ Pack<B> gather_row(const Access& in, int32_t offset, int32_t stride, uint32_t in_row) {
  if constexpr (B >= 32) {
    return gather<B>(in, [&](int k) { return offset + k * stride; });
  } else {
    const int turn = in_row % kPackLanes<B>;
    const auto [a, b, c, d] = gather<B>(in, [&](int k) {
                                return offset + ((k + turn) & (kPackLanes<B> - 1)) * stride;
                              }).words;
    const int bits = turn * B;
    Pack<B> pack{a, b, c, d};
    if (bits & 64) pack = {c, d, a, b};
    if (bits & 32) pack = {pack.words[3], pack.words[0], pack.words[1], pack.words[2]};
    const uint32_t* w = pack.words;
    return {__funnelshift_l(w[3], w[0], bits), __funnelshift_l(w[0], w[1], bits),
            __funnelshift_l(w[1], w[2], bits), __funnelshift_l(w[2], w[3], bits)};
  }
}

/// The two innermost axes of an operand.
struct Plane {
  uint32_t columns;
  int32_t stride;
  int32_t wrap;  ///< From the end of a row to the start of the next.
};

/// A pack within one plane.
template <int B>
__device__ Pack<B> gather_plane(Access in, Plane plane, int32_t offset, uint32_t in_row) {
  if (B < 32 && in_row >= kPackLanes<B> && plane.columns >= 4 * kPackLanes<B>) {
    return gather_row<B>(in, offset, plane.stride, in_row);
  }
  return gather<B>(in, [&](int) {
    const int32_t here = offset;
    const bool last = in_row == 1;
    offset += last ? plane.wrap : plane.stride;
    in_row = last ? plane.columns : in_row - 1;
    return here;
  });
}

/// Narrow lanes make that too long to repeat for each pack.
template <int B>
__device__ __noinline__ Pack<B> gather_plane_apart(const std::byte* data, uint8_t nibble,
                                                   Plane plane, int32_t offset, uint32_t in_row) {
  Access in{};
  in.data = const_cast<std::byte*>(data);
  in.nibble = nibble;
  return gather_plane<B>(in, plane, offset, in_row);
}

/// Reads 16 consecutive bytes, from any bit, at each offset whose bit is set in `wanted`.
template <int B, int U>
__device__ void load_windows(const Access& in, const int32_t (&offset)[U], uint32_t wanted,
                             Pack<B> (&packs)[U]) {
  bool aligned = true;
#pragma unroll
  for (int u = 0; u < U; ++u) aligned &= is_aligned<B>(in, offset[u], 16);
  // A warp that took both branches would wait for memory twice.
  if (__all_sync(__activemask(), aligned)) {
#pragma unroll
    for (int u = 0; u < U; ++u) {
      const auto* from = reinterpret_cast<const uint4*>(address<B>(in, offset[u]));
      if (wanted >> u & 1) packs[u] = std::bit_cast<Pack<B>>(__ldg(from));
    }
    return;
  }
  uint32_t w[U][5] = {}, skipped[U];
#pragma unroll
  for (int u = 0; u < U; ++u) {
    const std::byte* from = address<B>(in, offset[u]);
    const auto* words = reinterpret_cast<const uint32_t*>(from - misalignment(from, 4));
    skipped[u] = 8 * misalignment(from, 4) + bit_in_byte<B>(in, offset[u]);
#pragma unroll
    for (int i = 0; i < 5; ++i) {
      if ((wanted >> u & 1) && (i < 4 || skipped[u] != 0)) w[u][i] = __ldg(words + i);
    }
  }
#pragma unroll
  for (int u = 0; u < U; ++u) {
    const auto word = [&](int i) { return __funnelshift_r(w[u][i], w[u][i + 1], skipped[u]); };
    packs[u] = std::bit_cast<Pack<B>>(uint4{word(0), word(1), word(2), word(3)});
  }
}

template <int B>
__device__ Pack<B> repeated(Word<B> lane) {
  Pack<B> pack;
#pragma unroll
  for (Word<B>& word : pack.words) word = lane * kOnes<B>;
  return pack;
}

template <int B, int U>
__device__ void load_flat(const Job& job, const Access& in, const uint32_t (&index)[U],
                          Pack<B> (&packs)[U]) {
  int32_t offset[U];
  uint32_t whole = 0;
#pragma unroll
  for (int u = 0; u < U; ++u) {
    offset[u] = index[u];
    whole |= (offset[u] <= in.last_window) << u;
  }
  load_windows(in, offset, whole, packs);
  if (whole == (1 << U) - 1) return;
#pragma unroll
  for (int u = 0; u < U; ++u) {
    if (!(whole >> u & 1)) packs[u] = walk<B>(job, in, index[u]);
  }
}

template <int B, int U>
__device__ void load_strided(const Job& job, const Access& in, const uint32_t (&index)[U],
                             uint32_t needed, Pack<B> (&packs)[U]) {
  const Axis* axes = job.axes + in.first_axis;
  const uint32_t columns = axes[0].extent.value;
  const int32_t stride = axes[0].stride;
  const bool can_gather = has_aligned_elements<B>(in);
  const bool long_rows = columns >= 2 * needed;  // Else most warps would gather as well.

  int32_t offset[U];
  uint32_t in_row[U];  // Zero for a pack that leaves its plane.
  uint32_t whole = 0;
#pragma unroll
  for (int u = 0; u < U; ++u) {
    const Place place = locate(job, in, index[u]);
    offset[u] = place.offset;
    in_row[u] = can_gather && place.in_plane >= kPackLanes<B> ? place.in_row : 0;
    const bool readable = stride == 1 ? place.offset <= in.last_window : stride == 0 && can_gather;
    whole |= (readable && place.in_row >= needed && (long_rows || columns == needed)) << u;
  }

  if (stride == 1) {
    load_windows(in, offset, whole, packs);
  } else if (stride == 0) {
#pragma unroll
    for (int u = 0; u < U; ++u) {
      packs[u] = repeated<B>(whole >> u & 1 ? load_aligned_element<B>(in, offset[u]) : 0);
    }
  }
  if (whole == (1 << U) - 1) return;

  const int32_t next_row = in.rank > 1 ? axes[1].stride : 0;
  const Plane plane{columns, stride, next_row - stride * static_cast<int32_t>(columns - 1)};
#pragma unroll
  for (int u = 0; u < U; ++u) {
    if ((whole >> u & 1) || in_row[u] == 0) continue;
    whole |= 1 << u;
    if constexpr (B >= 32) {
      packs[u] = gather_plane<B>(in, plane, offset[u], in_row[u]);
    } else {
      packs[u] = gather_plane_apart<B>(in.data, in.nibble, plane, offset[u], in_row[u]);
    }
  }
  if (whole == (1 << U) - 1) return;
#pragma unroll
  for (int u = 0; u < U; ++u) {
    if (!(whole >> u & 1)) packs[u] = walk<B>(job, in, index[u]);
  }
}

/// Loads the lanes of `in` from each index on. Those past the first `needed` of a pack, or past
/// the job's end, hold anything.
template <bool kDense, int B, int U>
__device__ __forceinline__ void load(const Job& job, const Access& in, const uint32_t (&index)[U],
                                     uint32_t needed, Pack<B> (&packs)[U]) {
  if (in.kind == Access::Kind::flat) {
    load_flat(job, in, index, packs);
  } else if (!kDense && in.kind == Access::Kind::strided) {
    load_strided(job, in, index, needed, packs);
  } else {
#pragma unroll
    for (Pack<B>& pack : packs) pack = repeated<B>(in.value);
  }
  if (B == 8 && job.ranked) transform(packs, [&](Word<B> x) { return to_lanes<B>(job, x); });
}

/// Stores the first `count` lanes one after another.
template <int B>
__device__ __noinline__ void scatter(const Job& job, uint32_t index, uint32_t count, Pack<B> pack) {
  Cursor cursor(job, job.out, index);
#pragma unroll 1
  for (uint32_t k = 0; k < count; ++k) {
    store_element<B>(job.out, cursor.next(), from_lanes<B>(job, pack.words[0]));
    shift_in(pack, 0);
  }
}

/// Stores the first `count` lanes of a pack at `index` of the output.
template <int B>
__device__ void store(const Job& job, uint32_t index, uint32_t count, Pack<B> pack) {
  const Access& out = job.out;
  int32_t offset = index;
  bool whole = count == kPackLanes<B>;
  if (out.kind != Access::Kind::flat) {
    const Place place = locate(job, out, index);
    offset = place.offset;
    whole &= job.axes[out.first_axis].stride == 1 && place.in_row >= count;
  }
  if (!whole || !is_aligned<B>(out, offset, sizeof(Word<B>))) {
    return scatter(job, index, count, pack);
  }
  if (B == 8 && job.ranked) {
#pragma unroll
    for (Word<B>& word : pack.words) word = from_lanes<B>(job, word);
  }
  std::byte* to = address<B>(out, offset);
  if (misalignment(to, 16) == 0) {
    __stwb(reinterpret_cast<uint4*>(to), std::bit_cast<uint4>(pack));
  } else {
#pragma unroll
    for (int i = 0; i < kPackWords<B>; ++i) reinterpret_cast<Word<B>*>(to)[i] = pack.words[i];
  }
}

}  // namespace ndops::cuda
