// Random layouts: permuted, padded, stepped, reversed, repeated, unaligned and overlapping views.

#include <cmath>
#include <numeric>

#include "verify/generate.h"

namespace ndops::verify {
namespace {

constexpr int64_t kMargin = 64;

/// The axes from the fastest to the slowest. `like` is another operand, whose order may be shared.
List random_order(Random& random, size_t rank, const Operand* like) {
  List order(rank);
  std::iota(order.rbegin(), order.rend(), 0);
  if (like != nullptr && like->strides.size() == rank && random.one_in(3)) {
    std::ranges::stable_sort(order, {}, [&](int64_t k) { return std::abs(like->strides[k]); });
  } else if (random.one_in(3)) {
    random.shuffle(order);
  } else if (rank >= 2 && random.one_in(3)) {
    std::swap(order[0], order[1]);
  }
  return order;
}

List random_strides(Random& random, const List& shape, bool may_repeat, const Operand* like) {
  if (random.one_in(3) || product(shape) == 0) return dense_strides(shape);
  const bool gaps = random.one_in(2), reversals = random.one_in(3);
  const bool repeats = may_repeat && random.one_in(6);
  List strides(shape.size());
  int64_t span = 1, elements = 1;
  for (int64_t k : random_order(random, shape.size(), like)) {
    if (repeats && random.one_in(3)) continue;
    // Gaps stop once they would make the buffer many times the tensor.
    if (gaps && span <= 4 * elements && random.one_in(span == 1 ? 3 : 2)) {
      span = random.one_in(2) ? span * random.between(2, 3) : span + random.pick({1, 1, 2, 3, 8});
    }
    strides[k] = reversals && random.one_in(2) ? -span : span;
    if (shape[k] == 1 && random.one_in(2)) strides[k] = random.pick({0, 1, -7, 1 << 20});
    // Rows that share elements, as a sliding window's do.
    span *= repeats && random.one_in(4) ? 1 : shape[k];
    elements *= shape[k];
  }
  return strides;
}

/// Sets where the operand starts, and returns the bytes that its buffer needs.
int64_t place(Random& random, Operand& operand, const Limits& limits) {
  int64_t lowest = 0, highest = 0;
  for (size_t k = 0; k < operand.shape.size() && product(operand.shape) > 0; ++k) {
    (operand.strides[k] < 0 ? lowest : highest) += (operand.shape[k] - 1) * operand.strides[k];
  }
  const int width = bits(operand.dtype);
  const int64_t margin = limits.margins ? kMargin : 0;
  int64_t skew = random.one_in(2) ? 0 : random.between(0, margin);
  if (width > 8 && !random.one_in(3)) skew -= skew % (width / 8);
  operand.start = margin + skew;
  operand.offset = -lowest + (width == 4 && random.one_in(3));
  const int64_t end = operand.start + ((operand.offset + highest + 1) * width + 7) / 8;
  if (random.one_in(2)) {
    // The same elements through `data` rather than `offset`.
    const int64_t moved = operand.offset - (width == 4 ? operand.offset % 2 : 0);
    operand.start += moved * width / 8;
    operand.offset -= moved;
  }
  return end + margin;
}

/// Copies of a value that wins every maximum or minimum, so that reading a gap changes the result.
Bytes poison(Random& random, DType dtype, int64_t bytes, int64_t start) {
  const DType part = real_part(dtype);
  Code code = code_of(part, kNan);
  if (!std::isnan(value_of(part, code))) {
    code = random.one_in(2) ? highest_code(part) : lowest_code(part);
  }
  for (int width = bits(part); width < 64; width *= 2) code |= code << width;
  Bytes buffer(bytes);
  for (int64_t i = 0; i < bytes; ++i) buffer[i] = code >> 8 * ((i - start) & 7);
  return buffer;
}

void grow_with_noise(Random& random, Bytes& buffer, size_t bytes) {
  uint64_t noise = 0;
  for (size_t i = 0, more = bytes - std::min(bytes, buffer.size()); i < more; ++i, noise >>= 8) {
    if (i % 8 == 0) noise = random.bits();
    buffer.push_back(noise);
  }
}

bool has_distinct_elements(const Operand& operand) {
  List places =
      sums_over(operand.shape, [&](size_t k, int64_t i) { return i * operand.strides[k]; });
  std::ranges::sort(places);
  return std::ranges::adjacent_find(places) == places.end();
}

/// An `out` for `result`, in the buffer of `input` or in a new one.
Operand random_out(Case& c, Random& random, const Array& result, const Operand& input,
                   bool overlaps, const Limits& limits) {
  if (overlaps && random.one_in(2) && input.shape == result.shape &&
      bits(input.dtype) == bits(result.dtype) && has_distinct_elements(input)) {
    Operand in_place = input;
    in_place.dtype = result.dtype;
    return in_place;
  }
  Operand out{result.dtype, result.shape, random_strides(random, result.shape, false, &input)};
  out.buffer = overlaps ? input.buffer : c.buffers.size();
  if (!overlaps) c.buffers.emplace_back();
  const int64_t bytes = place(random, out, limits);
  grow_with_noise(random, c.buffers[out.buffer], bytes);
  return out;
}

}  // namespace

Array add_input(Case& c, Random& random, const Array& x, const Limits& limits) {
  const Operand* like = c.inputs.empty() ? nullptr : &c.inputs[0];
  Operand operand{x.dtype, x.shape, random_strides(random, x.shape, true, like)};
  operand.buffer = c.buffers.size();
  const int64_t bytes = place(random, operand, limits);
  Bytes& buffer = c.buffers.emplace_back(poison(random, x.dtype, bytes, operand.start));
  scatter(x, operand, buffer.data());
  c.inputs.push_back(operand);
  return gather(operand, buffer.data());
}

void add_outs(Case& c, Random& random, const Limits& limits) {
  if (random.one_in(4)) return;
  const Operand input = random.pick(c.inputs);
  // At most one shares the input's buffer, since two must not overlap each other.
  const int64_t count = std::ssize(c.expected);
  const int64_t sharer = random.one_in(limits.overlap_rarity) ? random.between(0, count - 1) : -1;
  for (int64_t i = 0; i < count; ++i) {
    c.outs.push_back(random_out(c, random, c.expected[i], input, i == sharer, limits));
  }
}

}  // namespace ndops::verify
