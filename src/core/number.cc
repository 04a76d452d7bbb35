#include "core/number.h"

#include <cmath>
#include <cstring>

#include "core/convert.h"
#include "core/fail.h"
#include "core/float_mode.h"

namespace ndops {
namespace {

std::string prefix(const NumberOwner& owner) {
  return fmt::format("{}: {}{}", owner.function, owner.parameter,
                     owner.parameter.empty() ? "" : ": ");
}

/// The two's complement bits of `value`, which must be one of the integers that `dtype` holds.
template <class T>
uint64_t to_integer(T value, DType dtype, const NumberOwner& owner) {
  const uint64_t highest = identity_of(Extremum::minimum, dtype);
  const int64_t lowest = is_signed_integer(dtype) ? static_cast<int64_t>(~highest) : 0;
  bool whole = true;
  if constexpr (std::is_floating_point_v<T>) {
    whole = std::abs(value) <= 0x1p64 && value == std::trunc(value);
  }
  const __int128_t number = whole ? static_cast<__int128_t>(value) : 0;
  if (!whole || number < lowest || number > highest) {
    fail(Error::Kind::value, "{}the number {} does not fit {}; expected an integer from {} to {}",
         prefix(owner), value, name(dtype), lowest, highest);
  }
  return static_cast<uint64_t>(number);
}

/// Whether `x`, which is not NaN, is out of range for a dtype that would clamp it, not give NaN.
template <DType kTo>
bool would_clamp(double x) {
  // Each bound is the midpoint to the value that one more code would have.
  if constexpr (kTo == DType::float4_e2m1) return std::abs(x) >= 7;
  if constexpr (kTo == DType::float4_e1m2) return std::abs(x) >= 1.875;
  return kTo == DType::float8_e8m0 && x < 0x1.8p-128;
}

template <DType kFrom, DType kTo>
uint64_t to_float(Stored<kFrom> value, const NumberOwner& owner) {
  using Hub = Stored<hub_of(kFrom, kTo)>;
  constexpr CastRule kRule(kTo, false);
  const Stored<kTo> element = encode<kTo>(decode<kFrom, Hub>(value, kRule), kRule);
  const auto wanted = static_cast<double>(value), got = decode<kTo, double>(element, kRule);
  if (std::isnan(got) != std::isnan(wanted) || would_clamp<kTo>(wanted)) {
    fail(Error::Kind::value,
         "{}the number {} does not fit {}, in which it would be {}; cast to a wider dtype first",
         prefix(owner), value, name(kTo), std::isnan(got) ? std::abs(got) : got);
  }
  uint64_t word = 0;
  std::memcpy(&word, &element, sizeof element);
  return bits(kTo) == 4 ? word >> 4 : word;
}

template <class T>
constexpr DType kHeldAs = *detail::dtype_of<T>();

bool is_infinite(Number value) {
  const double* real = std::get_if<double>(&value);
  return real != nullptr && std::isinf(*real);
}

}  // namespace

Number number_in(const View& view) {
  const auto read = [&](auto value) -> Number {
    std::memcpy(&value, view.data, sizeof value);
    return value;
  };
  return is_float(view.dtype)          ? read(double{})
         : view.dtype == DType::uint64 ? read(uint64_t{})
                                       : read(int64_t{});
}

void hold_number(Number value, void* storage, View& view) {
  const auto hold = [&]<class T>(T x) {
    std::memcpy(storage, &x, sizeof x);
    view.dtype = kHeldAs<T>;
  };
  std::visit(hold, value);
  view.data = storage;
  view.is_number = view.read_only = true;
}

bool always_loses(Number value, std::optional<Extremum> extremum) {
  return extremum && is_infinite(value) &&
         std::signbit(std::get<double>(value)) == (extremum == Extremum::maximum);
}

ElementBits to_element(Number value, DType dtype, const NumberOwner& owner,
                       std::optional<Extremum> extremum) {
  if (always_loses(value, extremum)) {
    return {{identity_of(*extremum, real_part(dtype))}};
  }
  const DefaultFloatMode mode;
  const auto convert = [&]<class T>(T x) {
    if (!is_float(real_part(dtype))) return to_integer(x, dtype, owner);
    uint64_t word = 0;
    with_dtype(real_part(dtype), [&](auto to) {
      if constexpr (is_float(to)) word = to_float<kHeldAs<T>, to>(x, owner);
    });
    return word;
  };
  return {{std::visit(convert, value)}};
}

std::optional<DType> common_dtype(std::span<const View* const> views) {
  std::optional<DType> common;
  for (const View* x : views) {
    if (x->is_number || common == x->dtype) continue;
    common = common ? promote(*common, x->dtype) : x->dtype;
    if (!common) break;
  }
  return common;
}

Scalar::Scalar(Number value) { hold_number(value, bytes_, *this); }

Scalar::Scalar(Number value, DType dtype) : Scalar(value) {
  if (is_infinite(value) && !has_infinity(dtype)) return;
  const ElementBits element = to_element(value, dtype, {"Scalar"});
  std::memcpy(bytes_, &element, sizeof element);
  this->dtype = dtype;
  is_number = false;
}

}  // namespace ndops
