#include "cpu/chain.h"

#include <cstring>

#include "core/floats.h"
#include "cpu/overrides.h"

namespace ndops::cpu {
namespace {

using Kind = Instruction::Kind;

bool fits_accumulator(DType dtype) {
  return dtype == DType::float32 || dtype == DType::float16 || dtype == DType::bfloat16;
}

bool can_run(const Step& step) {
  return fits_accumulator(step.from) && fits_accumulator(step.to) && !step.saturate &&
         step.op <= Opcode::trunc;
}

float value_of(const std::byte* element, DType dtype) {
  if (dtype == DType::float32) {
    float value;
    std::memcpy(&value, element, sizeof value);
    return value;
  }
  uint16_t code;
  std::memcpy(&code, element, sizeof code);
  return dtype == DType::float16 ? floats::Format<DType::float16>::decode(code)
                                 : floats::Format<DType::bfloat16>::decode(code);
}

}  // namespace

/// Values have the numbers that `Ref` gives them. A decoded one goes by its operand's.
class Chain::Compiler {
 public:
  explicit Compiler(Chain& chain) : chain_(chain), steps_(chain.plan_.program.all_steps()) {
    std::fill_n(slot_, kMaxInputs + steps_.size(), kNone);
    std::fill_n(read_after_, kMaxInputs + steps_.size(), false);
    for (int i = 0; i < std::ssize(steps_); ++i) {
      for (const Ref ref : {steps_[i].a, steps_[i].b, steps_[i].c}) {
        if (i < chain.num_steps_) {
          last_reader_[source(ref)] = i;
        } else {
          read_after_[ref.value] = true;
        }
      }
      last_reader_[kMaxInputs + i] = i;
    }
  }

  /// Returns false if more values must wait than there are slots.
  bool compile() {
    for (now_ = 0; now_ < chain_.num_steps_; ++now_) {
      const Step& step = steps_[now_];
      const Ref result = {static_cast<uint8_t>(kMaxInputs + now_)};
      if (step.op != Opcode::decode) compute(step);
      const bool is_last = now_ + 1 == std::ssize(steps_);
      if (is_last || read_after_[result.value]) {
        load(source(result));
        const int port = is_last ? kOut : kFirstBuffer + step.buffer;
        chain_.ports_[port] = {nullptr, lane_bytes(step.to), is_last ? kAheadOfStream : 0};
        emit({Kind::store, static_cast<uint8_t>(port), step.to});
      }
      for (const Ref ref : {step.a, step.b}) {
        const int value = source(ref);
        if (last_reader_[value] == now_ && slot_[value] != kNone)
          slots_in_use_ &= ~(1U << slot_[value]);
      }
    }
    return fits_;
  }

 private:
  static constexpr int kNone = -1;

  int source(Ref ref) const {
    const bool decoded = !ref.is_input() && steps_[ref.step()].op == Opcode::decode;
    return decoded ? steps_[ref.step()].a.value : ref.value;
  }
  static Instruction on_slot(Kind kind, int slot) {
    return {kind, static_cast<uint8_t>(kFirstSlot + slot), DType::float32};
  }
  /// An instruction that reads a value from where it waits.
  Instruction reading(Kind kind, int value) const {
    if (value >= kMaxInputs) return on_slot(kind, slot_[value]);
    return {kind, static_cast<uint8_t>(value), chain_.plan_.in[value].dtype,
            (chain_.scalars_ >> value & 1) != 0};
  }

  void emit(Instruction instruction) { chain_.code_[chain_.length_++] = instruction; }

  /// Stores the accumulator in a slot that is free, and returns which.
  int spill() {
    const int slot = std::min(std::countr_one(slots_in_use_), kSlots - 1);
    fits_ &= (slots_in_use_ >> slot & 1) == 0;
    slots_in_use_ |= 1U << slot;
    emit(on_slot(Kind::store, slot));
    return slot;
  }
  /// Gives the step's result that is in the accumulator a slot, unless it has one.
  void save() {
    if (slot_[held_] == kNone) slot_[held_] = spill();
  }

  /// Brings a value into the accumulator.
  void load(int value) {
    if (value == held_) return;
    if (held_ >= kMaxInputs && last_reader_[held_] >= now_) save();
    emit(reading(Kind::load, value));
    held_ = value;
  }

