// Both phases of aclnn calls, against the same calls through the C++ API on the same memory.
#include <ndops/ndops.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <vector>

#include "acl/acl.h"
#include "aclnnop/aclnn_abs.h"
#include "aclnnop/aclnn_amax.h"
#include "aclnnop/aclnn_maximum.h"
#include "aclnnop/aclnn_maxn.h"
#include "aclnnop/aclnn_neg.h"
#include "aclnnop/aclnn_slice.h"

namespace {

using Function = std::function<void()>;

void check(int status) {
  if (status == ACL_SUCCESS) return;
  std::fprintf(stderr, "error %d: %s\n", status, aclGetRecentErrMsg());
  std::exit(1);
}

/// One float32 buffer, as each API sees it.
struct Operand : ndops::View {
  explicit Operand(ndops::Ints dims)
      : View(static_cast<void*>(nullptr), ndops::DType::float32, dims) {
    check(aclrtMalloc(&data, nbytes(), ACL_MEM_MALLOC_HUGE_FIRST));
    check(aclrtMemset(data, nbytes(), 0x3F, nbytes()));
    tensor = describe();
  }
  Operand(const Operand&) = delete;
  ~Operand() {
    check(aclDestroyTensor(tensor));
    check(aclrtFree(data));
  }
  aclTensor* describe() const {
    return aclCreateTensor(shape.data(), rank(), ACL_FLOAT, nullptr, 0, ACL_FORMAT_ND, shape.data(),
                           rank(), data);
  }
  aclTensor* tensor;
};

template <class Phase1, class... Arguments>
Function both_phases(Phase1 phase1, decltype(aclnnNeg)* phase2, aclrtStream stream,
                     Arguments... arguments) {
  return [=] {
    uint64_t size = 0;
    aclOpExecutor* executor = nullptr;
    check(phase1(arguments..., &size, &executor));
    check(phase2(nullptr, size, executor, stream));
  };
}

/// Prints the median nanoseconds per call of each. They take turns, so both meet the same noise.
void race(const char* name, int calls, const Function& aclnn, const Function& cpp) {
  constexpr int kRounds = 31;
  const Function* functions[] = {&aclnn, &cpp};
  double times[2][kRounds];
  for (int round = 0; round < kRounds; ++round) {
    for (int side = 0; side < 2; ++side) {
      const auto start = std::chrono::steady_clock::now();
      for (int i = 0; i < calls; ++i) (*functions[side])();
      const std::chrono::duration<double, std::nano> spent =
          std::chrono::steady_clock::now() - start;
      times[side][round] = spent.count() / calls;
    }
  }
  for (auto& side : times) std::ranges::sort(side);
  const double ours = times[0][kRounds / 2], theirs = times[1][kRounds / 2];
  std::printf("%-12s %12.0f %12.0f %8.2f\n", name, ours, theirs, ours / theirs);
}

void race_all(int64_t rows, int64_t columns, int calls, aclrtStream stream) {
  using namespace ndops;
  std::printf("\nfloat32 %s\n%-12s %12s %12s %8s\n", to_string({rows, columns}).c_str(), "",
              "aclnn ns", "C++ ns", "ratio");
  const Operand a({rows, columns}), b({rows, columns}), c({rows, columns}), y({rows, columns});
  const Operand peaks({rows}), half({rows, columns / 2});
  const int64_t axis = 1;
  aclIntArray* dim = aclCreateIntArray(&axis, 1);
  const aclTensor* three[] = {a.describe(), b.describe(), c.describe()};
  aclTensorList* list = aclCreateTensorList(three, 3);
  const Fused fused =
      fuse([](const Expr& p, const Expr& q, const Expr& r) { return maximum(maximum(p, q), r); });
  const View* views[] = {&a, &b, &c};
  const Args args{views};

  race("Neg", calls, both_phases(aclnnNegGetWorkspaceSize, aclnnNeg, stream, a.tensor, y.tensor),
       [&] { neg(a, y); });
  race("Abs", calls, both_phases(aclnnAbsGetWorkspaceSize, aclnnAbs, stream, a.tensor, y.tensor),
       [&] { abs(a, y); });
  race(
      "Maximum", calls,
      both_phases(aclnnMaximumGetWorkspaceSize, aclnnMaximum, stream, a.tensor, b.tensor, y.tensor),
      [&] { maximum(a, b, y); });
  race(
      "Amax", calls,
      both_phases(aclnnAmaxGetWorkspaceSize, aclnnAmax, stream, a.tensor, dim, false, peaks.tensor),
      [&] { reduce_max(a, {1}, false, true, peaks); });
  race("Slice", calls,
       both_phases(aclnnSliceGetWorkspaceSize, aclnnSlice, stream, a.tensor, 1, 0, columns / 2, 1,
                   half.tensor),
       [&] {
         slice(a, {0, 0}, half.shape, half);
       });
  race("MaxN of 3", calls,
       both_phases(aclnnMaxNGetWorkspaceSize, aclnnMaxN, stream, list, y.tensor),
       [&] { Call(fused.op(), args).run(y); });

  check(aclDestroyTensorList(list));
  check(aclDestroyIntArray(dim));
}

}  // namespace

int main() {
  aclrtStream stream = nullptr;
  check(aclInit(nullptr));
  check(aclrtSetDevice(0));
  check(aclrtCreateStream(&stream));
  race_all(6144, 4096, 1, stream);
  race_all(4, 8, 3000,
           stream);  // Second, when threads have started and locks cost their full price.
  check(aclrtDestroyStream(stream));
}
