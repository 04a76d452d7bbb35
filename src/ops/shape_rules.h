#pragma once

#include <optional>
#include <string_view>

#include "ndops/dims.h"

// The shape rules that several operators share. `function` names the caller in errors.
namespace ndops {

void broadcast(std::string_view function, Ints x1, Ints x2, Dims& result);

/// The checked axes, a bit each. Omitted axes are all; an empty list is none or all.
uint32_t axis_set(std::string_view function, Ints shape, std::optional<Ints> axes,
                  bool noop_with_empty_axes);

/// Checks the rows and columns of a block over the last two axes of `shape`.
void check_block(std::string_view function, Ints shape, Ints block);

void reduce_shape(uint32_t axes, bool keep_dims, Dims& shape);

/// Whether `shape`, given to public shape inference, has a known rank. Nonsense is an error.
bool has_known_rank(std::string_view function, Ints shape);

}  // namespace ndops
