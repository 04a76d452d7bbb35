#pragma once

#include "cpu/kernels.h"
#include "cpu/scratch.h"

// Steps on float32, float16 and bfloat16 that run with no trip through memory between them.
//
// They become the instructions of an accumulator machine. Its accumulator is half the vector
// registers, and holds a *strip* of elements as float32, so one dispatch serves hundreds of them.
// A 16-bit step rounds its results in place, and a cast to float32 is no work at all.
//
// Example: `cast(x * s, float32) - y`, where x and the scalar s are bfloat16 and y is float32.
//
//   load      x, from bfloat16
//   multiply  by s, and round to bfloat16
//   subtract  y
//   store     out, as float32
namespace ndops::cpu {

/// Memory that instructions read or write.
struct Port {
  std::byte* data;
  int64_t width;  ///< Of an element; 0 for a scalar, and for a slot, which holds just one strip.
  int64_t ahead;  ///< As in `Input`.
};

struct Instruction {
  enum class Kind : uint8_t { load, store, step };

  Kind kind;
  /// What it loads, stores or takes as a second operand.
  uint8_t port;
  DType dtype;
  bool is_scalar;  ///< The port is one float32.
  Opcode op;
  DType rounding;  ///< Of a step's result, if this is a float of 16 bits.
  bool reversed;   ///< The accumulator is the step's second operand.
  Sign sign;       ///< For `Opcode::sign`.
};

/// Runs instructions on `count` elements. `out`, which is one of the ports, decides where strips
/// start.
using ChainKernel = void(std::span<const Instruction> code, const Port* ports, int64_t count,
                         const Port& out, bool stream);
/// Null for an instruction set that has none.
ChainKernel* chain_kernel();

/// The first steps of a plan, as instructions.
class Chain {
 public:
  /// The most values that can wait in slots, and the size of each.
  static constexpr int kSlots = 8, kSlotBytes = 1024;

  /// Null unless that is faster than a kernel for each step. `scalars` has a bit for each input
  /// that is one. The chain lives in `scratch`.
  static Chain* compile(const Plan& plan, uint32_t scalars, Scratch& scratch);

  int num_steps() const { return num_steps_; }
  /// Results that later steps read go to their `buffers`, and the program's own to `out`.
  void run(const Input* inputs, std::byte* const* buffers, int64_t count, const Run& out);

 private:
  class Compiler;

  static constexpr int kFirstSlot = kMaxInputs, kFirstBuffer = kFirstSlot + kSlots,
                       kOut = kFirstBuffer + kMaxBuffers;

  Chain(const Plan& plan, uint32_t scalars, int num_steps)
      : plan_(plan), scalars_(scalars), num_steps_(num_steps) {}

  alignas(kLine) std::byte slots_[kSlots][kSlotBytes];
  const Plan& plan_;
  uint32_t scalars_;
  int num_steps_, length_ = 0;
  ChainKernel* kernel_ = chain_kernel();
  float scalar_values_[kMaxInputs];
  Port ports_[kOut + 1];
  Instruction code_[8 * kMaxSteps];
};

}  // namespace ndops::cpu
