// The aclnn operators: what each accepts, and which ndops operator it is.
#include <algorithm>

#include "aclnnop/aclnn_abs.h"
#include "aclnnop/aclnn_amax.h"
#include "aclnnop/aclnn_global_max_pool.h"
#include "aclnnop/aclnn_max.h"
#include "aclnnop/aclnn_max_v2.h"
#include "aclnnop/aclnn_maximum.h"
#include "aclnnop/aclnn_maxn.h"
#include "aclnnop/aclnn_neg.h"
#include "aclnnop/aclnn_slice.h"
#include "aclnnop/aclnn_slice_v2.h"
#include "phases.h"

using namespace ndops;
using namespace ndops::acl;

namespace {

using enum DType;
using Work = Executor::Work;

constexpr DTypeSet kCommon{float16, bfloat16, float32, int8, int32, int64};
constexpr DTypeSet kReal = kCommon | DTypeSet{float64, uint8, int16, bool_};
constexpr DTypeSet kNegTypes = kCommon | DTypeSet{float64, complex64, complex128};
constexpr DTypeSet kAbsTypes = kReal | DTypeSet{complex32, complex64};
constexpr DTypeSet kMaxNTypes = kCommon | DTypeSet{uint8};
constexpr DTypeSet kPoolTypes{float16, float32, float64};
constexpr DTypeSet kSliceTypes = kCommon | DTypeSet{uint8, bool_};

Ints values(const aclIntArray* array, const char* name) {
  return get<IntArray>(array, name).values;
}

void require_dtype(const Operand& operand, DType dtype) {
  if (operand.view.dtype != dtype) {
    refuse(kInvalid, "{} is {}; expected {}", operand.name, name(operand.view.dtype), name(dtype));
  }
}

void require_castable(DType result, const Operand& out) {
  if (!castable(result, out.view.dtype)) {
    refuse(kInvalid, "the result is {}, which cannot be cast to out's {}", name(result),
           name(out.view.dtype));
  }
}

void require_same_format(Executor& e) {
  if (e.out().format != e.self().format) {
    refuse(kInvalid, "out has aclFormat {}; expected self's, {}", int{e.out().format},
           int{e.self().format});
  }
}

bool is_private(aclFormat format) {
  return format == ACL_FORMAT_NC1HWC0 || format == ACL_FORMAT_FRACTAL_Z ||
         format == ACL_FORMAT_NC1HWC0_C04 || format == ACL_FORMAT_FRACTAL_NZ ||
         format == ACL_FORMAT_NDC1HWC0 || format == ACL_FRACTAL_Z_3D ||
         (format >= ACL_FORMAT_FRACTAL_NZ_C0_16 && format <= ACL_FORMAT_FRACTAL_NZ_C0_8);
}

void plan_neg(Executor& e) {
  require_castable(e.self().view.dtype, e.out());
  e.plan(operators().neg, e.self().view.dtype);
}

void plan_reduce(Executor& e, Ints axes, bool keep_dims, bool noop_with_empty_axes) {
  e.set_list(0, axes);
  e.args.flags[0] = keep_dims;
  e.args.flags[1] = noop_with_empty_axes;
  e.plan(operators().reduce_max, e.self().view.dtype);
  if (e.self().view.rank() == 0 || (axes.empty() && noop_with_empty_axes)) e.work = Work::copy;
}

void plan_amax(Executor& e, Ints axes, bool keep_dims, bool noop_with_empty_axes) {
  const View& self = e.self().view;
  require_dtype(e.out(), self.dtype);
  plan_reduce(e, axes, keep_dims, noop_with_empty_axes);
  if (!e.self().empty) return;
  for (int64_t axis : axes) {
    if (self.shape[axis < 0 ? axis + self.rank() : axis] == 0) {
      refuse(kInvalid, "axis {} of self's shape {} has length 0, so it has no maximum", axis,
             to_string(self.shape));
    }
  }
  e.work = Work::nothing;
}

void plan_slice(Executor& e, Ints starts, Ints ends, Ints axes, Ints steps) {
  View& self = e.self().view;
  require_dtype(e.out(), self.dtype);
  const int rank = self.rank();
  if (rank == 0) refuse(kInvalid, "self is a scalar; expected rank 1 or more");
  for (const int64_t step : steps) {
    if (step <= 0) refuse(kInvalid, "step is {}; expected 1 or more", step);
  }
  self = sliced(self, starts, ends, axes, steps, "slice");
  static constexpr int64_t kOrigin[kMaxRank] = {};
  e.set_list(0, Ints(kOrigin, rank));
  e.set_list(1, self.shape);
  e.plan(operators().slice, self.dtype);
}

}  // namespace

