#include "ndops/scalar.h"

#include <cmath>
#include <cstring>

#include "ops/family.h"

namespace ndops {
namespace {

/// The two's complement bits of `value`, which must be one of the integers that `dtype` holds.
template <class T>
uint64_t exact_integer(T value, DType dtype) {
  const int digits = dtype == DType::bool_ ? 1 : bits(dtype) - is_signed_integer(dtype);
  const uint64_t highest = ~uint64_t{0} >> (64 - digits);
  const int64_t lowest = is_signed_integer(dtype) ? static_cast<int64_t>(~highest) : 0;
  bool whole = true;
  if constexpr (std::is_floating_point_v<T>) {
    whole = std::abs(value) <= 0x1p64 && value == std::trunc(value);
  }
  const __int128_t number = whole ? static_cast<__int128_t>(value) : 0;
  if (!whole || number < lowest || number > highest) {
    fail(Error::Kind::value, "the scalar {} does not fit {}; expected an integer from {} to {}",
         value, name(dtype), lowest, highest);
  }
  return static_cast<uint64_t>(number);
}

}  // namespace

Scalar::Scalar(Number value, DType dtype) {
  this->data = bytes_;
  this->dtype = dtype;
  if (is_integer(dtype) || dtype == DType::bool_) {
    const uint64_t number = std::visit([&](auto x) { return exact_integer(x, dtype); }, value);
    std::memcpy(bytes_, &number, sizeof number);
  } else {
    constexpr DType kHeld[] = {DType::int64, DType::uint64, DType::float64};
    const void* held = std::visit([](const auto& x) -> const void* { return &x; }, value);
    convert(View(held, kHeld[value.index()], {}), *this);
  }
  read_only = true;
}

}  // namespace ndops
