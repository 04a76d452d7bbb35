#include "cpu/tile_io.h"

#include <atomic>

namespace ndops::cpu {
namespace {

constexpr int64_t kNothing = INT64_MIN;

std::byte with_nibble(std::byte old, int64_t nibble, std::byte lane) {
  const int shift = (nibble & 1) != 0 ? 0 : 4;
  const std::byte mask = std::byte{0xF0} >> shift;
  return (old & ~mask) | (lane >> shift & mask);
}

/// Another thread may be writing the other half of the byte.
void set_nibble(std::byte* data, int64_t nibble, std::byte lane) {
  const std::atomic_ref<std::byte> cell(data[nibble >> 1]);
  std::byte old = cell.load(std::memory_order_relaxed);
  while (
      !cell.compare_exchange_weak(old, with_nibble(old, nibble, lane), std::memory_order_relaxed)) {
  }
}

}  // namespace

Input Reader::read(const Tile& tile, std::byte* to) {
  const DType dtype = operand_.dtype;
  const int width = lane_bytes(dtype);
  if (shape_ != tile.shape_key()) {
    shape_ = tile.shape_key();
    buffered_ = kNothing;
    mover_.loops.assign(plan_.rank, tile.extent(), tile.dense(), operand_.stride);
    dense_ = mover_.loops.is_run();
    const auto [low, high] = mover_.loops.reach();
    const int64_t bytes = std::max(tile.elements(), high - low) * bits(dtype) / 8 + 1;
    tiles_ahead_ = std::max<int64_t>((ahead_ + bytes / 2) / bytes, 1);
    if (operand_.is_packed()) {
      prepare_nibbles(tile.elements());
    } else if (!dense_) {
      mover_.prepare(width);
    }
  }
  const int64_t offset = tile.offset(operand_),
                ahead = tiles_ahead_ * tile.step(operand_) * bits(dtype) / 8;
  if (dense_ && !operand_.is_packed()) return {operand_.data + offset * width, ahead, level_};
  if (to == nullptr) {
    to = buffer_;
    if (std::exchange(buffered_, offset) == offset) return {to, 0};
  }
  if (operand_.is_packed()) {
    unpack(to, operand_.nibble + offset, ahead);
  } else {
    mover_.run(to, {operand_.data + offset * width, ahead, level_});
  }
  return {to, 0};
}

/// Only runs of neighbours unpack fast. Other layouts unpack what runs they have, and then move
/// the bytes as any 8-bit dtype would.
void Reader::prepare_nibbles(int64_t elements) {
  Loops& loops = mover_.loops;
  const std::span axes(loops.axes, loops.rank);
  const auto [low, high] = loops.reach();
  const auto run = std::ranges::find(axes, 1, &Loops::Axis::from);
  const bool long_runs = dense_ || (run == axes.begin() && run->extent >= kLongNibbleRun);
  runs_->rank = 0;
  low_ = 0;
  staged_ = true;
  if (!long_runs && high - low <= spare_bytes(elements)) {
    runs_->add(high - low, 1, 1);  // One run unpacks the whole reach, gaps included.
    low_ = low;
  } else if (run != axes.begin() && run != axes.end()) {
    runs_->add(run->extent, 1, 1);
    int64_t staged = run->extent;
    for (Loops::Axis& axis : axes) {
      if (&axis == &*run) continue;
      runs_->add(axis.extent, staged, std::exchange(axis.from, staged));
      staged *= axis.extent;
    }
  } else {
    for (const Loops::Axis& axis : axes) runs_->add(axis.extent, axis.to, axis.from);
    staged_ = false;
  }
  if (staged_) mover_.prepare(1);
}

void Reader::unpack(std::byte* to, int64_t offset, int64_t ahead) const {
  const std::byte* data = operand_.data;
  std::byte* lanes = staged_ ? spare_ : to;
  const Loops::Axis inner = (*runs_)[0];
  runs_->each(1, 1, [&](Loops::Offsets at) {
    int64_t from = at.from + offset + low_;
    if (inner.from == 1 && inner.extent > kFewNibbles) {
      unpack_nibbles({lanes + at.to, inner.extent}, {data, ahead}, from);
      return;
    }
    for (int64_t i = at.to, end = i + inner.extent; i < end; ++i, from += inner.from) {
      lanes[i] = data[from >> 1] << ((from & 1) != 0 ? 0 : 4) & std::byte{0xF0};
    }
  });
  if (staged_) mover_.run(to, {spare_ - low_, 0});
}

Run Writer::begin(const Tile& tile) {
  const int width = lane_bytes(plan_.out.dtype);
  if (shape_ != tile.shape_key()) {
    shape_ = tile.shape_key();
    mover_.loops.rank = 0;
    elements_ = 1;
    for (int axis = plan_.rank; axis-- > 0;) {
      if (plan_.out.stride[axis] == 0) continue;
      mover_.loops.add(tile.extent()[axis], plan_.out.stride[axis], elements_);
      elements_ *= tile.extent()[axis];
    }
    dense_ = mover_.loops.is_run();
    if (!plan_.out.is_packed()) mover_.prepare(width);
  }
  offset_ = tile.offset(plan_.out);
  if (!dense_ || plan_.out.is_packed()) return {buffer_, elements_ * width};
  return {plan_.out.data + offset_ * width, elements_ * width, stream_};
}

void Writer::finish(const Input& lanes) {
  if (plan_.out.is_packed()) return pack(lanes.data);
  std::byte* to = plan_.out.data + offset_ * lane_bytes(plan_.out.dtype);
  if (!dense_ || lanes.data != to) mover_.run(to, lanes, stream_);
}

void Writer::pack(const std::byte* lanes) const {
  std::byte* data = plan_.out.data;
  const Loops::Axis inner = mover_.loops[0];
  // With one element a byte, as in ml_dtypes' arrays, no other thread writes to the same bytes.
  const bool byte_each = std::all_of(plan_.out.stride, plan_.out.stride + plan_.rank,
                                     [](int64_t stride) { return stride % 2 == 0; });
  mover_.loops.each(1, 1, [&](Loops::Offsets at) {
    int64_t to = at.to + plan_.out.nibble + offset_, from = at.from;
    const int64_t end = from + inner.extent;
    if (byte_each) {
      std::byte* const first = data + (to >> 1);
      for (int64_t i = 0, step = inner.to / 2; i < end - from; ++i)
        first[i * step] = with_nibble(first[i * step], to, lanes[from + i]);
      return;
    }
    if (inner.to == 1) {
      if ((to & 1) != 0) set_nibble(data, to++, lanes[from++]);
      const int64_t pairs = (end - from) / 2;
      pack_nibbles({data + (to >> 1), pairs, stream_}, lanes + from);
      to += 2 * pairs;
      from += 2 * pairs;
    }
    for (; from < end; to += inner.to) set_nibble(data, to, lanes[from++]);
  });
}

}  // namespace ndops::cpu
