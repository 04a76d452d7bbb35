#include "cpu/targets.h"

#include <fmt/ranges.h>

#include <iterator>

#include "core/fail.h"
#include "cpu/kernels.h"
#include "ndops/runtime.h"

namespace ndops {
namespace {

struct Target {
  std::string_view name;
  int vector_bytes;
};

#if HWY_ARCH_X86_64
constexpr Target kTargets[] = {
    {"avx512-vbmi", 64}, {"avx512", 64}, {"avx2", 32}, {"sse4", 16}, {"sse2", 16}};

/// Each level lists what Highway's target adds to the level below.
int best_target() {
  __builtin_cpu_init();
#define HAS(feature) (__builtin_cpu_supports(feature) != 0)
  if (!(HAS("sse4.2") && HAS("pclmul") && HAS("aes"))) return 4;
  if (!(HAS("avx2") && HAS("bmi2") && HAS("fma"))) return 3;
  if (!(HAS("avx512vl") && HAS("avx512dq") && HAS("avx512bw") && HAS("avx512cd"))) return 2;
  if (!(HAS("avx512vbmi") && HAS("avx512vbmi2") && HAS("avx512vnni") && HAS("avx512bitalg") &&
        HAS("avx512vpopcntdq") && HAS("vpclmulqdq") && HAS("gfni"))) {
    return 1;
  }
#undef HAS
  return 0;
}
#else
constexpr Target kTargets[] = {{"neon", 16}};
int best_target() { return 0; }
#endif

// A call from a static constructor that runs before this one gets the baseline.
[[maybe_unused]] const int kInitialTarget = cpu::chosen_target = best_target();

}  // namespace

constinit int cpu::chosen_target = std::size(kTargets) - 1;

int cpu::vector_bytes() { return kTargets[target_index()].vector_bytes; }

std::vector<std::string_view> simd_targets() {
  std::vector<std::string_view> names;
  for (size_t i = best_target(); i < std::size(kTargets); ++i) names.push_back(kTargets[i].name);
  return names;
}

std::string_view simd_target() { return kTargets[cpu::target_index()].name; }

void set_simd_target(std::string_view name) {
  for (int i = best_target(); i < std::ssize(kTargets); ++i) {
    if (kTargets[i].name != name) continue;
    cpu::chosen_target = i;
    return;
  }
  fail(Error::Kind::value, "set_simd_target: {:?} is not available; expected one of {}", name,
       fmt::format("{}", fmt::join(simd_targets(), ", ")));
}

}  // namespace ndops
