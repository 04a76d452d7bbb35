// The loops that interfaces.py times in C++: calls through the C++ API, and both phases of aclnn.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <ndops/ndops.h>

#include <map>
#include <stdexcept>

#include "acl/acl.h"
#include "aclnnop/aclnn_abs.h"
#include "aclnnop/aclnn_amax.h"
#include "aclnnop/aclnn_maximum.h"
#include "aclnnop/aclnn_maxn.h"
#include "aclnnop/aclnn_neg.h"
#include "aclnnop/aclnn_slice_v2.h"

namespace {

namespace nb = nanobind;
using namespace ndops;

using List = std::vector<int64_t>;
using Loop = std::function<void(int64_t calls)>;

/// A view into `storage` elements from aclrtMalloc.
struct Operand : View {
  Operand(uintptr_t address, int64_t storage, const std::string& dtype, const List& shape,
          const List& strides, int64_t first)
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      : View(reinterpret_cast<void*>(address), parse_dtype(dtype), shape, strides),
        storage(storage) {
    offset = first;
  }
  int64_t storage;
};

void check(int status) {
  if (status != ACL_SUCCESS) throw std::runtime_error(aclGetRecentErrMsg());
}

nb::ndarray<nb::numpy, uint8_t> device_bytes(size_t size) {
  void* data = nullptr;
  check(aclrtMalloc(&data, size, ACL_MEM_MALLOC_HUGE_FIRST));
  return {data, {size}, nb::capsule(data, [](void* block) noexcept { aclrtFree(block); })};
}

Loop repeat(auto call) {
  return [call](int64_t calls) {
    while (calls-- > 0) call();
  };
}

Loop through_cpp(const std::string& op, const std::vector<Operand>& x, const Operand& y,
                 const std::vector<List>& lists) {
  if (op == "neg") return repeat([=] { neg(x[0], y); });
  if (op == "abs") return repeat([=] { abs(x[0], y); });
  if (op == "reduce_max") return repeat([=] { reduce_max(x[0], lists[0], false, true, y); });
  if (op == "slice") return repeat([=] { slice(x[0], lists[0], lists[1], y); });
  if (x.size() == 2) return repeat([=] { maximum(x[0], x[1], y); });
  const Fused fused =
      fuse([](const Expr& a, const Expr& b, const Expr& c) { return maximum(maximum(a, b), c); });
  return repeat([=] {
    const View* views[] = {&x[0], &x[1], &x[2]};
    const Args args{views};
    Call(fused.op(), args).run(y);
  });
}

// A few small descriptors for each case are never destroyed.
aclTensor* describe(const Operand& x) {
  using enum DType;
  static const std::map<DType, aclDataType> kTypes = {
      {bool_, ACL_BOOL},          {int8, ACL_INT8},          {uint8, ACL_UINT8},
      {int16, ACL_INT16},         {int32, ACL_INT32},        {int64, ACL_INT64},
      {float16, ACL_FLOAT16},     {bfloat16, ACL_BF16},      {float32, ACL_FLOAT},
      {complex32, ACL_COMPLEX32}, {complex64, ACL_COMPLEX64}};
  return aclCreateTensor(x.shape.data(), x.rank(), kTypes.at(x.dtype), x.strides.data(), x.offset,
                         ACL_FORMAT_ND, &x.storage, 1, x.data);
}
aclIntArray* describe(const List& list) { return aclCreateIntArray(list.data(), list.size()); }

Loop both_phases(auto phase1, auto phase2, auto... arguments) {
  return repeat([=] {
    uint64_t size = 0;
    aclOpExecutor* executor = nullptr;
    check(phase1(arguments..., &size, &executor));
    check(phase2(nullptr, size, executor, nullptr));
  });
}

Loop through_aclnn(const std::string& op, const std::vector<Operand>& inputs, const Operand& out,
                   const std::vector<List>& lists) {
  std::vector<aclTensor*> x;
  x.reserve(inputs.size());
  for (const Operand& input : inputs) x.push_back(describe(input));
  aclTensor* y = describe(out);
  if (op == "neg") return both_phases(aclnnNegGetWorkspaceSize, aclnnNeg, x[0], y);
  if (op == "abs") return both_phases(aclnnAbsGetWorkspaceSize, aclnnAbs, x[0], y);
  if (op == "reduce_max") {
    return both_phases(aclnnAmaxGetWorkspaceSize, aclnnAmax, x[0], describe(lists[0]), false, y);
  }
  if (op == "slice") {
    List ends, axes;
    for (int axis = 0; axis < out.rank(); ++axis) {
      ends.push_back(lists[0][axis] + lists[1][axis]);
      axes.push_back(axis);
    }
    return both_phases(aclnnSliceV2GetWorkspaceSize, aclnnSliceV2, x[0], describe(lists[0]),
                       describe(ends), describe(axes), describe(List(out.rank(), 1)), y);
  }
  if (x.size() == 2) return both_phases(aclnnMaximumGetWorkspaceSize, aclnnMaximum, x[0], x[1], y);
  return both_phases(aclnnMaxNGetWorkspaceSize, aclnnMaxN, aclCreateTensorList(x.data(), 3), y);
}

}  // namespace

NB_MODULE(native_loops, module) {
  nb::class_<Operand>(module, "Operand")
      .def(nb::init<uintptr_t, int64_t, std::string, List, List, int64_t>());
  module.def("device_bytes", device_bytes);
  module.def("through_cpp", through_cpp);
  module.def("through_aclnn", through_aclnn);
}
