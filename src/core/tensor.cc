#include "ndops/tensor.h"

#include <fmt/ranges.h>

#include "core/layout.h"

namespace ndops {

void Dims::refuse_rank() {
  fail(Error::Kind::value, "a shape or list has more than {} entries, the highest rank", kMaxRank);
}

std::string to_string(Ints values) {
  return fmt::format("({}{})", fmt::join(values, ", "), values.size() == 1 ? "," : "");
}

std::string to_string(Device device) {
  return device.is_cuda() ? fmt::format("cuda:{}", device.index) : "cpu";
}

int64_t count(Ints shape) {
  int64_t product = 1;  // Of the extents that are not 0, so that strides cannot overflow either.
  bool empty = false;
  for (int64_t extent : shape) {
    if (extent < 0) fail(Error::Kind::value, "shape {} has a negative extent", to_string(shape));
    empty |= extent == 0;
    if (extent != 0 && (__builtin_mul_overflow(product, extent, &product) || product > kMaxCount)) {
      fail(Error::Kind::value,
           "shape {} is too large: its size overflows the limit of 2^55 elements",
           to_string(shape));
    }
  }
  return empty ? 0 : product;
}

Dims row_major_strides(Ints shape) {
  count(shape);
  Dims strides;
  strides.resize(shape.size());
  int64_t stride = 1;
  for (int axis = strides.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride *= std::max<int64_t>(shape[axis], 1);
  }
  return strides;
}

View::View(void* data, DType dtype, Ints shape, Device device)
    : data(data), dtype(dtype), device(device), shape(shape), strides(row_major_strides(shape)) {}

View::View(void* data, DType dtype, Ints shape, Ints strides, Device device)
    : data(data), dtype(dtype), device(device), shape(shape), strides(strides) {}

View::View(const void* data, DType dtype, Ints shape, Device device)
    : View(const_cast<void*>(data), dtype, shape, device) {
  read_only = true;
}

View::View(const void* data, DType dtype, Ints shape, Ints strides, Device device)
    : View(const_cast<void*>(data), dtype, shape, strides, device) {
  read_only = true;
}

void View::check_element(std::optional<DType> own, size_t bytes, DType dtype) {
  const DType part = real_part(dtype);
  if (own == part) return;
  const auto has_width_of = [&](DType t) { return bytes == static_cast<size_t>(bits(t) + 7) / 8; };
  const bool holds_codes = !own || (is_integer(*own) && is_float(part) && bits(part) < 32);
  // A class may be a vector of elements, as CUDA's float4 is.
  if (holds_codes &&
      (has_width_of(dtype) || has_width_of(part) || (!own && bytes * 8 % bits(part) == 0)))
    return;
  fail(Error::Kind::dtype,
       "View: the pointer is to {}, but the dtype is {}; use cast to convert the elements, or pass "
       "a void* to reinterpret them",
       own ? std::string(name(*own)) : fmt::format("objects of {} bytes", bytes), name(dtype));
}

int64_t View::size() const { return count(shape); }

bool View::is_row_major() const {
  if (size() == 0) return true;
  int64_t stride = 1;
  for (int axis = rank(); axis-- > 0; stride *= shape[axis]) {
    if (shape[axis] != 1 && strides[axis] != stride) return false;
  }
  return true;
}

bool View::overlaps_itself() const {
  const Reach bytes = reach();
  return bytes.begin != bytes.end && ndops::overlaps_itself(*this);
}

View::Reach View::reach() const { return checked_reach(*this, "reach", "the view"); }

}  // namespace ndops
