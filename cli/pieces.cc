#include "pieces.h"

#include <algorithm>

#include "ndops/tensor.h"

namespace ndops::cli {

void for_each_piece(Ints shape, Ints group, int64_t limit,
                    const std::function<void(const Piece&)>& visit) {
  const int64_t size = count(shape);
  if (size == 0) return;
  if (size <= limit) return visit({.shape = shape});

  // A piece is one index of the axes before `cut`, a range of `cut`, and all of those after it.
  const Dims strides = row_major_strides(shape);
  int cut = 0;
  while (strides[cut] > limit) ++cut;
  const int64_t most = limit / strides[cut], step = group[cut];

  for (int64_t first = 0; first < size;) {
    Piece piece{.first = first, .shape = shape};
    for (int axis = 0; axis < strides.size(); ++axis) {
      const int64_t index = first / strides[axis] % shape[axis];
      const int64_t num_groups = (shape[axis] - 1) / group[axis] + 1;
      piece.first_result = piece.first_result * num_groups + index / group[axis];
      piece.continues |= index % group[axis] != 0;
      if (axis < cut) piece.shape[axis] = 1;
      if (axis == cut) {
        const int64_t length = step <= most ? most - most % step : step - index % step;
        piece.shape[axis] = std::min({length, most, shape[axis] - index});
      }
    }
    visit(piece);
    first += piece.shape[cut] * strides[cut];
  }
}

}  // namespace ndops::cli
