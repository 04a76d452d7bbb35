#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "cpu/loops.h"

// The vector kernels. Each is compiled per instruction set and lane width, and works on memory of
// any alignment. The drivers (map.cc, strided.cc, reduce.cc) cut every plan into calls of these.
namespace ndops::cpu {

inline int lane_bytes(DType t) { return lane_bits(t) / 8; }

/// How many elements of `width` bytes fit `bytes`.
inline int64_t lanes_in(int64_t bytes, int width) {
  return bytes >> std::countr_zero<unsigned>(width);
}

/// The bytes in a vector of the instruction set in use.
int vector_bytes();

/// What a kernel reads. It prefetches `ahead` bytes on from each load.
struct Input {
  const std::byte* data;
  int64_t ahead;
};

// Dense runs (run_kernels.cc). An input is the output itself or does not overlap it.

/// Where a kernel writes. With `stream` the stores may bypass the cache, until `end_streaming`.
struct Run {
  std::byte* to;
  int64_t bytes;
  bool stream = false;
};

/// Whether an order rises with the value, as Maximum's does.
inline bool is_upright(const Order& order, DType dtype) {
  return order.invert == 0 || (order.flip == 0 && order.invert == sign_bit(dtype));
}

/// Whether a step is Maximum alone, on lanes that are integers or sign-magnitude floats.
inline bool is_plain(const Step& step, DType dtype) {
  return step.a.sign == Sign::keep && step.b.sign == Sign::keep && is_upright(step.order, dtype) &&
         (step.order.flip != 0 || step.order.bias == 0);
}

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

// Strided boxes (move_kernels.cc, window_kernels.cc).

struct Box {
  const Loops& loops;
  int width;
  std::byte* to;
  Input from, other;
  bool stream;
};

/// Copies element by element, or run by run if the inner loop is dense on both sides. Runs this
/// long go to memmove, if there is nothing to prefetch.
inline constexpr int64_t kLongRunBytes = 4096;
void copy_runs(const Box& box);

/// Some loops that one access spans: all of them below `axis`, and `group` steps of that one.
struct Span {
  int axis;
  int64_t group, elements;
};

/// Squares of `rows` by `columns` elements. The loops of `rows` come first, are dense in the
/// destination and fit a vector. Those of `columns` come next, and lie within 16 bytes of the
/// source.
struct Squares {
  Span rows, columns;
};
void transpose(const Box& box, const Squares& squares);

/// What is done to elements on their way: a sign action on one source, or a plain step on two.
struct Action {
  DType dtype;
  Sign sign = Sign::keep;
  const Order* order = nullptr;
};

/// The elements that make one vector of results. The destination is dense over them, and each
/// source lies within two vectors, or else within one for each step of the first `far` loops.
struct Window : Span {
  int far;
  bool exact;  ///< Whether it is a whole vector along the inner loop, and so can start anywhere.
};
/// The most steps that those loops may have together. Only a lone source can have any.
inline constexpr int kMostFarSteps = 16;

/// Nothing is written but the box, and nothing read outside a source's reach. Only exact windows
/// can stream, or write over a source, and then only a plain step's.
void transform_windows(const Box& box, const Window& window, const Action& action);

// Reductions (fold_kernels.cc).

/// How lanes become keys as they are loaded.
struct Keying {
  /// The first two need an order that `is_upright`.
  enum class Kind : uint8_t {
    mask,       ///< order.key(lane & mask), where no flip is left to do
    magnitude,  ///< order.key(abs(lane)), in two's complement
    order,      ///< order.key(lane), where the order does not invert
    inverted,   ///< order.key(lane)
    pairs,      ///< The larger of `table[nibble]` for the two float4 codes in a byte
  };
  Kind kind = Kind::mask;
  uint64_t mask = ~uint64_t{0};
  Order order = {};
  int8_t table[16] = {};
};

/// keys[b][k] = the largest key of from[b * batch_stride + d * depth_stride + k] over d.
struct Fold {
  std::byte* keys;  ///< Dense, with room for 128 bytes more.
  const std::byte* from;
  const std::byte* from_end;  ///< Loads may pass the elements, but not this.
  int64_t batch, batch_stride, depth, depth_stride, columns;
  int64_t ahead;  ///< The bytes to keep in flight, over all the streams that the kernel reads.
};

void fold(const Fold& f, const Keying& keying, int width);

}  // namespace ndops::cpu