aclnnStatus aclnnNegGetWorkspaceSize(const aclTensor* self, aclTensor* out, uint64_t* workspaceSize,
                                     aclOpExecutor** executor) {
  return prepare(__func__, {{"self", self, kNegTypes}, {"out", out}}, workspaceSize, executor,
                 plan_neg);
}
NDOPS_PHASE_2(aclnnNeg)

aclnnStatus aclnnInplaceNegGetWorkspaceSize(aclTensor* selfRef, uint64_t* workspaceSize,
                                            aclOpExecutor** executor) {
  const Argument both("selfRef", selfRef, kNegTypes);
  return prepare(__func__, {both, both}, workspaceSize, executor, plan_neg);
}
NDOPS_PHASE_2(aclnnInplaceNeg)

aclnnStatus aclnnAbsGetWorkspaceSize(const aclTensor* self, aclTensor* out, uint64_t* workspaceSize,
                                     aclOpExecutor** executor) {
  const auto rules = [](Executor& e) {
    const DType dtype = e.self().view.dtype;
    require_dtype(e.out(), real_part(dtype));
    require_same_format(e);
    if (is_private(e.self().format)) {
      refuse(kInvalid,
             "self has the private aclFormat {}; expected a plain one, such as ACL_FORMAT_ND",
             int{e.self().format});
    }
    e.plan(operators().abs, dtype);
    if (dtype == uint8 || dtype == bool_) e.work = Work::copy;
  };
  return prepare(__func__, {{"self", self, kAbsTypes}, {"out", out}}, workspaceSize, executor,
                 rules);
}
NDOPS_PHASE_2(aclnnAbs)

aclnnStatus aclnnMaximumGetWorkspaceSize(const aclTensor* self, const aclTensor* other,
                                         aclTensor* out, uint64_t* workspaceSize,
                                         aclOpExecutor** executor) {
  const auto rules = [](Executor& e) {
    const View &a = e.operands[0].view, &b = e.operands[1].view;
    const DType common = promote_as_cann(a, b), wanted = e.out().view.dtype;
    require_castable(common, e.out());
    // Integers of one dtype wrap to an integer out before they are compared, unless it holds them.
    const bool wraps_first =
        a.dtype == b.dtype && is_integer(common) && is_integer(wanted) &&
        (bits(wanted) < bits(common) || is_signed_integer(wanted) != is_signed_integer(common));
    e.plan(operators().maximum, wraps_first ? wanted : common);
  };
  return prepare(__func__, {{"self", self, kReal}, {"other", other, kReal}, {"out", out, kReal}},
                 workspaceSize, executor, rules);
}
NDOPS_PHASE_2(aclnnMaximum)

aclnnStatus aclnnMaxNGetWorkspaceSize(const aclTensorList* tensors, aclTensor* out,
                                      uint64_t* workspaceSize, aclOpExecutor** executor) {
  const auto rules = [](Executor& e) {
    if (e.inputs().empty()) refuse(kInvalid, "tensors is empty; expected 1 or more");
    const DType dtype = e.args.dtype = e.self().view.dtype;
    for (const Operand& operand : e.operands) require_dtype(operand, dtype);
    if (e.inputs().size() == 1) e.work = Work::copy;
    e.plan(e.work == Work::copy ? operators().cast : operators().maximum, dtype);
  };
  return prepare(__func__, {{"tensors", tensors, kMaxNTypes}, {"out", out}}, workspaceSize,
                 executor, rules);
}
NDOPS_PHASE_2(aclnnMaxN)

