#pragma once

// The instruction sets that the kernels are compiled for, and the choice among them.
//
// Highway is used through its headers alone, so nothing needs libhwy at run time. A kernel file
// includes this before hwy/foreach_target.h, and picks its copy of a function with NDOPS_DISPATCH.

#define HWY_HEADER_ONLY
#define HWY_COMPILE_ALL_ATTAINABLE
// Sanitized kernels are slow to compile, so they get one instruction set for each vector width.
#ifdef NDOPS_SANITIZED
#define NDOPS_SKIPPED_TARGETS (HWY_AVX3 | HWY_SSE4)
#else
#define NDOPS_SKIPPED_TARGETS 0
#endif
// The kernels keep vectors in structs and arrays, which rules out the scalable targets.
#define HWY_DISABLED_TARGETS                                                         \
  (HWY_SSSE3 | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2 | HWY_ALL_SVE | HWY_NEON | \
   HWY_NEON_BF16 | HWY_SCALAR | HWY_EMU128 | NDOPS_SKIPPED_TARGETS)

#include <hwy/detect_targets.h>

#if HWY_ARCH_X86_64 && defined(NDOPS_SANITIZED)
#define NDOPS_TARGETS(name) \
  { &N_AVX3_DL::name, &N_AVX2::name, &N_SSE2::name }
#elif HWY_ARCH_X86_64
#define NDOPS_TARGETS(name) \
  { &N_AVX3_DL::name, &N_AVX3::name, &N_AVX2::name, &N_SSE4::name, &N_SSE2::name }
#elif HWY_ARCH_ARM_A64
#define NDOPS_TARGETS(name) \
  { &N_NEON_WITHOUT_AES::name }
#else
#error "ndops supports x86-64 and 64-bit Arm"
#endif

/// Whether the instruction set being compiled converts float16. Those that do also have FMA.
#define NDOPS_CONVERTS_FLOAT16 (HWY_TARGET <= HWY_AVX2 || HWY_ARCH_ARM_A64)

/// The body of a function that forwards to its namesake for the instruction set in use.
#define NDOPS_DISPATCH(name, ...)                                     \
  static constexpr decltype(&(name)) kCopies[] = NDOPS_TARGETS(name); \
  return kCopies[target_index()](__VA_ARGS__)

namespace ndops::cpu {

/// The position in NDOPS_TARGETS of the instruction set in use.
[[gnu::visibility("hidden")]] extern int chosen_target;
inline int target_index() { return chosen_target; }

}  // namespace ndops::cpu
