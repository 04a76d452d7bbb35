#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "cpu/loops.h"
#include "cpu/tuning.h"

// The vector kernels. Each is compiled per instruction set and lane width, and works on memory of
// any alignment. The drivers of route.h cut every plan into calls of these.
namespace ndops::cpu {

/// How many elements of `width` bytes fit `bytes`.
inline int64_t lanes_in(int64_t bytes, int width) {
  return bytes >> std::countr_zero<unsigned>(width);
}

/// The bytes in a vector of the instruction set in use.
int vector_bytes();

/// Where data is likely to be: in a core's own cache, in the shared one, or only in memory.
enum class Level : uint8_t { core, shared, memory };

[[gnu::always_inline]] inline void prefetch(const std::byte* base, int64_t offset) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie outside any object.
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(base) + offset));
}

/// What a kernel reads. It prefetches `ahead` bytes on from each load.
struct Input {
  const std::byte* data;
  int64_t ahead = 0;
  Level level = Level::core;
  /// All its elements are equal, and only the first `kScalarCopies` need be in memory. Only steps
  /// of several operands take a longer run of these.
  bool is_scalar = false;

  /// Keeps an offset into a run, or turns it to 0 for a scalar.
  int64_t offset_mask() const { return int64_t{is_scalar} - 1; }
};
/// They fill a vector in any dtype.
inline constexpr int64_t kScalarCopies = 64;

// Dense runs. An input is the output itself or does not overlap it.

/// Where a kernel writes. With `stream` the stores may bypass the cache, until `end_streaming`.
struct Run {
  std::byte* to;
  int64_t bytes;
  bool stream = false;
};

/// Whether a step is an extremum with no sign action, on lanes that need no keys. hifloat8's NaN
/// is the lowest lane, so its maximum does need them.
inline bool is_bare_extremum(const Step& step) {
  return as_extremum(step.op) && step.a.sign == Sign::keep && step.b.sign == Sign::keep &&
         !(step.to == DType::hifloat8 && step.op == Opcode::maximum);
}

/// Fills `out` with a step's results, and ignores inputs that its opcode lacks. Steps that are not
/// `on_lanes` need the default floating-point mode.
using StepKernel = void(const Step& step, const Run& out, const Input& a, const Input& b,
                        const Input& c);
StepKernel* lane_kernel(const Step& step);        // run_kernels.cc
StepKernel* cast_kernel(const Step& step);        // cast_kernels.cc
StepKernel* arithmetic_kernel(const Step& step);  // arithmetic_kernels.cc
StepKernel* predicate_kernel(const Step& step);   // predicate_kernels.cc, with `select`

inline StepKernel* kernel_for(const Step& step) {
  return traits_of(step.op).on_lanes ? lane_kernel(step)
         : is_conversion(step.op)    ? cast_kernel(step)
         : is_arithmetic(step.op)    ? arithmetic_kernel(step)
                                     : predicate_kernel(step);
}

/// Writes `kScalarCopies` of the element of `width` bytes at `from`.
void repeat_scalar(const std::byte* from, int width, std::byte* to);
/// run[i] = table[from[i]], in bytes.
void look_up_run(const Run& run, const Input& from, const uint8_t* table);
void copy_run(const Run& run, const Input& from);
/// keys[i] = max(keys[i], more[i]), in signed integers of `width` bytes.
void merge_keys(const Run& keys, const std::byte* more, int width);
void keys_to_lanes(const Run& run, const std::byte* keys, int width, const Order& order);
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

/// Copies element by element, or run by run if the inner loop is dense on both sides.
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

/// What is done to elements on their way: a sign action on one source, or a bare extremum of two.
struct Action {
  DType dtype;
  Sign sign = Sign::keep;
  std::optional<Extremum> extremum = {};
};

/// The elements that make one vector of results. The destination is dense over them. Each source
/// lies within two vectors; or else the first `scattered` loops take a load for each of their
/// steps, and each of those loads lies within one vector.
struct Window : Span {
  int scattered;
  bool is_whole_vector;  ///< Along the inner loop alone, so that it can start anywhere.
};
/// The most steps that the scattered loops may have together. Only a lone source can have any.
inline constexpr int kMostScatteredLoads = 16;

/// Nothing is written but the box, and nothing read outside a source's reach. Only whole vectors
/// can stream, or write over a source, and the latter only for an extremum.
void transform_windows(const Box& box, const Window& window, const Action& action);

// Reductions (fold_kernels.cc).

/// How lanes become keys as they are loaded.
struct Keying {
  /// The first two need the order of a maximum.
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

/// A fold may write this far past its keys, and the next fold may read as far.
inline constexpr int64_t kKeyOverrun = 128;

/// keys[b][k] = the largest key of from[b * batch_stride + d * depth_stride + k] over d.
struct Fold {
  std::byte* keys;  ///< Dense, with room for `kKeyOverrun`.
  const std::byte* from;
  const std::byte* from_end;  ///< Loads may pass the elements, but not this.
  int64_t batch, batch_stride, depth, depth_stride, columns;
  int64_t ahead;  ///< The bytes to keep in flight, over all the streams that the kernel reads.
  Level level;
};

void fold(const Fold& f, const Keying& keying, int width);

/// Shortens the depth to the elements that can be its minimum or its maximum, and writes them to
/// `keys` as lanes: two rows of columns, or two vectors for a dense row. The columns, or that row,
/// must fill a vector.
void keep_extremes(const Fold& f, DType dtype);

// Searches (search_kernels.cc).

/// For each key that a fold would give: the first d that has the extremum, in `indices`, and an
/// int64 in `keys` that is higher the better that element is.
struct Search : Fold {
  int64_t* indices;
  std::span<std::byte> workspace;  ///< An even number of whole cache lines.
};

/// A workspace for this many elements. A small call's must fit the stack.
inline int64_t search_workspace_bytes(int64_t elements) {
  return 2 * std::min(kSearchStripBytes, (elements / kLine + 1) * 8 * kLine);
}

void search(const Search& f, Extremum which, DType dtype);

}  // namespace ndops::cpu
