#pragma once

#include <cstdint>
#include <type_traits>

#include "cuda/job.h"
#include "cuda/runtime.h"

// The kernel families. Each is compiled per lane width, which `bits` selects, and per `Form`.
namespace ndops::cuda {

/// Blocks take tiles of the indices seen as rows of `row_length`. Where an input is transposed,
/// it is contiguous from one row to the next; otherwise the whole job is one row.
void launch_map(const Gpu& gpu, const Job& job, int bits, uint32_t row_length);

/// Any map. `job` describes the operands of `plan`.
void launch_general(const Gpu& gpu, const Job& job, const Plan& plan);

/// A plan of any size that finds positions in its one input, with no step but ranking hifloat8.
void launch_search(const Gpu& gpu, const Plan& plan, int device);

/// A reduction's axes in four groups, any of which may be 1.
struct Reduction {
  uint32_t slabs;    ///< Kept: the axes outside all of the below.
  uint32_t rows;     ///< Reduced: all but the innermost axes.
  uint32_t columns;  ///< Kept: the innermost such axes.
  uint32_t run;      ///< Reduced: the innermost axes.
};

/// For slabs that fit in a tile. The job's indices nest as [slabs, rows, columns, run].
void launch_slabs(const Gpu& gpu, const Job& job, int bits, const Reduction& shape);
/// For larger slabs with short runs; the indices nest likewise.
void launch_columns(const Gpu& gpu, const Job& job, int bits, const Reduction& shape);
/// For runs of a pack or more. The job's indices nest as [slabs, columns, rows, run].
void launch_runs(const Gpu& gpu, const Job& job, int bits, const Reduction& shape);

/// Calls `function(width, unary, dense)` with the constants that select a kernel for `job`.
template <int kWidth = 4, class Function>
void with_variant(const Job& job, int bits, Function function) {
  if constexpr (kWidth < 64) {
    if (bits > kWidth) return with_variant<2 * kWidth>(job, bits, function);
  }
  const auto with = [](bool flag, auto use) {
    flag ? use(std::true_type()) : use(std::false_type());
  };
  with(job.form.unary, [&](auto unary) {
    with(job.form.dense,
         [&](auto dense) { function(std::integral_constant<int, kWidth>(), unary, dense); });
  });
}

constexpr uint32_t ceil_div(uint32_t a, uint32_t b) { return (a + b - 1) / b; }

/// How many lanes `access` starts past a multiple of 16 bytes.
inline uint32_t lanes_past_pack(const Access& access, int bits) {
  return reinterpret_cast<uintptr_t>(access.data) % 16 * 8 / bits + access.nibble;
}

}  // namespace ndops::cuda
