#include "verify/case.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <deque>

#include "ndops/error.h"
#include "ndops/ops.h"
#include "ndops/runtime.h"

namespace ndops::verify {
namespace {

/// The place of each of an operand's codes, and access to it.
class Places {
 public:
  explicit Places(const Operand& operand)
      : operand_(operand),
        width_(bits(real_part(operand.dtype))),
        elements_(sums_over(operand.shape,
                            [&](size_t k, int64_t i) { return i * operand.strides[k]; })) {}

  size_t size() const { return elements_.size() * parts(operand_.dtype); }

  Code read(const uint8_t* buffer, size_t i) const {
    const int64_t bit = first_bit(i);
    const uint8_t* const bytes = buffer + (bit >> 3);
    if (width_ == 4) return (*bytes >> (bit & 7)) & 15;
    Code code = 0;
    for (int b = 0; b < width_ / 8; ++b) code |= Code{bytes[b]} << 8 * b;
    return code;
  }

  void write(uint8_t* buffer, size_t i, Code code) const {
    const int64_t bit = first_bit(i);
    uint8_t* const bytes = buffer + (bit >> 3);
    if (width_ == 4) *bytes = (*bytes & ~(15 << (bit & 7))) | (code << (bit & 7));
    for (int b = 0; b < width_ / 8; ++b) bytes[b] = code >> 8 * b;
  }

 private:
  int64_t first_bit(size_t i) const {
    const bool complex = is_complex(operand_.dtype);
    const int64_t element = operand_.offset + elements_[complex ? i / 2 : i];
    return 8 * operand_.start + width_ * (complex ? 2 * element + int64_t(i % 2) : element);
  }

