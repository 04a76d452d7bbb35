#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>

#include "ndops/dims.h"
#include "ndops/dtype.h"

namespace ndops {

struct Device {
  enum class Kind : uint8_t { cpu, cuda };
  Kind kind = Kind::cpu;
  int16_t index = 0;

  static constexpr Device cpu() { return {}; }
  static constexpr Device cuda(int index = 0) { return {Kind::cuda, static_cast<int16_t>(index)}; }
  constexpr bool is_cuda() const { return kind == Kind::cuda; }
  friend bool operator==(Device, Device) = default;
};

/// "cpu" or "cuda:0".
NDOPS_API std::string to_string(Device device);

class Tensor;
class Scalar;

namespace detail {

template <class T>
concept Element = std::is_object_v<T> && requires {
  sizeof(T);
};
template <class T>
concept Owner = std::same_as<T, Tensor> || std::same_as<T, Scalar>;

template <class T>
inline constexpr bool kIsByte =
    std::same_as<T, char> || std::same_as<T, unsigned char> || std::same_as<T, std::byte>;

/// Nothing for a type that is no standard number.
template <class T>
constexpr std::optional<DType> dtype_of() {
  if constexpr (std::same_as<T, bool>) {
    return DType::bool_;
  } else if constexpr (std::integral<T>) {
    const DType narrowest = std::is_signed_v<T> ? DType::int8 : DType::uint8;
    return static_cast<DType>(static_cast<int>(narrowest) + std::countr_zero(sizeof(T)));
  } else if constexpr (std::same_as<T, float> || std::same_as<T, double>) {
    return sizeof(T) == 4 ? DType::float32 : DType::float64;
  } else if constexpr (requires(T z) { z.imag(); }) {
    return dtype_of<typename T::value_type>();
  } else {
    return std::nullopt;
  }
}

}  // namespace detail

/// Borrowed elements. Element `i` is `offset + sum(i[k] * strides[k])` elements past `data`.
///
/// Strides may be negative or zero, and `data` needs no alignment. For float4 an element is a
/// nibble, the low one first, so `offset` is how a view starts in the middle of a byte.
struct NDOPS_API View {
  void* data = nullptr;
  int64_t offset = 0;
  DType dtype = DType::float32;
  bool read_only = false;
  bool is_number =
      false;  ///< A plain number, whose `dtype` says only how it is held; see `Scalar`.
  Device device;
  Dims shape;
  Dims strides;

  View() {}  // NOLINT(modernize-use-equals-default): see Dims.
  /// Row-major elements. A pointer to const makes the view read-only.
  View(void* data, DType dtype, Ints shape, Device device = {});
  View(const void* data, DType dtype, Ints shape, Device device = {});
  View(void* data, DType dtype, Ints shape, Ints strides, Device device = {});
  View(const void* data, DType dtype, Ints shape, Ints strides, Device device = {});
  /// From a typed pointer, which must suit `dtype`. Bytes suit any, and an integer or class type
  /// may hold a dtype of its width that C++ lacks. Cast to `void*` to reinterpret memory.
  template <detail::Element T>
  View(T* data, DType dtype, Ints shape, Device device = {})
      : View(untyped(data, dtype), dtype, shape, device) {}
  template <detail::Element T>
  View(T* data, DType dtype, Ints shape, Ints strides, Device device = {})
      : View(untyped(data, dtype), dtype, shape, strides, device) {}

  /// A view of a temporary `Tensor` or `Scalar` would outlive its memory; keep the `Tensor`.
  template <detail::Owner T>
  View(const T&&) = delete;
  template <detail::Owner T>
  View& operator=(const T&&) = delete;

  int rank() const { return shape.size(); }
  /// The number of elements. A negative extent or an overflow is an error.
  int64_t size() const;
  /// The bytes that a dense copy takes.
  int64_t nbytes() const { return (size() * bits(dtype) + 7) / 8; }
  bool is_row_major() const;

  /// The lowest byte that an element touches, and one past the highest, counted from `data`.
  struct Reach {
    int64_t begin, end;
  };
  Reach reach() const;
  /// Whether two elements share their memory, so that the view cannot be an `out`.
  bool overlaps_itself() const;

 private:
  template <class T>
  static auto untyped(T* data, DType dtype) {
    using Plain = std::remove_cv_t<std::remove_all_extents_t<T>>;
    if constexpr (!detail::kIsByte<Plain>)
      check_element(detail::dtype_of<Plain>(), sizeof(Plain), dtype);
    return static_cast<std::conditional_t<std::is_const_v<T>, const void*, void*>>(data);
  }
  static void check_element(std::optional<DType> own, size_t bytes, DType dtype);
};

/// A view that keeps its memory alive. Copies share the memory.
class NDOPS_API Tensor : public View {
 public:
  Tensor() = default;
  /// Uninitialised row-major elements, aligned to 64 bytes.
  Tensor(DType dtype, Ints shape, Device device = {});
  /// Adopts memory that `owner` keeps alive.
  Tensor(const View& view, std::shared_ptr<void> owner) : View(view), owner_(std::move(owner)) {}

  const std::shared_ptr<void>& owner() const { return owner_; }

 private:
  std::shared_ptr<void> owner_;
};

/// The view that Python's `begin[i]:end[i]:steps[i]` gives on each of `axes`. Negative bounds and
/// axes count from the end, and bounds are clamped. `function` names the caller in errors.
NDOPS_API View sliced(const View& x, Ints begin, Ints end, Ints axes, Ints steps,
                      std::string_view function = "sliced");

/// The elements of `shape`. A negative extent, or more than 2^55 elements, is an error.
NDOPS_API int64_t count(Ints shape);
NDOPS_API Dims row_major_strides(Ints shape);

}  // namespace ndops
