#include "verify/values.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>
#include <vector>

namespace ndops::verify {
namespace {

Value ieee(int code, int mantissa_bits, int bias) {
  const int exponent = code >> mantissa_bits;
  const Value fraction = std::ldexp(Value(code % (1 << mantissa_bits)), -mantissa_bits);
  return exponent == 0 ? std::ldexp(fraction, 1 - bias) : std::ldexp(1 + fraction, exponent - bias);
}

Value hifloat8(int code) {
  if (code == 0) return 0;
  if (code < 0x08) return std::ldexp(Value(1), code - 23);
  if (code < 0x10) return 1 + Value(code % 8) / 8;
  // After the prefix come the exponent's sign, its bits below a hidden 1, and the mantissa.
  const int exponent_bits = code < 0x20 ? 0 : code < 0x40 ? 1 : code < 0x60 ? 2 : 3;
  const int mantissas = code < 0x40 ? 8 : code < 0x60 ? 4 : 2;
  const int exponents = 1 << exponent_bits;
  const int exponent = exponents + code / mantissas % exponents;
  const bool small = code / mantissas / exponents % 2 == 1;
  return std::ldexp(1 + Value(code % mantissas) / mantissas, small ? -exponent : exponent);
}

/// A float of at most 16 bits, as tables.
class SmallFloat {
 public:
  SmallFloat() = default;

  explicit SmallFloat(DType dtype) : dtype_(dtype) {
    const int magnitudes = dtype == DType::float8_e8m0 ? 256 : 1 << (bits(dtype) - 1);
    sign_ = dtype == DType::float8_e8m0 ? 0 : magnitudes;
    for (int code = 0; code < magnitudes; ++code) {
      const Value plain = ignoring_specials(code);
      ladder_.emplace_back(plain, code);
      values_.push_back(plain);
    }
    std::sort(ladder_.begin(), ladder_.end());
    mark_specials();
    for (Code code = 0; code < sign_; ++code) values_.push_back(-values_[code]);
    if (dtype == DType::hifloat8) values_[0x80] = kNan;
    const auto is_nan = [](Value value) { return std::isnan(value); };
    const auto nan = std::find_if(values_.begin(), values_.end(), is_nan);
    nan_ = nan != values_.end() ? nan - values_.begin() : ladder_.back().second;
  }

  Value value_of(Code code) const { return values_[code]; }

  Code code_of(Value value, bool saturate) const {
    if (std::isnan(value)) return nan_;
    if (sign_ == 0 && value < 0) return saturate ? 0 : nan_;
    size_t rung = nearest_rung(std::fabs(value));
    if (saturate && !std::isfinite(values_[ladder_[rung].second])) --rung;
    const Code code = ladder_[rung].second;
    if (dtype_ == DType::hifloat8 && code == 0) return 0;
    return std::signbit(value) ? code | sign_ : code;
  }

 private:
  Value ignoring_specials(int code) const {
    switch (dtype_) {
      case DType::float16:
        return ieee(code, 10, 15);
      case DType::bfloat16:
        return ieee(code, 7, 127);
      case DType::float8_e4m3fn:
        return ieee(code, 3, 7);
      case DType::float8_e5m2:
        return ieee(code, 2, 15);
      case DType::float4_e2m1:
        return ieee(code, 1, 1);
      case DType::float4_e1m2:
        return ieee(code, 2, 1);
      case DType::float8_e8m0:
        return std::ldexp(Value(1), code - 127);
      default:
        return hifloat8(code);
    }
  }

  /// The first special code stays on the ladder: what rounds to it has overflowed.
  void mark_specials() {
    struct Specials {
      DType dtype;
      size_t count;
      Value first;
    };
    for (const auto& [dtype, count, first] : {Specials{DType::float16, 1024, kInf},
                                              {DType::bfloat16, 128, kInf},
                                              {DType::float8_e5m2, 4, kInf},
                                              {DType::hifloat8, 1, kInf},
                                              {DType::float8_e4m3fn, 1, kNan},
                                              {DType::float8_e8m0, 1, kNan}}) {
      if (dtype != dtype_) continue;
      for (size_t i = 1; i < count; ++i) {
        values_[ladder_.back().second] = kNan;
        ladder_.pop_back();
      }
      values_[ladder_.back().second] = first;
    }
  }