  const Operand& operand_;
  int width_;
  List elements_;
};

View view_of(const Operand& operand, const Tensor& buffer) {
  View view(static_cast<uint8_t*>(buffer.data) + operand.start, operand.dtype, operand.shape,
            operand.strides, buffer.device);
  view.offset = operand.offset;
  return view;
}

/// The CPU's own memcpy keeps the kernels out of their check.
void move_bytes(void* to, Device to_device, const void* from, Device from_device, int64_t bytes) {
  if (bytes == 0) return;
  if (to_device.is_cuda() || from_device.is_cuda()) {
    copy(View(from, DType::uint8, {bytes}, from_device),
         View(to, DType::uint8, {bytes}, to_device));
  } else {
    std::memcpy(to, from, bytes);
  }
}

Bytes download(const Tensor& tensor) {
  Bytes bytes(tensor.nbytes());
  move_bytes(bytes.data(), Device::cpu(), tensor.data, tensor.device, std::ssize(bytes));
  return bytes;
}

bool is_close(DType part, Code got, Code expected, Leeway leeway) {
  if (leeway == Leeway::none) return false;
  const Value a = value_of(part, got), b = value_of(part, expected);
  if (std::isnan(a) || std::isnan(b)) return std::isnan(a) && std::isnan(b);
  return leeway == Leeway::one_ulp && std::isfinite(a) &&
         (got == expected + 1 || got + 1 == expected);
}

std::string describe_difference(const Array& expected, size_t i, Code got) {
  const DType part = real_part(expected.dtype);
  List index = dense_strides(expected.shape);
  for (size_t k = 0; k < index.size(); ++k) {
    index[k] = static_cast<int64_t>(i) / parts(expected.dtype) / index[k] % expected.shape[k];
  }
  return fmt::format("{} is {:#x} ({}), not {:#x} ({})", index, got,
                     static_cast<double>(value_of(part, got)), expected.codes[i],
                     static_cast<double>(value_of(part, expected.codes[i])));
}

/// Compares a result's elements, and puts back into `after` what `before` has in their place.
std::string compare_and_undo(const Case& c, size_t result, const Operand& out, const Bytes& before,
                             Bytes& after) {
  const Array& expected = c.expected[result];
  const Places places(out);
  std::string first;
  size_t wrong = 0;
  for (size_t i = 0; i < places.size(); ++i) {
    const Code got = places.read(after.data(), i), wanted = expected.codes[i];
    if (got != wanted && !is_close(real_part(out.dtype), got, wanted, c.leeway) && wrong++ == 0) {
      first = describe_difference(expected, i, got);
    }
    places.write(after.data(), i, places.read(before.data(), i));
  }
  return wrong == 0 ? ""
                    : fmt::format("{}{}; {} of {} differ", c.op->info.outputs[result].name, first,
                                  wrong, places.size());
}

/// What a call left behind: a fault, or else the case's buffers and then any allocated results.
struct Outcome {
  std::string fault;
  std::vector<Bytes> memory = {};
  bool operator==(const Outcome&) const = default;
};

Outcome call_on(const Case& c, std::vector<Tensor> buffers) {
  std::deque<View> views;
  const auto views_of = [&](const std::vector<Operand>& operands) {
    std::vector<const View*> pointers(operands.size());
    std::ranges::transform(operands, pointers.begin(), [&](const Operand& x) {
      return &views.emplace_back(view_of(x, buffers[x.buffer]));
    });
    return pointers;
  };
  const std::vector<const View*> inputs = views_of(c.inputs), outs = views_of(c.outs);
  Args args = args_of(c.attributes);
  args.tensors = inputs;
  args.index_dtype = c.index_dtype;
  const Call call(*c.op, args);
  if (call.num_results() != c.expected.size()) {
    return {fmt::format("{} results, not {}", call.num_results(), c.expected.size())};
  }
  for (size_t r = 0; r < call.num_results(); ++r) {
    const Array& y = c.expected[r];
    if (call.dtype(r) == y.dtype && std::ranges::equal(call.shape(r), y.shape)) continue;
    return {fmt::format("{} is {} {}, not {} {}", c.op->info.outputs[r].name, name(call.dtype(r)),
                        to_string(call.shape(r)), name(y.dtype), to_string(y.shape))};
  }
  // One result has entry points of its own.
  if (outs.size() == 1) {
    call.run(*outs[0]);
  } else if (!outs.empty()) {
    call.run_all(outs);
  } else {
    for (const Tensor& y : call.num_results() == 1 ? std::vector{call.run()} : call.run_all()) {
      if (y.offset != 0 || !y.is_row_major()) return {"a result is not row-major"};
      buffers.push_back(y);
    }
  }
  Outcome outcome;
  for (const Tensor& buffer : buffers) outcome.memory.push_back(download(buffer));
  return outcome;
}

Outcome run(const Case& c, const Allocator& allocator) {
  try {
    std::vector<Tensor> buffers;
    for (const Bytes& bytes : c.buffers) {
      const Tensor& buffer = buffers.emplace_back(allocator(std::ssize(bytes)));
      move_bytes(buffer.data, buffer.device, bytes.data(), Device::cpu(), std::ssize(bytes));
    }
    return call_on(c, std::move(buffers));
  } catch (const Error& error) {
    return {fmt::format("error: {}", error.what())};
  }
}

std::string judge(const Case& c, Outcome outcome) {
  if (!outcome.fault.empty()) return outcome.fault;
  std::vector<Operand> outs = c.outs;
  for (size_t r = outs.size(); r < c.expected.size(); ++r) {
    const Array& y = c.expected[r];
    outs.push_back({y.dtype, y.shape, dense_strides(y.shape), 0, 0, c.buffers.size() + r});
  }
  for (size_t b = 0; b < outcome.memory.size(); ++b) {
    Bytes& after = outcome.memory[b];
    // Against zeros, an allocated float4 result shows whether its spare nibble is zero.
    const Bytes zeros(b < c.buffers.size() ? 0 : after.size());
    const Bytes& before = b < c.buffers.size() ? c.buffers[b] : zeros;
    for (size_t r = 0; r < outs.size(); ++r) {
      if (outs[r].buffer != b) continue;
      std::string fault = compare_and_undo(c, r, outs[r], before, after);
      if (!fault.empty()) return fault;
    }
    if (after != before) {
      return fmt::format("byte {} of buffer {} has a stray write",
                         std::ranges::mismatch(after, before).in1 - after.begin(), b);
    }
  }
  return "";
}

Allocator on(Device device) {
  return [device](int64_t bytes) { return Tensor(DType::uint8, {bytes}, device); };
}

/// Puts the SIMD target and the thread count back as they were.
struct SavedSettings {
  std::string_view target = simd_target();
  int threads = get_num_threads();
  ~SavedSettings() {
    set_simd_target(target);
    set_num_threads(threads);
  }
};

std::string describe(const Operand& operand) {
  return fmt::format("{} {} strides {} offset {} at byte {} of buffer {}", name(operand.dtype),
                     to_string(operand.shape), to_string(operand.strides), operand.offset,
                     operand.start, operand.buffer);
}

}  // namespace

Array gather(const Operand& operand, const uint8_t* buffer) {
  const Places places(operand);
  Array array{operand.dtype, operand.shape, std::vector<Code>(places.size())};
  for (size_t i = 0; i < places.size(); ++i) array.codes[i] = places.read(buffer, i);
  return array;
}

void scatter(const Array& array, const Operand& operand, uint8_t* buffer) {
  const Places places(operand);
  for (size_t i = 0; i < places.size(); ++i) places.write(buffer, i, array.codes[i]);
}

Args args_of(const Attributes& attributes) {
  Args args{.dtype = attributes.dtype};
  std::ranges::copy(attributes.flags, args.flags);
  for (int i = 0; i < Args::kMaxLists; ++i) {
    if (const auto& list = attributes.lists[i]) args.lists[i] = Ints(*list);
  }
  return args;
}

Case dense_case(const Operator& op, std::span<const Array> inputs, const Attributes& attributes) {
  Case c{.op = &op, .attributes = attributes};
  for (const Array& x : inputs) {
    c.inputs.push_back({x.dtype, x.shape, dense_strides(x.shape), 0, 0, c.buffers.size()});
    c.buffers.emplace_back((product(x.shape) * bits(x.dtype) + 7) / 8);
    scatter(x, c.inputs.back(), c.buffers.back().data());
  }
  expect_reference(c);
  return c;
}

void expect_reference(Case& c) {
  std::vector<Array> arrays;
  arrays.reserve(c.inputs.size());
  for (const Operand& x : c.inputs) arrays.push_back(gather(x, c.buffers[x.buffer].data()));
  c.expected = reference(c.op->info.name, arrays, c.attributes);
  const DType from = arrays.back().dtype, to = c.expected[0].dtype;
  const bool chooses = c.op->num_conditions > 0 && arrays[1].dtype == from;
  const bool copies = chooses || c.op->family == Operator::Family::selection;
  const bool modulus = is_complex(from) && is_float(to);
  c.leeway = copies ? Leeway::none : modulus ? Leeway::one_ulp : Leeway::which_nan;
}

std::string describe(const Case& c) {
  std::string text(c.op->info.name);
  for (const Operand& input : c.inputs) text += fmt::format(" x=[{}]", describe(input));
  for (const Param& param : c.op->info.params) {
    if (param.kind == Param::Kind::flag) {
      text += fmt::format(" {}={}", param.name, c.attributes.flags[param.slot]);
    } else if (param.kind == Param::Kind::dtype) {
      text += fmt::format(" {}={}", param.name, name(c.attributes.dtype));
    } else if (param.is_list()) {
      const auto& list = c.attributes.lists[param.slot];
      if (list) text += fmt::format(" {}={}", param.name, *list);
    }
  }
  for (const Operand& out : c.outs) text += fmt::format(" out=[{}]", describe(out));
  return fmt::format("{} seed {}", text, c.seed);
}

std::string check(const Case& c, Device device) { return judge(c, run(c, on(device))); }

std::string check_all_targets(const Case& c, std::span<const int> thread_counts,
                              const Allocator& allocator) {
  const SavedSettings saved;
  std::optional<Outcome> accepted;
  for (int threads : thread_counts) {
    set_num_threads(threads);
    for (std::string_view target : simd_targets()) {
      set_simd_target(target);
      Outcome outcome = run(c, allocator ? allocator : on(Device::cpu()));
      if (outcome == accepted) continue;
      if (const std::string fault = judge(c, outcome); !fault.empty()) {
        return fmt::format("on {} with {} threads, {}", target, threads, fault);
      }
      accepted = std::move(outcome);
    }
  }
  return "";
}

}  // namespace ndops::verify
