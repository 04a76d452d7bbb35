#pragma once

#include "cpu/pool.h"
#include "plan/plan.h"

// Cutting a plan's loops into boxes that fit the cache.
namespace ndops::cpu {

/// The extents of a whole tile, one per loop.
struct TileShape {
  int64_t size[kMaxAxes];
  int64_t elements = 1;

  explicit TileShape(const Plan& plan) { std::fill_n(size, plan.rank, 1); }

  /// Lets `axis` have up to `most` steps. It takes fewer if that evens out the tiles, or makes
  /// their number a multiple of `threads`.
  void widen(const Plan& plan, int axis, int64_t most, int threads);
  /// Widens the loops from the inner one out, to about `budget` elements.
  TileShape& fill(const Plan& plan, int64_t budget, int threads);
};

/// An input whose smallest stride is not on the inner loop, if there is one.
const Operand* transposed_input(const Plan& plan);

/// Rows are *plain* if along the inner loop some inputs are dense, and the others scalars. This
/// says whether a plan has steps on such rows.
bool has_plain_rows(const Plan& plan);
/// The same, for rows of `length` that give each step enough to do.
bool has_long_plain_rows(const Plan& plan, int64_t length);

/// A tile for elements that pass through buffers. It follows the loops' order, unless an input is
/// transposed: then it is larger and square, so that both sides touch long runs.
TileShape buffered_tile(const Plan& plan, bool stream, int threads);

/// The tiles of a plan, in order. A reduction's tiles that share their outputs are consecutive.
struct Tiling {
  struct Cut {
    int axis;
    int64_t size, count;
  };
  int num_cuts = 0;
  Cut cuts[kMaxAxes];  ///< The loops that take more than one tile, the fastest first.
  int64_t count = 1;
  int64_t per_output = 1;

  Tiling(const Plan& plan, const TileShape& shape);
};

/// One tile, which moves through a tiling.
class Tile {
 public:
  Tile(const Plan& plan, const Tiling& tiling) : plan_(plan), tiling_(tiling) {}

  void seek(int64_t index);
  void next();

  const int64_t* extent() const { return extent_; }
  /// The strides of a buffer that holds the tile densely.
  const int64_t* dense() const { return dense_; }
  int64_t elements() const { return elements_; }
  /// Tiles with the same key have the same extents.
  uint64_t shape_key() const { return ragged_; }
  static constexpr uint64_t kNoShape = ~uint64_t{0};

  /// In elements from the operand's first.
  int64_t offset(const Operand& operand) const {
    int64_t offset = 0;
    for (int i = 0; i < tiling_.num_cuts; ++i) {
      offset += index_[i] * tiling_.cuts[i].size * operand.stride[tiling_.cuts[i].axis];
    }
    return offset;
  }

  /// In elements from this tile to the next.
  int64_t step(const Operand& operand) const {
    int64_t step = 0;
    for (int i = 0; i < tiling_.num_cuts; ++i) {
      const int64_t stride = tiling_.cuts[i].size * operand.stride[tiling_.cuts[i].axis];
      if (index_[i] + 1 < tiling_.cuts[i].count) return step + stride;
      step -= index_[i] * stride;
    }
    return 0;
  }

 private:
  void update_shape();

  const Plan& plan_;
  const Tiling& tiling_;
  uint64_t ragged_ = kNoShape;
  int64_t elements_;
  int64_t index_[kMaxAxes], extent_[kMaxAxes], dense_[kMaxAxes];
};

/// Calls `visit` with each tile that `part` gets of `work`.
template <class Visit>
void for_each_tile(const Plan& plan, const Tiling& tiling, Work& work, int part,
                   const Visit& visit) {
  Tile tile(plan, tiling);
  work.claim(part, [&](int64_t begin, int64_t end) {
    for (tile.seek(begin); begin < end; ++begin, tile.next()) visit(tile);
  });
}

}  // namespace ndops::cpu