  /// The same for an operand that the step is about to overwrite, with its sign action.
  void consume(Ref ref, bool is_read_twice = false) {
    load(source(ref));
    if (held_ >= kMaxInputs && (is_read_twice || last_reader_[held_] > now_)) save();
    if (ref.sign != Sign::keep) emit({.kind = Kind::step, .op = Opcode::sign, .sign = ref.sign});
    held_ = kNone;
  }

  /// Loads one operand, and returns an instruction that reads the other.
  Instruction prepare_pair(const Step& step) {
    const bool reversed = source(step.b) == held_;
    const Ref first = reversed ? step.b : step.a, second = reversed ? step.a : step.b;
    consume(first, source(first) == source(second));
    Instruction instruction;
    if (second.sign == Sign::keep) {
      instruction = reading(Kind::step, source(second));
      instruction.reversed = reversed;
    } else {  // Only the accumulator can change a sign, so the two change places.
      const int slot = spill();
      consume(second);
      slots_in_use_ &= ~(1U << slot);
      instruction = on_slot(Kind::step, slot);
      instruction.reversed = !reversed;
    }
    return instruction;
  }

  void compute(const Step& step) {
    const bool is_unary = traits_of(step.op).operands == 1;
    if (is_unary) consume(step.a);
    Instruction instruction = is_unary ? Instruction{Kind::step} : prepare_pair(step);
    instruction.op = step.op;
    if (rounds(step.op) || step.op == Opcode::encode) instruction.rounding = step.to;
    if (step.op != Opcode::sign) emit(instruction);
    held_ = kMaxInputs + now_;
  }

  Chain& chain_;
  std::span<const Step> steps_;
  int now_ = 0, held_ = kNone;
  uint32_t slots_in_use_ = 0;
  bool fits_ = true;
  int8_t slot_[kMaxInputs + kMaxSteps];
  uint8_t last_reader_[kMaxInputs + kMaxSteps];  ///< Within the chain.
  bool read_after_[kMaxInputs + kMaxSteps];      ///< By a step that follows the chain.
};

Chain* Chain::compile(const Plan& plan, uint32_t scalars, Scratch& scratch) {
  const std::span<const Step> all = plan.program.all_steps();
  const std::span<const Step> steps(all.begin(), std::ranges::find_if_not(all, can_run));
  // 16-bit lanes take half the instructions that their float32 would.
  const auto gains = [](const Step& step) {
    return !traits_of(step.op).on_lanes || step.to == DType::float32;
  };
  if (steps.size() < 2 || std::ranges::none_of(steps, gains) || chain_kernel() == nullptr ||
      overrides.no_fast_paths)
    return nullptr;
  auto* const chain =
      new (scratch.take(sizeof(Chain))) Chain(plan, scalars, static_cast<int>(steps.size()));
  for (int slot = 0; slot < kSlots; ++slot)
    chain->ports_[kFirstSlot + slot] = {chain->slots_[slot]};
  return Compiler(*chain).compile() ? chain : nullptr;
}

void Chain::run(const Input* inputs, std::byte* const* buffers, int64_t count, const Run& out) {
  for (int i = 0; i < plan_.num_inputs; ++i) {
    const DType dtype = plan_.in[i].dtype;
    if (!inputs[i].is_scalar) {
      ports_[i] = {const_cast<std::byte*>(inputs[i].data), lane_bytes(dtype), inputs[i].ahead};
    } else {
      if (fits_accumulator(dtype)) scalar_values_[i] = value_of(inputs[i].data, dtype);
      ports_[i] = {reinterpret_cast<std::byte*>(scalar_values_ + i)};
    }
  }
  const bool is_whole = num_steps_ == plan_.program.num_steps;
  for (int i = 0; !is_whole && i < plan_.program.num_buffers; ++i)
    ports_[kFirstBuffer + i].data = buffers[i];
  ports_[kOut].data = is_whole ? out.to : nullptr;
  kernel_({code_, size_t(length_)}, ports_, count, ports_[kOut], is_whole && out.stream);
}

}  // namespace ndops::cpu
