#pragma once

#include <cstdint>
#include <functional>

#include "ndops/dims.h"

namespace ndops::cli {

/// Consecutive elements of a row-major tensor, and the consecutive results that they feed.
struct Piece {
  int64_t first = 0;
  Dims shape;  ///< Of the tensor's rank.
  int64_t first_result = 0;
  bool continues = false;  ///< An earlier piece fed the same results.
};

/// Visits a tensor in order, in pieces of at most `limit` elements, for a reduction in which
/// `group[axis]` neighbours along each axis share a result. Along every axis a piece holds whole
/// groups or lies within one, so reducing it alone gives its results. An empty tensor has no
/// pieces.
void for_each_piece(Ints shape, Ints group, int64_t limit,
                    const std::function<void(const Piece&)>& visit);

}  // namespace ndops::cli
