#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "core/element.h"
#include "ndops/scalar.h"

// Plain numbers, which have no dtype until they meet one.
namespace ndops {

/// One element of any dtype.
struct ElementBits {
  uint64_t words[2];
};

/// The value of a view that `is_number`.
Number number_in(const View& view);
/// Makes `view` the plain number `value`, held in `storage`.
void hold_number(Number value, void* storage, View& view);

/// Whose number it is, for messages.
struct NumberOwner {
  std::string_view function, parameter = {};
};

/// Whether `value` is the infinity that always loses `extremum`.
bool always_loses(Number value, std::optional<Extremum> extremum);

/// `value` as an element of `dtype`, by the rule of `Scalar`. If it `always_loses`, the end of the
/// dtype's range can stand for it.
ElementBits to_element(Number value, DType dtype, const NumberOwner& owner,
                       std::optional<Extremum> extremum = {});

/// The promoted dtype of the views that are not plain numbers; nothing if there is none.
std::optional<DType> common_dtype(std::span<const View* const> views);

}  // namespace ndops