  size_t nearest_rung(Value magnitude) const {
    const size_t above =
        std::lower_bound(ladder_.begin(), ladder_.end(), std::pair(magnitude, Code{0})) -
        ladder_.begin();
    if (above == 0) return 0;
    if (above == ladder_.size()) return above - 1;
    const Value midpoint = (ladder_[above - 1].first + ladder_[above].first) / 2;
    if (magnitude != midpoint) return magnitude < midpoint ? above - 1 : above;
    const bool ties_away = dtype_ == DType::hifloat8 || dtype_ == DType::float8_e8m0;
    return ties_away || ladder_[above].second % 2 == 0 ? above : above - 1;
  }

  DType dtype_ = DType::float16;
  Code sign_ = 0, nan_ = 0;
  std::vector<Value> values_;
  std::vector<std::pair<Value, Code>> ladder_;  // Magnitudes, rising.
};

const SmallFloat& small_float(DType dtype) {
  static const auto kTables = [] {
    std::array<SmallFloat, kNumDTypes> tables;
    for (int i = 0; i < kNumDTypes; ++i) {
      const auto t = static_cast<DType>(i);
      if (is_float(t) && bits(t) <= 16) tables[i] = SmallFloat(t);
    }
    return tables;
  }();
  return kTables[static_cast<int>(dtype)];
}

template <class Float>
Float nearest(Value value, bool saturate) {
  constexpr Value kLargest = std::numeric_limits<Float>::max();
  return static_cast<Float>(saturate ? std::clamp(value, -kLargest, kLargest) : value);
}

Code code_nearest_to(DType dtype, Value infinity) {
  const Code code = code_of(dtype, infinity);
  return value_of(dtype, code) == infinity ? code : code_of(dtype, infinity, true);
}

}  // namespace

Value value_of(DType dtype, Code code) {
  if (dtype == DType::float64) return std::bit_cast<double>(code);
  if (dtype == DType::float32) return std::bit_cast<float>(static_cast<uint32_t>(code));
  if (is_float(dtype)) return small_float(dtype).value_of(code);
  const bool negative = is_signed_integer(dtype) && code > code_mask(dtype) / 2;
  return negative ? Value(code) - Value(code_mask(dtype)) - 1 : Value(code);
}

Code code_of(DType dtype, Value value, bool saturate) {
  if (dtype == DType::bool_) return value != 0;
  if (dtype == DType::float64) return std::bit_cast<Code>(nearest<double>(value, saturate));
  if (dtype == DType::float32) return std::bit_cast<uint32_t>(nearest<float>(value, saturate));
  if (is_float(dtype)) return small_float(dtype).code_of(value, saturate);
  if (std::isnan(value)) return 0;
  const Value highest = Value(code_mask(dtype) >> is_signed_integer(dtype));
  const Value lowest = is_signed_integer(dtype) ? -highest - 1 : 0;
  return wrapped(dtype, std::clamp(value, lowest, highest));
}

Code lowest_code(DType dtype) { return dtype == DType::bool_ ? 0 : code_nearest_to(dtype, -kInf); }

Code highest_code(DType dtype) { return code_nearest_to(dtype, kInf); }

Code wrapped(DType dtype, Value value) {
  const auto magnitude = static_cast<Code>(std::fabs(value));
  return (value < 0 ? 0 - magnitude : magnitude) & code_mask(dtype);
}

bool is_below(Value a, Value b) {
  if (std::isnan(a) || std::isnan(b)) return !std::isnan(a);
  return a == b ? std::signbit(a) && !std::signbit(b) : a < b;
}

}  // namespace ndops::verify