aclnnStatus aclnnAmaxGetWorkspaceSize(const aclTensor* self, const aclIntArray* dim, bool keepDim,
                                      aclTensor* out, uint64_t* workspaceSize,
                                      aclOpExecutor** executor) {
  return prepare(__func__, {{"self", self, kReal}, {"dim", dim}, {"out", out}}, workspaceSize,
                 executor, [&](Executor& e) { plan_amax(e, values(dim, "dim"), keepDim, false); });
}
NDOPS_PHASE_2(aclnnAmax)

aclnnStatus aclnnMaxV2GetWorkspaceSize(const aclTensor* self, const aclIntArray* dims,
                                       bool keepDims, bool noopWithEmptyDims, aclTensor* out,
                                       uint64_t* workspaceSize, aclOpExecutor** executor) {
  return prepare(
      __func__, {{"self", self, kReal}, {"dims", dims}, {"out", out}}, workspaceSize, executor,
      [&](Executor& e) { plan_amax(e, values(dims, "dims"), keepDims, noopWithEmptyDims); });
}
NDOPS_PHASE_2(aclnnMaxV2)

aclnnStatus aclnnMaxGetWorkspaceSize(const aclTensor* self, aclTensor* out, uint64_t* workspaceSize,
                                     aclOpExecutor** executor) {
  const auto rules = [](Executor& e) {
    View& result = e.out().view;
    if (result.size() > 1)
      refuse(kInvalid, "out has shape {}; expected one element", to_string(result.shape));
    result.shape = result.strides = {};
    plan_reduce(e, {}, false, false);
    if (e.self().empty) e.work = Work::nothing;
  };
  return prepare(__func__, {{"self", self, kReal}, {"out", out, kReal}}, workspaceSize, executor,
                 rules);
}
NDOPS_PHASE_2(aclnnMax)

aclnnStatus aclnnGlobalMaxPoolGetWorkspaceSize(const aclTensor* self, aclTensor* out,
                                               uint64_t* workspaceSize, aclOpExecutor** executor) {
  const auto rules = [](Executor& e) {
    const int rank = e.self().view.rank();
    const aclFormat format = e.self().format;
    require_dtype(e.out(), e.self().view.dtype);
    require_same_format(e);
    if (format != ACL_FORMAT_ND && format != ACL_FORMAT_NCHW && format != ACL_FORMAT_NCDHW) {
      refuse(kInvalid, "self has aclFormat {}; expected ACL_FORMAT_ND, NCHW or NCDHW", int{format});
    }
    if (rank < 4) refuse(kInvalid, "self has rank {}; expected 4 to 8", rank);
    static constexpr int64_t kSpatial[] = {2, 3, 4, 5, 6, 7};
    plan_reduce(e, Ints(kSpatial, rank - 2), true, false);
  };
  return prepare(__func__, {{"self", self, kPoolTypes}, {"out", out}}, workspaceSize, executor,
                 rules);
}
NDOPS_PHASE_2(aclnnGlobalMaxPool)

aclnnStatus aclnnSliceGetWorkspaceSize(const aclTensor* self, int64_t dim, int64_t start,
                                       int64_t end, int64_t step, aclTensor* out,
                                       uint64_t* workspaceSize, aclOpExecutor** executor) {
  return prepare(__func__, {{"self", self, kSliceTypes}, {"out", out}}, workspaceSize, executor,
                 [&](Executor& e) { plan_slice(e, {start}, {end}, {dim}, {step}); });
}
NDOPS_PHASE_2(aclnnSlice)

aclnnStatus aclnnSliceV2GetWorkspaceSize(const aclTensor* self, const aclIntArray* starts,
                                         const aclIntArray* ends, const aclIntArray* axes,
                                         const aclIntArray* steps, aclTensor* out,
                                         uint64_t* workspaceSize, aclOpExecutor** executor) {
  const auto rules = [&](Executor& e) {
    plan_slice(e, values(starts, "starts"), values(ends, "ends"), values(axes, "axes"),
               values(steps, "steps"));
  };
  return prepare(__func__,
                 {{"self", self, kSliceTypes},
                  {"starts", starts},
                  {"ends", ends},
                  {"axes", axes},
                  {"steps", steps},
                  {"out", out}},
                 workspaceSize, executor, rules);
}
NDOPS_PHASE_2(aclnnSliceV2)
