#pragma once

#include <cstddef>
#include <cstdint>

#include "plan/plan.h"

// The vector kernels. Each is compiled per instruction set and lane width, and works on memory of
// any alignment. The drivers (map.cc, reduce.cc) cut every plan into calls of these.
namespace ndops::cpu {

inline int lane_bytes(DType t) { return lane_bits(t) / 8; }

/// How far ahead to prefetch. On Zen 5 it lifts reads from the last-level cache by a third.
inline constexpr int64_t kAhead = 4096;

/// What a kernel reads. It prefetches `ahead` bytes on from each load: there lies the next tile.
struct Input {
  const std::byte* data;
  int64_t ahead;
  bool repeats = false;  ///< One element stands for all, and `data` is a cache line of copies.
  int64_t pitch = 0;     ///< In bytes, from one of the `Run`'s rows to the next.
};

// Dense runs (run_kernels.cc). An input is the output itself or does not overlap it.

/// Where a kernel writes. With `stream` the stores may bypass the cache, until `end_streaming`.
struct Run {
  std::byte* to;
  int64_t bytes;
  bool stream = false;
  int64_t rows = 1, pitch = 0;  ///< Only `apply_sign` and `pick_winners` take several rows.
};

void apply_sign(const Run& run, const Input& from, DType dtype, Sign sign);
void pick_winners(const Run& run, const Input& a, const Input& b, DType dtype, const Step& step);
void keys_to_lanes(const Run& run, const std::byte* keys, DType dtype, const Order& order);
void rank_hifloat8(const Run& run, const Input& codes);
void unrank_hifloat8(const Run& run, const std::byte* lanes);
/// `nibble` counts from `packed.data`, and may be negative.
void unpack_nibbles(const Run& lanes, const Input& packed, int64_t nibble);
/// Fills each byte of `run` from two lanes.
void pack_nibbles(const Run& run, const std::byte* lanes);
void end_streaming();

// Strided copies (move_kernels.cc).

/// Two nested loops, the inner one first, with steps in bytes.
struct Moves {
  std::byte* to;
  const std::byte* from;
  int64_t count[2], to_step[2], from_step[2];
  int64_t ahead;  ///< As in `Input`.
};

/// The elements that one permute moves: `group` steps of the inner loop.
struct Window {
  int64_t group;
  int64_t start;      ///< Of the lowest element, in bytes from the step's own.
  int span;           ///< From there to past the highest, in elements; at most two vectors.
  uint8_t index[64];  ///< Each output element's place in the span.
};

/// Copies `bytes` at each step.
void copy_runs(const Moves& moves, int64_t bytes, bool stream);
/// The destination is dense and written in rising order, as stores run on into what comes later.
/// Nothing is touched past either end.
void permute(const Moves& moves, const Window& window, int width, std::byte* to_end,
             const std::byte* from_end);
/// The inner loop is dense in the destination and the outer one in the source. Each covers at
/// least 16 bytes.
void transpose(const Moves& moves, int width);

// Reductions (fold_kernels.cc).

/// How lanes become keys as they are loaded.
struct Keying {
  enum class Kind : uint8_t {
    mask,       ///< (lane & mask) ^ order.invert
    order,      ///< order.key(lane), where the order does not invert
    magnitude,  ///< abs(lane) ^ order.invert, in two's complement
    pairs,      ///< The larger of `table[nibble]` for the two float4 codes in a byte
  };
  Kind kind = Kind::mask;
  uint64_t mask = ~uint64_t{0};
  Order order = {};
  int8_t table[16] = {};
};

/// keys[b][k] = the largest key of from[b * batch_stride + d * depth_stride + k] over d.
struct Fold {
  std::byte* keys;  ///< Dense, with room for `kFoldSlack` bytes more.
  const std::byte* from;
  const std::byte* from_end;  ///< Loads may pass the elements, but not this.
  int64_t batch, batch_stride, depth, depth_stride, columns;
};
inline constexpr int64_t kFoldSlack = 128;

void fold(const Fold& f, const Keying& keying, int width);

}  // namespace ndops::cpu
