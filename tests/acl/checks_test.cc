// Phase 1 of every operator: what it accepts, and the status of what it refuses.
#include <set>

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
#include "harness.h"

namespace {

using L = const Layout&;
using Types = std::set<aclDataType>;

Types operator+(Types a, const Types& b) {
  a.insert(b.begin(), b.end());
  return a;
}
const Types kFloats{ACL_FLOAT16, ACL_BF16, ACL_FLOAT, ACL_DOUBLE};
const Types kReal = kFloats + Types{ACL_INT8, ACL_UINT8, ACL_INT16, ACL_INT32, ACL_INT64, ACL_BOOL};
const Types kMaxN{ACL_FLOAT16, ACL_BF16, ACL_FLOAT, ACL_INT8, ACL_UINT8, ACL_INT32, ACL_INT64};

template <class Phase1, class... Arguments>
int status(Phase1 phase1, const Arguments&... arguments) {
  uint64_t size = 0;
  aclOpExecutor* executor = nullptr;
  const int result = phase1(arguments..., &size, &executor);
  EXPECT_EQ(executor != nullptr, result == 0);
  if (executor) aclDestroyAclOpExecutor(executor);
  return result;
}

int neg(L x, L y) { return status(aclnnNegGetWorkspaceSize, T(x), T(y)); }
int abs(L x, L y) { return status(aclnnAbsGetWorkspaceSize, T(x), T(y)); }
int max(L x, L y) { return status(aclnnMaxGetWorkspaceSize, T(x), T(y)); }
int pool(L x, L y) { return status(aclnnGlobalMaxPoolGetWorkspaceSize, T(x), T(y)); }
int maximum(L a, L b, L y) { return status(aclnnMaximumGetWorkspaceSize, T(a), T(b), T(y)); }
int maxn(const std::vector<Layout>& xs, L y) {
  std::vector<aclTensor*> tensors;
  tensors.reserve(xs.size());
  for (L x : xs) tensors.push_back(x.create());
  return status(aclnnMaxNGetWorkspaceSize, List(tensors), T(y));
}
int amax(L x, const Shape& dim, bool keep, L y) {
  return status(aclnnAmaxGetWorkspaceSize, T(x), A(dim), keep, T(y));
}
int max_v2(L x, const Shape& dims, bool keep, bool noop, L y) {
  return status(aclnnMaxV2GetWorkspaceSize, T(x), A(dims), keep, noop, T(y));
}
int slice(L x, int64_t dim, int64_t start, int64_t end, int64_t step, L y) {
  return status(aclnnSliceGetWorkspaceSize, T(x), dim, start, end, step, T(y));
}
int slice_v2(L x, const Shape& starts, const Shape& ends, const Shape& axes, const Shape& steps,
             L y) {
  return status(aclnnSliceV2GetWorkspaceSize, T(x), A(starts), A(ends), A(axes), A(steps), T(y));
}

Layout of(const Shape& shape, aclDataType type = ACL_FLOAT) { return {shape, type}; }
Layout in_format(const Shape& shape, int format) {
  return {.shape = shape, .format = static_cast<aclFormat>(format)};
}

/// Every operator, with arguments under which [N, C, 1, 1] goes in and comes out.
struct Operator {
  const char* name;
  int (*call)(L x, L y);
  Types inputs;
  bool casts_to_out = false;
};
const Operator kOperators[] = {
    {"Neg", neg, kFloats + Types{ACL_INT8, ACL_INT32, ACL_INT64, ACL_COMPLEX64, ACL_COMPLEX128},
     true},
    {"Abs", abs, kReal + Types{ACL_COMPLEX32, ACL_COMPLEX64}},
    {"Maximum", [](L x, L y) { return maximum(x, x, y); }, kReal, true},
    {"MaxN",
     [](L x, L y) {
       return maxn({x, x, x}, y);
     },
     kMaxN},
    {"Amax", [](L x, L y) { return amax(x, {-1}, true, y); }, kReal},
    {"Max", max, kReal, true},
    {"MaxV2", [](L x, L y) { return max_v2(x, {-1}, true, true, y); }, kReal},
    {"GlobalMaxPool", pool, {ACL_FLOAT16, ACL_FLOAT, ACL_DOUBLE}},
    {"Slice", [](L x, L y) { return slice(x, -1, 0, 1, 1, y); }, kMaxN + Types{ACL_BOOL}},
    {"SliceV2", [](L x, L y) { return slice_v2(x, {0}, {1}, {-1}, {1}, y); },
     kMaxN + Types{ACL_BOOL}},
};
const Shape kOne{1, 1, 1, 1};

std::vector<aclDataType> every_code() {
  std::vector<aclDataType> codes;
  for (int code = -1; code < 44; ++code) codes.push_back(static_cast<aclDataType>(code));
  return codes;
}

TEST(Checks, InputDTypes) {
  for (aclDataType type : every_code()) {
    for (const Operator& op : kOperators) {
      aclDataType out = type;
      if (op.name == std::string("Abs") && type == ACL_COMPLEX32) out = ACL_FLOAT16;
      if (op.name == std::string("Abs") && type == ACL_COMPLEX64) out = ACL_FLOAT;
      EXPECT_EQ(op.call(of(kOne, type), of(kOne, out)), op.inputs.contains(type) ? 0 : 161002)
          << op.name << " " << type;
    }
    EXPECT_EQ(status(aclnnInplaceNegGetWorkspaceSize, T(of({2}, type))),
              kOperators[0].inputs.contains(type) ? 0 : 161002);
    EXPECT_EQ(maximum(of({2}), of({2}, type), of({2})), kReal.contains(type) ? 0 : 161002);
  }
  EXPECT_FAILS(pool(of(kOne, ACL_INT8), of(kOne)), 161002,
               "aclnnGlobalMaxPoolGetWorkspaceSize: self is int8; expected one of float16, "
               "float32, float64");
}

TEST(Checks, RankShapeAndDTypeOfOut) {
  for (const Operator& op : kOperators) {
    SCOPED_TRACE(op.name);
    EXPECT_OK(op.call(of(Shape(8, 1)), of(Shape(8, 1))));
    EXPECT_FAILS(op.call(of(Shape(9, 1)), of(Shape(9, 1))), 161002, "has rank 9");
    EXPECT_FAILS(op.call(of(Shape(40, 1)), of(kOne)), 161002, "has rank 40");
    EXPECT_FAILS(op.call(of(kOne), of({2, 1, 1, 1})), 161002, "out has shape (2, 1, 1, 1)");
    EXPECT_EQ(op.call(of(kOne), of({1, 1, 1})), op.call == max ? 0 : 161002);
    EXPECT_EQ(op.call(of(kOne), of(kOne, ACL_FLOAT16)), op.casts_to_out ? 0 : 161002);
    EXPECT_EQ(op.call(of({-1, 1, 1, 1}), of({-1, 1, 1, 1})), 161002);
    EXPECT_FAILS(op.call(of(kOne), of({-1})), 161002, "out: shape (-1,) has a negative extent");
    EXPECT_EQ(op.call(of({INT64_MAX, INT64_MAX, 1, 1}), of(kOne)), 161002);
    EXPECT_OK(op.call(of({0, 3, 1, 1}), of({0, 3, 1, 1})));
  }
}

/// Calls `phase1` with each pointer null in turn. The other arguments are bad too: null comes
/// first.
template <class... Parameters, class... Arguments>
void expect_null_checks(aclnnStatus (*phase1)(Parameters...), const Arguments&... arguments) {
  uint64_t size = 0;
  aclOpExecutor* executor = nullptr;
  const std::tuple<Parameters...> all(arguments..., &size, &executor);
  EXPECT_EQ(std::apply(phase1, all), 161002);
  auto changed = all;
  const auto nullify = [&]<class Parameter>(Parameter& parameter) {
    if constexpr (std::is_pointer_v<Parameter>) {
      parameter = nullptr;
      EXPECT_FAILS(std::apply(phase1, changed), 161001, "is null");
      changed = all;
    }
  };
  std::apply([&](auto&... parameters) { (nullify(parameters), ...); }, changed);
}

TEST(Checks, NullComesFirst) {
  const T t(of({2}, ACL_STRING));
  const A a({0});
  expect_null_checks(aclnnNegGetWorkspaceSize, t, t);
  expect_null_checks(aclnnInplaceNegGetWorkspaceSize, t);
  expect_null_checks(aclnnAbsGetWorkspaceSize, t, t);
  expect_null_checks(aclnnMaximumGetWorkspaceSize, t, t, t);
  expect_null_checks(aclnnMaxNGetWorkspaceSize, List({}), t);
  expect_null_checks(aclnnAmaxGetWorkspaceSize, t, a, true, t);
  expect_null_checks(aclnnMaxGetWorkspaceSize, t, t);
  expect_null_checks(aclnnMaxV2GetWorkspaceSize, t, a, true, true, t);
  expect_null_checks(aclnnGlobalMaxPoolGetWorkspaceSize, t, t);
  expect_null_checks(aclnnSliceGetWorkspaceSize, t, 0, 0, 1, 1, t);
  expect_null_checks(aclnnSliceV2GetWorkspaceSize, t, a, a, a, a, t);
  EXPECT_FAILS(status(aclnnMaxNGetWorkspaceSize, List({of({2}, ACL_STRING).create(), nullptr}), t),
               161001, "a tensor of the list is null");
}

TEST(Checks, OutputCasts) {
  const Types complex{ACL_COMPLEX32, ACL_COMPLEX64, ACL_COMPLEX128};
  const Types floats = kFloats + Types{ACL_HIFLOAT8,    ACL_FLOAT8_E5M2, ACL_FLOAT8_E4M3FN,
                                       ACL_FLOAT8_E8M0, ACL_FLOAT4_E2M1, ACL_FLOAT4_E1M2};
  const Types integers{ACL_INT8,  ACL_INT16,  ACL_INT32,  ACL_INT64,
                       ACL_UINT8, ACL_UINT16, ACL_UINT32, ACL_UINT64};
  for (aclDataType out : every_code()) {
    SCOPED_TRACE(out);
    const auto expected = [&](const Types& allowed) { return allowed.contains(out) ? 0 : 161002; };
    EXPECT_EQ(neg(of({2}, ACL_COMPLEX64), of({2}, out)), expected(complex));
    EXPECT_EQ(neg(of({2}), of({2}, out)), expected(complex + floats));
    EXPECT_EQ(neg(of({2}, ACL_INT32), of({2}, out)), expected(complex + floats + integers));
    EXPECT_EQ(maximum(of({2}), of({2}, ACL_INT8), of({2}, out)), expected(kFloats));
    EXPECT_EQ(maximum(of({2}, ACL_BOOL), of({2}, ACL_INT8), of({2}, out)),
              out == ACL_BOOL ? 161002 : expected(kReal));
    EXPECT_EQ(maximum(of({2}, ACL_BOOL), of({2}, ACL_BOOL), of({2}, out)), expected(kReal));
    EXPECT_EQ(max(of({2}), of({}, out)), expected(kReal));
    EXPECT_EQ(abs(of({2}, ACL_COMPLEX32), of({2}, out)), expected({ACL_FLOAT16}));
    EXPECT_EQ(abs(of({2}, ACL_COMPLEX64), of({2}, out)), expected({ACL_FLOAT}));
  }
}

TEST(Checks, Formats) {
  const std::set<int> secret{3, 4, 12, 29, 32, 33, 50, 51, 52, 53, 54}, pooled{0, 2, 30};
  for (int format = -1; format < 56; ++format) {
    SCOPED_TRACE(format);
    const Layout x = in_format(kOne, format);
    EXPECT_EQ(abs(x, x), secret.contains(format) ? 161002 : 0);
    EXPECT_EQ(pool(x, x), pooled.contains(format) ? 0 : 161002);
    EXPECT_EQ(abs(x, of(kOne)), format == 2 ? 0 : 161002);
    EXPECT_EQ(pool(of(kOne), x), format == 2 ? 0 : 161002);
    EXPECT_OK(neg(x, of(kOne)));
  }
}

TEST(Checks, Broadcasts) {
  EXPECT_OK(maximum(of({2, 1}), of({3}), of({2, 3})));
  EXPECT_FAILS(maximum(of({2}), of({3}), of({3})), 161002, "broadcast");
  EXPECT_FAILS(maximum(of({0}), of({3}), of({0})), 161002, "broadcast");
  EXPECT_OK(maxn({of({2, 1}), of({}), of({3})}, of({2, 3})));
  EXPECT_FAILS(maxn({of({2}), of({}), of({3})}, of({3})), 161002, "broadcast");
  EXPECT_FAILS(maxn({}, of({})), 161002, "empty");
  EXPECT_FAILS(maxn({of({2}), of({2}, ACL_INT8)}, of({2})), 161002, "is int8; expected float32");
  EXPECT_FAILS(maxn({of({1})}, of({2})), 161002, "out has shape");
}

TEST(Checks, Axes) {
  const auto v2 = [](L x, const Shape& dims, bool keep, L y) {
    return max_v2(x, dims, keep, false, y);
  };
  for (const auto reduce : {amax, +v2}) {
    EXPECT_OK(reduce(of({2, 3}), {-2}, false, of({3})));
    EXPECT_OK(reduce(of({2, 3}), {}, false, of({})));
    EXPECT_OK(reduce(of({2, 3}), {}, true, of({1, 1})));
    EXPECT_FAILS(reduce(of({2, 3}), {2}, false, of({2})), 161002, "out of range");
    EXPECT_FAILS(reduce(of({2, 3}), {-3}, false, of({2})), 161002, "out of range");
    EXPECT_EQ(reduce(of({2, 3}), {1, -1}, false, of({2})), 161002);
    EXPECT_EQ(reduce(of({2, 3}), Shape(100, 0), false, of({3})), 161002);
    EXPECT_FAILS(reduce(of({2, 0}), {-1}, false, of({2})), 161002, "length 0");
    EXPECT_FAILS(reduce(of({0, 0}), {0}, false, of({0})), 161002, "length 0");
    EXPECT_OK(reduce(of({}), {0}, true, of({})));
    EXPECT_OK(reduce(of({}), {-1}, false, of({})));
    EXPECT_FAILS(reduce(of({}), {1}, false, of({})), 161002, "out of range");
  }
  EXPECT_OK(max_v2(of({2, 3}), {}, true, true, of({2, 3})));
  EXPECT_FAILS(max_v2(of({2, 3}), {}, false, true, of({})), 161002, "expected (2, 3)");
  EXPECT_FAILS(pool(of({1, 1, 1}), of({1, 1, 1})), 161002, "rank 3");
}

TEST(Checks, Slices) {
  EXPECT_OK(slice(of({5}), -1, INT64_MIN, INT64_MAX, INT64_MAX, of({1})));
  EXPECT_OK(slice(of({5}), 0, 4, 2, 1, of({0})));
  EXPECT_FAILS(slice(of({}), 0, 0, 1, 1, of({})), 161002, "scalar");
  EXPECT_FAILS(slice(of({5}), 1, 0, 5, 1, of({5})), 161002, "out of range");
  EXPECT_FAILS(slice(of({5}), -2, 0, 5, 1, of({5})), 161002, "out of range");
  EXPECT_FAILS(slice(of({5}), 0, 0, 5, 0, of({5})), 161002, "step is 0");
  EXPECT_FAILS(slice(of({5}), 0, 5, 0, -1, of({5})), 161002, "step is -1");
  const Layout x = of({2, 2});
  EXPECT_OK(slice_v2(x, {}, {}, {}, {}, x));
  EXPECT_FAILS(slice_v2(x, {0}, {2}, {2}, {1}, x), 161002, "out of range");
  EXPECT_FAILS(slice_v2(x, {0}, {2}, {0}, {0}, x), 161002, "step is 0");
  EXPECT_FAILS(slice_v2(x, {0, 0}, {2, 2}, {1, -1}, {1, 1}, x), 161002, "repeat axis 1");
  EXPECT_FAILS(slice_v2(x, {}, {2}, {0}, {1}, x), 161002, "0, 1, 1 and 1");
  EXPECT_FAILS(slice_v2(x, {0}, {}, {0}, {1}, x), 161002, "1, 0, 1 and 1");
  EXPECT_FAILS(slice_v2(x, {0}, {2}, {}, {1}, x), 161002, "1, 1, 0 and 1");
  EXPECT_FAILS(slice_v2(x, {0}, {2}, {0}, {}, x), 161002, "1, 1, 1 and 0");
}

TEST(Checks, ANonContiguousInputStaysInItsStorage) {
  const auto stepped = [](int64_t step, int64_t offset, int64_t storage) {
    return Layout{.shape = {3, 1, 1, 1},
                  .strides = {step, 1, 1, 1},
                  .offset = offset,
                  .storage = Shape{storage}};
  };
  for (const Operator& op : kOperators) {
    SCOPED_TRACE(op.name);
    const Layout y = of(op.call == max ? kOne : Shape{3, 1, 1, 1});
    EXPECT_OK(op.call(stepped(2, 1, 6), y));
    EXPECT_FAILS(op.call(stepped(2, 1, 5), y), 561103, "outside its storageDims (5,)");
    EXPECT_OK(op.call(stepped(-1, 2, 3), y));
    EXPECT_FAILS(op.call(stepped(-1, 1, 3), y), 561103, "offset 1");
    EXPECT_OK(op.call(stepped(1, 7, 1), y));
    EXPECT_NE(op.call(stepped(INT64_MAX, 0, 6), y), 0);
    EXPECT_NE(op.call(stepped(INT64_MIN, INT64_MIN, 6), y), 0);
  }
}

TEST(Empty, SucceedsWithNoWorkspaceAndWritesNothing) {
  const Buffer memory{42};
  const T empty(of({0, 3})), ints(of({0, 3}, ACL_INT8)), one({.data = memory.data});
  const auto run = [](auto phase1, auto phase2, const auto&... arguments) {
    uint64_t size = 1;
    aclOpExecutor* executor = nullptr;
    EXPECT_OK(phase1(arguments..., &size, &executor));
    EXPECT_EQ(size, 0U);
    EXPECT_OK(phase2(nullptr, 0, executor, nullptr));
  };
  run(aclnnNegGetWorkspaceSize, aclnnNeg, ints, empty);
  run(aclnnMaximumGetWorkspaceSize, aclnnMaximum, T(of({3}, ACL_INT8)), empty, empty);
  run(aclnnAmaxGetWorkspaceSize, aclnnAmax, empty, A({}), false, one);
  run(aclnnMaxV2GetWorkspaceSize, aclnnMaxV2, empty, A({}), false, false, one);
  run(aclnnMaxGetWorkspaceSize, aclnnMax, ints, one);
  run(aclnnMaxGetWorkspaceSize, aclnnMax, one, empty);
  EXPECT_EQ(memory.floats()[0], 42);

  run(aclnnGlobalMaxPoolGetWorkspaceSize, aclnnGlobalMaxPool, T(of({1, 1, 0, 2})),
      T({kOne, ACL_FLOAT, memory.data}));
  EXPECT_EQ(memory.floats()[0], -std::numeric_limits<float>::infinity());
}

}  // namespace
