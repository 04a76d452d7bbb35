#pragma once

#include "verify/reference.h"

// The reference's rules, with a function for each family. One that does not know `op` gives
// nothing.
namespace ndops::verify {

std::optional<Array> elementwise(std::string_view op, std::span<const Array> inputs,
                                 const Attributes& attributes);
std::optional<Array> selection(std::string_view op, const Array& x, const Attributes& attributes);
std::vector<Array> reduction(std::string_view op, const Array& x, const Attributes& attributes);

// The elementwise rules that reductions repeat.

Array abs(const Array& x);
Code larger(DType dtype, Code a, Code b);
Code smaller(DType dtype, Code a, Code b);

}  // namespace ndops::verify
