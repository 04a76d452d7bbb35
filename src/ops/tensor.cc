// Allocating tensors and copying between them, on any device.

#include "ndops/ops.h"
#include "ndops/runtime.h"
#include "ops/lower.h"
#include "ops/out.h"

namespace ndops {
namespace {

/// Whether the elements are one run of whole bytes.
bool is_byte_run(const View& view) {
  return view.is_row_major() &&
         (bits(view.dtype) >= 8 || (view.offset % 2 == 0 && view.size() % 2 == 0));
}

void* first_byte(const View& view) {
  return static_cast<std::byte*>(view.data) + view.offset * bits(view.dtype) / 8;
}

void check_source(const View& x) {
  checked_reach(x, "copy", "x");
  if (x.is_number) {
    fail(Error::Kind::value, "copy: x is a plain number, or an infinity that its dtype lacks");
  }
}

}  // namespace

Tensor::Tensor(DType dtype, Ints shape, Device device)
    : View(static_cast<void*>(nullptr), dtype, shape, device) {
  const size_t bytes = nbytes();
  if (device.is_cuda()) {
    owner_ = cuda::allocate(bytes, device.index);
  } else {
    owner_.reset(allocate(bytes), [bytes](void* block) { deallocate(block, bytes); });
  }
  data = owner_.get();
  if (bits(dtype) == 4 && size() % 2 == 1) {
    const uint8_t zero = 0;  // For the spare nibble, which no operator writes.
    assign(View(&zero, DType::uint8, {}),
           View(static_cast<std::byte*>(data) + bytes - 1, DType::uint8, {}, device));
  }
}

Tensor copy(const View& x, Device device) {
  check_source(x);
  Tensor result(x.dtype, x.shape, device);
  if (x.size() == 0) return result;
  if (x.device == device) {
    assign(x, result);
  } else {
    const Tensor dense = is_byte_run(x) ? Tensor(x, nullptr) : copy(x, x.device);
    cuda::transfer(result.data, device, first_byte(dense), x.device, x.nbytes());
  }
  return result;
}

void copy(const View& x, const View& out) {
  check_source(x);
  check_out("copy", out, x.dtype, x.shape);
  const View::Reach writes = checked_writes("copy", out);
  if (writes.begin == writes.end) return;
  if (x.device == out.device && !may_overlap(x, x.reach(), out, writes)) {
    assign(x, out);
  } else if (x.device != out.device && is_byte_run(x) && is_byte_run(out)) {
    cuda::transfer(first_byte(out), out.device, first_byte(x), x.device, x.nbytes());
  } else {
    assign(copy(x, out.device), out);
  }
}

}  // namespace ndops
