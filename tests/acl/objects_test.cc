// Descriptors, arrays, lists and executors, and the mistakes that programs make with them.
#include <thread>

#include "aclnnop/aclnn_maxn.h"
#include "aclnnop/aclnn_neg.h"
#include "harness.h"

namespace {

using Floats = std::vector<float>;

Shape numbers(decltype(aclGetViewShape) get, const aclTensor* tensor) {
  int64_t* values = nullptr;
  uint64_t count = 0;
  EXPECT_OK(get(tensor, &values, &count));
  Shape result(values, values + count);
  delete[] values;
  return result;
}

aclOpExecutor* plan_neg(const aclTensor* x, aclTensor* y, uint64_t* workspace_size = nullptr) {
  uint64_t size = 0;
  aclOpExecutor* executor = nullptr;
  EXPECT_OK(aclnnNegGetWorkspaceSize(x, y, workspace_size ? workspace_size : &size, &executor));
  return executor;
}

int neg(const Layout& x, const Layout& y) {
  return aclnnNeg(nullptr, 0, plan_neg(T(x), T(y)), nullptr);
}

TEST(Tensor, KeepsItsArguments) {
  int data = 0;
  const T tensor({{2, 3}, ACL_INT8, &data, {1, -4}, 9, Shape{5, 6, 7}, ACL_FORMAT_NCL});
  EXPECT_EQ(numbers(aclGetViewShape, tensor), (Shape{2, 3}));
  EXPECT_EQ(numbers(aclGetViewStrides, tensor), (Shape{1, -4}));
  EXPECT_EQ(numbers(aclGetStorageShape, tensor), (Shape{5, 6, 7}));
  int64_t offset = 0;
  aclFormat format{};
  aclDataType type{};
  void* address = nullptr;
  EXPECT_OK(aclGetViewOffset(tensor, &offset));
  EXPECT_OK(aclGetFormat(tensor, &format));
  EXPECT_OK(aclGetDataType(tensor, &type));
  EXPECT_OK(aclGetRawTensorAddr(tensor, &address));
  EXPECT_EQ(std::tuple(offset, format, type, address),
            std::tuple(9, ACL_FORMAT_NCL, ACL_INT8, &data));
  EXPECT_OK(aclSetRawTensorAddr(tensor, &offset));
  EXPECT_OK(aclGetRawTensorAddr(tensor, &address));
  EXPECT_EQ(address, &offset);

  const int64_t shape[] = {4, 5, 6};
  EXPECT_OK(
      aclInitTensor(tensor, shape, 3, ACL_FLOAT, nullptr, 0, ACL_FORMAT_ND, shape, 3, nullptr));
  EXPECT_EQ(numbers(aclGetViewStrides, tensor), (Shape{30, 6, 1}));
}

TEST(Tensor, CreationNeedsOnlyItsDims) {
  const int64_t dims[] = {-1};
  const auto create = [](const int64_t* view, uint64_t rank, const int64_t* storage) {
    return aclCreateTensor(view, rank, ACL_STRING, nullptr, -1, ACL_FORMAT_ND, storage, 1, nullptr);
  };
  EXPECT_EQ(create(nullptr, 1, dims), nullptr);
  EXPECT_STREQ(aclGetRecentErrMsg(), "aclCreateTensor: viewDims is null");
  EXPECT_EQ(create(dims, 1, nullptr), nullptr);
  EXPECT_EQ(create(dims, UINT64_MAX, dims), nullptr);
  const Owned<aclTensor, aclDestroyTensor> scalar(create(nullptr, 0, dims)),
      odd(create(dims, 1, dims));
  EXPECT_EQ(numbers(aclGetViewShape, scalar), Shape());
}

TEST(Tensor, NullArguments) {
  const T tensor({});
  const auto expect_null_checks = [&]<class Result>(aclnnStatus (*get)(const aclTensor*, Result*)) {
    Result result{};
    EXPECT_FAILS(get(nullptr, &result), 161001, "tensor is null");
    EXPECT_FAILS(get(tensor, nullptr), 161001, "is null");
  };
  expect_null_checks(aclGetViewOffset);
  expect_null_checks(aclGetFormat);
  expect_null_checks(aclGetDataType);
  expect_null_checks(aclGetRawTensorAddr);
  int64_t* values = nullptr;
  uint64_t count = 0;
  for (const auto get : {aclGetViewShape, aclGetViewStrides, aclGetStorageShape}) {
    EXPECT_EQ(get(nullptr, &values, &count), 161001);
    EXPECT_EQ(get(tensor, nullptr, &count), 161001);
    EXPECT_EQ(get(tensor, &values, nullptr), 161001);
  }
  EXPECT_EQ(aclSetRawTensorAddr(nullptr, &count), 161001);
  EXPECT_EQ(
      aclInitTensor(nullptr, nullptr, 0, ACL_FLOAT, nullptr, 0, ACL_FORMAT_ND, nullptr, 0, nullptr),
      161001);
  EXPECT_OK(aclDestroyTensor(nullptr));
}

template <class Type, class Element>
void test_list(Type* (*create)(const Element*, uint64_t),
               aclnnStatus (*get_size)(const Type*, uint64_t*),
               aclnnStatus (*destroy)(const Type*)) {
  const Element values[3] = {};
  for (const auto& [list, expected] :
       {std::pair(create(values, 3), 3U), {create(values, 0), 0U}, {create(nullptr, 3), 0U}}) {
    uint64_t size = 9;
    EXPECT_OK(get_size(list, &size));
    EXPECT_EQ(size, expected);
    EXPECT_EQ(get_size(list, nullptr), 161001);
    EXPECT_EQ(get_size(nullptr, &size), 161001);
    EXPECT_OK(destroy(list));
    EXPECT_FAILS(destroy(list), 161002, "already destroyed");
  }
  EXPECT_OK(destroy(nullptr));
}

TEST(Lists, SizesAndLifetimes) {
  test_list(aclCreateIntArray, aclGetIntArraySize, aclDestroyIntArray);
  test_list(aclCreateFloatArray, aclGetFloatArraySize, aclDestroyFloatArray);
  test_list(aclCreateBoolArray, aclGetBoolArraySize, aclDestroyBoolArray);
  test_list(aclCreateTensorList, aclGetTensorListSize, aclDestroyTensorList);
  test_list(aclCreateScalarList, aclGetScalarListSize, aclDestroyScalarList);
}

TEST(Lists, DestroyTheirElements) {
  aclTensor* tensors[] = {Layout().create(), Layout().create()};
  EXPECT_OK(aclDestroyTensor(tensors[0]));
  EXPECT_FAILS(aclDestroyTensorList(aclCreateTensorList(tensors, 2)), 161002, "an element");
  EXPECT_FAILS(aclDestroyTensor(tensors[1]), 161002, "already destroyed");

  float value = 1;
  EXPECT_EQ(aclCreateScalar(nullptr, ACL_FLOAT), nullptr);
  EXPECT_OK(aclDestroyScalar(aclCreateScalar(&value, ACL_FLOAT)));
  const aclScalar* scalar = aclCreateScalar(&value, ACL_FLOAT);
  EXPECT_OK(aclDestroyScalarList(aclCreateScalarList(&scalar, 1)));
  EXPECT_FAILS(aclDestroyScalar(scalar), 161002, "aclScalar");
}

TEST(Handles, AreNeverMistakenForOthers) {
  aclTensor* stale = Layout().create();
  EXPECT_OK(aclDestroyTensor(stale));
  const T successor({});
  EXPECT_FAILS(aclDestroyTensor(stale), 161002, "already destroyed");
  EXPECT_FAILS(aclDestroyIntArray(reinterpret_cast<aclIntArray*>(successor.handle)), 161002,
               "not a live aclIntArray");
  EXPECT_FAILS(aclDestroyTensor(reinterpret_cast<aclTensor*>(&stale)), 161002, "never created");

  std::vector<aclIntArray*> many(40000);
  for (auto& array : many) array = aclCreateIntArray(nullptr, 0);
  for (aclIntArray* array : many) ASSERT_EQ(aclDestroyIntArray(array), 0);
}

struct Executor : testing::Test {
  const Buffer in{1, -2}, out{0, 0};
  const T x{{{2}, ACL_FLOAT, in.data}}, y{{{2}, ACL_FLOAT, out.data}};
};

TEST_F(Executor, EndsWithItsRunEvenIfThatFails) {
  aclOpExecutor* executor = plan_neg(x, y);
  EXPECT_EQ(out.floats(), (Floats{0, 0}));
  EXPECT_OK(aclnnNeg(nullptr, 0, executor, nullptr));
  EXPECT_EQ(out.floats(), (Floats{-1, 2}));

  aclOpExecutor* next = plan_neg(x, y);
  EXPECT_FAILS(aclnnNeg(nullptr, 0, executor, nullptr), 161002, "freed by its run");
  EXPECT_FAILS(aclSetAclOpExecutorRepeatable(executor), 161002, "freed by its run");
  EXPECT_FAILS(aclnnNeg(nullptr, 8, next, nullptr), 161001, "workspace is null");
  EXPECT_FAILS(aclDestroyAclOpExecutor(next), 161002, "freed by its run");
  EXPECT_FAILS(aclnnNeg(nullptr, 0, nullptr, nullptr), 161001, "executor is null");
}

TEST_F(Executor, NeedsItsDescriptorsAndALiveStream) {
  aclOpExecutor* executor = plan_neg(T({{2}, ACL_FLOAT, in.data}), y);
  EXPECT_FAILS(aclnnNeg(nullptr, 0, executor, nullptr), 161002, "self is not a live aclTensor");
  aclrtStream stream = nullptr;
  EXPECT_OK(aclrtCreateStream(&stream));
  EXPECT_OK(aclrtDestroyStream(stream));
  EXPECT_FAILS(aclnnNeg(nullptr, 0, plan_neg(x, y), stream), 361001, "aclrtStream");
  EXPECT_EQ(out.floats(), (Floats{0, 0}));
}

TEST_F(Executor, ChecksTheWorkspaceThatACastNeeds) {
  const T integers({{2}, ACL_INT8, out.data});
  uint64_t size = 0;
  aclOpExecutor* executor = plan_neg(integers, x, &size);
  ASSERT_GT(size, 1U);
  const Buffer enough(size), small(size - 1);
  EXPECT_OK(aclSetAclOpExecutorRepeatable(executor));
  EXPECT_FAILS(aclnnNeg(nullptr, 0, executor, nullptr), 161002, "phase 1 asked for");
  EXPECT_FAILS(aclnnNeg(small.data, size, executor, nullptr), 161002, "workspace reaches");
  EXPECT_EQ(in.floats(), (Floats{1, -2}));
  EXPECT_OK(aclnnNeg(enough.data, size, executor, nullptr));
  EXPECT_EQ(in.floats(), (Floats{0, 0}));
  EXPECT_OK(aclDestroyAclOpExecutor(executor));
}

TEST_F(Executor, RefusesViewsOutsideTheirAllocation) {
  const Layout good{{2}, ACL_FLOAT, out.data};
  Floats host(2);
  void *freed = nullptr, *pinned = nullptr;
  EXPECT_OK(aclrtMalloc(&freed, 8, ACL_MEM_MALLOC_HUGE_FIRST));
  EXPECT_OK(aclrtFree(freed));
  EXPECT_OK(aclrtMallocHost(&pinned, 8));
  const std::pair<Layout, const char*> cases[] = {
      {{{2}, ACL_FLOAT, in.data, {}, 1}, "reaches bytes [4, 12) of an allocation of 8 bytes"},
      {{{2}, ACL_FLOAT, in.data, {}, -1}, "reaches bytes [-4, 4)"},
      {{{2}, ACL_FLOAT, in.at(1)}, "reaches bytes [1, 9)"},
      {{{2}, ACL_FLOAT, in.at(8)}, "reaches bytes [8, 16)"},
      {{{2}, ACL_FLOAT, in.data, {2}, 0, Shape{3}}, "reaches bytes [0, 12)"},
      {{{2}, ACL_FLOAT, freed}, "was freed"},
      {{{2}, ACL_FLOAT, host.data()}, "not in a live allocation"},
      {{{2}, ACL_FLOAT, pinned}, "not in a live allocation"},
      {{{2}, ACL_FLOAT, nullptr}, "not in a live allocation"},
  };
  for (const auto& [bad, words] : cases) {
    EXPECT_FAILS(neg(bad, good), 161002, words);
    EXPECT_FAILS(neg(good, bad), 161002, words);
  }
  EXPECT_FAILS(neg(good, {{2}, ACL_FLOAT, in.data, {0}}), 161002, "overlap");
  EXPECT_EQ(in.floats(), (Floats{1, -2}));
  EXPECT_EQ(out.floats(), (Floats{0, 0}));
  EXPECT_OK(aclrtFreeHost(pinned));
}

TEST_F(Executor, TakesAnOutThatOverlapsTheInput) {
  const Buffer both{1, 2, 3, 4};
  EXPECT_OK(neg({{3}, ACL_FLOAT, both.data}, {{3}, ACL_FLOAT, both.data, {}, 1}));
  EXPECT_EQ(both.floats(), (Floats{1, -1, -2, -3}));
}

TEST_F(Executor, RepeatsWithNewAddresses) {
  aclOpExecutor* executor = plan_neg(x, y);
  EXPECT_OK(aclSetAclOpExecutorRepeatable(executor));
  for (const auto set : {aclSetInputTensorAddr, aclSetOutputTensorAddr, aclSetTensorAddr,
                         AclSetInputTensorAddr, AclSetOutputTensorAddr, AclSetTensorAddr}) {
    const Buffer from{3, 4}, to{0, 0};
    EXPECT_OK(set(executor, 0, x, from.data));
    EXPECT_OK(set(executor, 99, y, to.data));
    EXPECT_OK(aclnnNeg(nullptr, 0, executor, nullptr));
    EXPECT_EQ(to.floats(), (Floats{-3, -4}));
    EXPECT_EQ(set(nullptr, 0, x, from.data), 561103);
    EXPECT_EQ(set(executor, 0, nullptr, from.data), 561103);
  }
  EXPECT_FAILS(aclnnNeg(nullptr, 0, executor, nullptr), 161002, "was freed");
  EXPECT_OK(aclDestroyAclOpExecutor(executor));
  EXPECT_EQ(aclDestroyAclOpExecutor(executor), 161002);
  EXPECT_EQ(aclSetAclOpExecutorRepeatable(nullptr), 561103);
  EXPECT_EQ(aclDestroyAclOpExecutor(nullptr), 561103);
}

TEST_F(Executor, RebindsElementsOfAList) {
  const Layout first{{2}, ACL_FLOAT, in.data};
  const List list({first.create(), Layout{{}}.create(), first.create()});
  uint64_t size = 0;
  aclOpExecutor* executor = nullptr;
  EXPECT_OK(aclnnMaxNGetWorkspaceSize(list, y, &size, &executor));
  EXPECT_OK(aclSetAclOpExecutorRepeatable(executor));
  float floor = -2;
  for (const auto set :
       {aclSetDynamicInputTensorAddr, aclSetDynamicOutputTensorAddr, aclSetDynamicTensorAddr,
        AclSetDynamicInputTensorAddr, AclSetDynamicOutputTensorAddr, AclSetDynamicTensorAddr}) {
    const Buffer scalar{floor += 0.5F};
    EXPECT_OK(set(executor, 0, 1, list, scalar.data));
    EXPECT_OK(aclnnMaxN(nullptr, size, executor, nullptr));
    EXPECT_EQ(out.floats(), (Floats{1, floor}));
    EXPECT_FAILS(set(executor, 0, 3, list, scalar.data), 161002, "relativeIndex is 3");
    EXPECT_EQ(set(nullptr, 0, 1, list, scalar.data), 561103);
    EXPECT_EQ(set(executor, 0, 1, nullptr, scalar.data), 561103);
  }
  EXPECT_OK(aclDestroyAclOpExecutor(executor));
}

TEST(Threads, CallAtOnce) {
  std::vector<std::thread> threads(4);
  for (auto& thread : threads) {
    thread = std::thread([] {
      for (int i = 0; i < 1000; ++i) {
        const Buffer memory{static_cast<float>(i)};
        ASSERT_EQ(neg({.data = memory.data}, {.data = memory.data}), 0);
        ASSERT_EQ(memory.floats()[0], -i);
      }
    });
  }
  for (auto& thread : threads) thread.join();
}

}  // namespace
