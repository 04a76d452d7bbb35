// What every call goes through: the checks on its tensors and on `out`, and allocation.

#include <cstdlib>

#include "core/layout.h"
#include "manifest/gate.h"
#include "ndops/runtime.h"
#include "ops/family.h"

namespace ndops {
namespace {

void check_out(std::string_view function, const View& out, DType dtype, const Dims& shape) {
  if (out.dtype != dtype) {
    fail(Error::Kind::dtype, "{}: out has dtype {}; expected {}", function, name(out.dtype),
         name(dtype));
  }
  if (out.shape != shape) {
    fail(Error::Kind::value, "{}: out has shape {}; expected {}", function, to_string(out.shape),
         to_string(shape));
  }
  if (out.read_only) fail(Error::Kind::value, "{}: out is read-only", function);
}

/// The bytes that a call may write, or none.
View::Reach checked_writes(std::string_view function, const View& out) {
  const View::Reach writes = checked_reach(out, function, "out");
  if (writes.begin != writes.end && (out.rank() != 1 || out.strides[0] == 0) &&
      overlaps_itself(out)) {
    fail(Error::Kind::value, "{}: out overlaps itself, with shape {} and strides {}", function,
         to_string(out.shape), to_string(out.strides));
  }
  return writes;
}

bool may_overlap(const View& x, const View& out, View::Reach writes) {
  const View::Reach reads = checked_reach(x, "", "");
  const auto gap = reinterpret_cast<intptr_t>(x.data) - reinterpret_cast<intptr_t>(out.data);
  return reads.begin + gap < writes.end && writes.begin < reads.end + gap;
}

/// Whether the elements are one run of whole bytes.
bool is_byte_run(const View& view) {
  return view.is_row_major() &&
         (bits(view.dtype) >= 8 || (view.offset % 2 == 0 && view.size() % 2 == 0));
}

void* first_byte(const View& view) {
  return static_cast<std::byte*>(view.data) + view.offset * bits(view.dtype) / 8;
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

std::string_view Operator::match(const Args& args, const Inferred& result) const {
  return manifest::admit(*this, args, result);
}

Call::Call(const Operator& op, const Args& args) : op_(op), args_(args) {
  const std::string_view function = op.info.function;
  size_t expected = 0;
  for (const Param& param : op.info.params) expected += param.kind == Param::Kind::tensor;
  if (args.tensors.size() != expected) {
    fail(Error::Kind::value, "{}: got {} tensors; expected {}", function, args.tensors.size(),
         expected);
  }
  bool placed = false;
  for (size_t i = 0; i < expected; ++i) {
    const View& x = *args.tensors[i];
    checked_reach(x, function, input_name(op, i));
    if (x.rank() == 0 && !x.device.is_cuda()) continue;
    if (placed && x.device != device_) {
      fail(Error::Kind::value, "{}: {} is on {} but an earlier input is on {}; expected one device",
           function, input_name(op, i), to_string(x.device), to_string(device_));
    }
    device_ = x.device;
    placed = true;
  }
  op.infer(args, result_);
  if (manifest::active()) kernel_ = op.match(args, result_);
}

Dims Call::natural_strides() const {
  const Dims& shape = result_.shape;
  if (result_.like == nullptr || shape.size() < 2) return row_major_strides(shape);
  // The result's axes, innermost first. One along which the input stands still keeps its place.
  struct Axis {
    int index;
    int64_t pace;
  } axes[kMaxRank];
  const View& like = *result_.like;
  int rank = 0;
  for (int axis = like.rank(); axis-- > 0;) {
    if ((result_.dropped_axes >> axis & 1) != 0) continue;
    const int index = shape.size() - 1 - rank;
    const int64_t pace =
        shape[index] > 1 && like.shape[axis] > 1 ? std::abs(like.strides[axis]) : 0;
    int at = rank++;
    axes[at] = {index, pace};
    for (int before = at; pace != 0 && before-- > 0;) {
      if (axes[before].pace == 0) continue;
      if (axes[before].pace <= pace) break;
      std::swap(axes[before], axes[at]);
      at = before;
    }
  }
  Dims strides;
  strides.resize(rank);
  int64_t stride = 1;
  for (const Axis& axis : std::span(axes, rank)) {
    strides[axis.index] = stride;
    stride *= std::max<int64_t>(shape[axis.index], 1);
  }
  return strides;
}

Tensor Call::run() const {
  Tensor result(dtype(), shape(), device_);
  run_into_fresh(result);
  return result;
}

void Call::run_into_fresh(const View& out) const {
  if (std::ranges::find(out.shape, 0) == out.shape.end()) op_.launch(args_, out);
}

void Call::run(const View& out) const {
  const std::string_view function = op_.info.function;
  check_out(function, out, dtype(), shape());
  if (out.device != device_) {
    fail(Error::Kind::value, "{}: out is on {}; expected {}, as the inputs are", function,
         to_string(out.device), to_string(device_));
  }
  const View::Reach writes = checked_writes(function, out);
  if (writes.begin == writes.end) return;
  for (const View* x : args_.tensors) {
    if (may_overlap(*x, out, writes) && !(op_.info.elementwise && same_elements(*x, out))) {
      return assign(run(), out);
    }
  }
  op_.launch(args_, out);
}

Tensor copy(const View& x, Device device) {
  checked_reach(x, "copy", "x");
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
  check_out("copy", out, x.dtype, x.shape);
  checked_reach(x, "copy", "x");
  const View::Reach writes = checked_writes("copy", out);
  if (writes.begin == writes.end) return;
  if (x.device == out.device && !may_overlap(x, out, writes)) {
    assign(x, out);
  } else if (x.device != out.device && is_byte_run(x) && is_byte_run(out)) {
    cuda::transfer(first_byte(out), out.device, first_byte(x), x.device, x.nbytes());
  } else {
    assign(copy(x, out.device), out);
  }
}

}  // namespace ndops
