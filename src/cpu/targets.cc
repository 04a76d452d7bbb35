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
  int level;  ///< What the processor must have.
};

#if HWY_ARCH_X86_64
#ifdef NDOPS_SANITIZED
constexpr Target kTargets[] = {{"avx512-vbmi", 64, 4}, {"avx2", 32, 2}, {"sse2", 16, 0}};
#else
constexpr Target kTargets[] = {
    {"avx512-vbmi", 64, 4}, {"avx512", 64, 3}, {"avx2", 32, 2}, {"sse4", 16, 1}, {"sse2", 16, 0}};
#endif

/// Each level lists what Highway's target adds to the level below.
int processor_level() {
  __builtin_cpu_init();
#define HAS(feature) (__builtin_cpu_supports(feature) != 0)
  if (!(HAS("sse4.2") && HAS("pclmul") && HAS("aes"))) return 0;
  if (!(HAS("avx2") && HAS("bmi2") && HAS("fma"))) return 1;
  if (!(HAS("avx512vl") && HAS("avx512dq") && HAS("avx512bw") && HAS("avx512cd"))) return 2;
  if (!(HAS("avx512vbmi") && HAS("avx512vbmi2") && HAS("avx512vnni") && HAS("avx512bitalg") &&
        HAS("avx512vpopcntdq") && HAS("vpclmulqdq") && HAS("gfni"))) {
    return 3;
  }
#undef HAS
  return 4;
}
#else
constexpr Target kTargets[] = {{"neon", 16, 0}};
int processor_level() { return 0; }
#endif

int best_target() {
  int index = 0;
  for (const int level = processor_level(); kTargets[index].level > level;) ++index;
  return index;
}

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
