#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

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

/// Borrowed elements. Element `i` is `offset + sum(i[k] * strides[k])` elements past `data`.
///
/// Strides may be negative or zero, and `data` needs no alignment. For float4 an element is a
/// nibble, the low one first, so `offset` is how a view starts in the middle of a byte.
struct NDOPS_API View {
  void* data = nullptr;
  int64_t offset = 0;
  DType dtype = DType::float32;
  bool read_only = false;
  Device device;
  Dims shape;
  Dims strides;

  View() {}  // NOLINT(modernize-use-equals-default): see Dims.
  /// Row-major elements. A pointer to const makes the view read-only.
  View(void* data, DType dtype, Ints shape, Device device = {});
  View(const void* data, DType dtype, Ints shape, Device device = {});
  View(void* data, DType dtype, Ints shape, Ints strides, Device device = {});
  View(const void* data, DType dtype, Ints shape, Ints strides, Device device = {});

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

/// The elements of `shape`. A negative extent, or more than 2^55 elements, is an error.
NDOPS_API int64_t count(Ints shape);
NDOPS_API Dims row_major_strides(Ints shape);

}  // namespace ndops
