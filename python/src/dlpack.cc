#include "dlpack.h"

#include <algorithm>
#include <type_traits>

namespace ndops::python {
namespace {

struct Code {
  DType dtype;
  DLDataTypeCode code;
};

// The likeliest come first.
constexpr Code kCodes[] = {
    {DType::float32, kDLFloat},
    {DType::bfloat16, kDLBfloat},
    {DType::float16, kDLFloat},
    {DType::int64, kDLInt},
    {DType::int32, kDLInt},
    {DType::int8, kDLInt},
    {DType::uint8, kDLUInt},
    {DType::float64, kDLFloat},
    {DType::bool_, kDLBool},
    {DType::float8_e4m3fn, kDLFloat8_e4m3fn},
    {DType::float8_e5m2, kDLFloat8_e5m2},
    {DType::float8_e8m0, kDLFloat8_e8m0fnu},
    {DType::float4_e2m1, kDLFloat4_e2m1fn},
    {DType::int16, kDLInt},
    {DType::uint16, kDLUInt},
    {DType::uint32, kDLUInt},
    {DType::uint64, kDLUInt},
    {DType::complex32, kDLComplex},
    {DType::complex64, kDLComplex},
    {DType::complex128, kDLComplex},
};

DType dtype_of(DLDataType type, nb::handle array) {
  if (type.lanes == 1 || (type.lanes == 2 && type.bits == 4)) {
    for (const auto [dtype, code] : kCodes) {
      if (code == type.code && bits(dtype) == type.bits) return dtype;
    }
  }
  refuse(PyExc_TypeError, "ndops has no dtype %S (DLPack's code %d with %d bits and %d lanes)",
         nb::getattr(array, "dtype", nb::str("for it")).ptr(), type.code, type.bits, type.lanes);
}

DLDataType type_of(DType dtype) {
  const Code* found = std::ranges::find(kCodes, dtype, &Code::dtype);
  if (found == std::end(kCodes)) {
    refuse(PyExc_BufferError, "DLPack has no %s; use ndops.cast, or tobytes() for the codes",
           std::string(name(dtype)).c_str());
  }
  return {static_cast<uint8_t>(found->code), static_cast<uint8_t>(bits(dtype)), 1};
}

Device device_of(DLDevice device) {
  if (device.device_type == kDLCPU || device.device_type == kDLCUDAHost) return Device::cpu();
  if (device.device_type == kDLCUDA || device.device_type == kDLCUDAManaged) {
    return Device::cuda(device.device_id);
  }
  refuse(PyExc_ValueError, "the array is on DLPack's device type %d; move it to the CPU or to CUDA",
         static_cast<int>(device.device_type));
}

template <class Managed>
constexpr const char* kCapsuleName =
    std::is_same_v<Managed, DLManagedTensor> ? "dltensor" : "dltensor_versioned";

template <class Managed>
Managed* manage(Tensor tensor, [[maybe_unused]] bool copied) {
  struct Export {
    Managed managed;
    Tensor tensor;
  };
  DLDataType type = type_of(tensor.dtype);
  if (forms_pairs(tensor.dtype, tensor.shape)) {
    type.lanes = 2;
    tensor.shape.end()[-1] /= 2;
    tensor.strides = row_major_strides(tensor.shape);
  }
  auto* owner = new Export{{}, std::move(tensor)};
  Tensor& held = owner->tensor;
  Managed& managed = owner->managed;
  managed.dl_tensor = {held.data, to_dlpack(held.device), held.rank(),
                       type,      held.shape.data(),      held.strides.data(),
                       0};
  managed.manager_ctx = owner;
  managed.deleter = [](Managed* self) { delete static_cast<Export*>(self->manager_ctx); };
  if constexpr (std::is_same_v<Managed, DLManagedTensorVersioned>) {
    managed.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
    managed.flags = (held.read_only ? DLPACK_FLAG_BITMASK_READ_ONLY : 0) |
                    (copied ? DLPACK_FLAG_BITMASK_IS_COPIED : 0);
  }
  return &managed;
}

// Null once a consumer has taken the tensor, which it marks by renaming the capsule.
template <class Managed>
Managed* peek(PyObject* capsule) {
  if (!PyCapsule_IsValid(capsule, kCapsuleName<Managed>)) return nullptr;
  return static_cast<Managed*>(PyCapsule_GetPointer(capsule, kCapsuleName<Managed>));
}

template <class Managed>
nb::object encapsulate(const Tensor& tensor, bool copied) {
  return checked(
      PyCapsule_New(manage<Managed>(tensor, copied), kCapsuleName<Managed>, [](PyObject* self) {
        if (auto* managed = peek<Managed>(self)) managed->deleter(managed);
      }));
}

}  // namespace

void split_pairs(View& view) {
  if (view.rank() == 0) {
    view.shape = {1};
    view.strides = {1};
  }
  const int last = view.rank() - 1;
  if (view.shape[last] > 1 && view.strides[last] != 1) {
    refuse(PyExc_ValueError,
           "float4 pairs need a last axis of stride 1, not %lld; undo the transposition or step",
           static_cast<long long>(view.strides[last]));
  }
  for (int64_t& stride : view.strides) stride *= 2;
  view.shape[last] *= 2;
  view.strides[last] = 1;
}

void from_dlpack(const DLTensor& tensor, uint64_t flags, Operand& view) {
  const auto rank = static_cast<size_t>(tensor.ndim);
  view.data = static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
  view.dtype = dtype_of(tensor.dtype, view.source);
  view.device = device_of(tensor.device);
  view.read_only = flags & (DLPACK_FLAG_BITMASK_READ_ONLY | DLPACK_FLAG_BITMASK_IS_COPIED);
  view.shape.assign({tensor.shape, rank});
  if (tensor.strides) {
    view.strides.assign({tensor.strides, rank});
  } else {
    view.strides = row_major_strides(view.shape);
  }
  if (!tensor.data && view.size() != 0) {
    refuse(PyExc_ValueError, "the array has no memory behind it; pass one that holds values");
  }
  if (tensor.dtype.lanes == 2) {
    split_pairs(view);
  } else if (tensor.dtype.bits == 4 && (flags & DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED)) {
    for (int64_t& stride : view.strides) stride *= 2;
  }
}

void from_capsule(nb::handle capsule, Operand& view) {
  if (const auto* managed = peek<DLManagedTensorVersioned>(capsule.ptr())) {
    if (managed->version.major != DLPACK_MAJOR_VERSION) {
      refuse(PyExc_BufferError, "the array speaks DLPack %u, and ndops %d", managed->version.major,
             DLPACK_MAJOR_VERSION);
    }
    from_dlpack(managed->dl_tensor, managed->flags, view);
  } else if (const auto* legacy = peek<DLManagedTensor>(capsule.ptr())) {
    // This form cannot say whether writing is allowed, and immutable arrays use it.
    from_dlpack(legacy->dl_tensor, DLPACK_FLAG_BITMASK_READ_ONLY, view);
  } else {
    refuse(PyExc_TypeError, "__dlpack__ returned %R, not an unused DLPack capsule", capsule.ptr());
  }
}

DLDevice to_dlpack(Device device) { return {device.is_cuda() ? kDLCUDA : kDLCPU, device.index}; }

DLManagedTensorVersioned* to_dlpack(Tensor tensor) {
  return manage<DLManagedTensorVersioned>(std::move(tensor), false);
}

nb::object to_capsule(const Tensor& tensor, bool versioned, bool copied) {
  return versioned ? encapsulate<DLManagedTensorVersioned>(tensor, copied)
                   : encapsulate<DLManagedTensor>(tensor, copied);
}

}  // namespace ndops::python
