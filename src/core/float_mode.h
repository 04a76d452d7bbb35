#pragma once

#include <cstdint>

namespace ndops {

/// While it lives, this thread rounds to nearest, keeps subnormals and traps on nothing.
class DefaultFloatMode {
 public:
  DefaultFloatMode() {
    if (differs()) write(kDefault);
  }
  ~DefaultFloatMode() {
    if (differs()) write(saved_);
  }
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;

 private:
#ifdef __x86_64__
  static constexpr uint64_t kDefault = 0x1F80, kStatusFlags = 0x3F;
  static uint64_t read() { return __builtin_ia32_stmxcsr(); }
  static void write(uint64_t mode) { __builtin_ia32_ldmxcsr(static_cast<unsigned>(mode)); }
#else
  static constexpr uint64_t kDefault = 0, kStatusFlags = 0;
  static uint64_t read() {
    uint64_t mode;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
  }
  static void write(uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode) : "memory"); }
#endif

  bool differs() const { return (saved_ & ~kStatusFlags) != kDefault; }

  const uint64_t saved_ = read();
};

}  // namespace ndops
