#include "cpu/tile_io.h"

#include <atomic>

namespace ndops::cpu {
namespace {

constexpr int64_t kNothing = INT64_MIN;

/// Another thread may be writing the other half of the byte.
void set_nibble(std::byte* data, int64_t nibble, std::byte lane) {
  const std::atomic_ref<std::byte> cell(data[nibble >> 1]);
  const int shift = (nibble & 1) != 0 ? 0 : 4;
  const std::byte mask = std::byte{0xF0} >> shift;
  std::byte old = cell.load(std::memory_order_relaxed);
  while (!cell.compare_exchange_weak(old, (old & ~mask) | (lane >> shift & mask),
                                     std::memory_order_relaxed)) {
  }
}

}  // namespace

const std::byte* Reader::read(const Tile& tile, std::byte* to) {
  const DType dtype = plan_->dtype;
  const int width = lane_bytes(dtype);
  if (shape_ != tile.shape_key()) {
    shape_ = tile.shape_key();
    buffered_ = kNothing;
    Loops& loops = mover_.loops;
    loops.assign(plan_->rank, tile.extent(), tile.dense(), operand_->stride);
    dense_ = loops.is_run();
    if (bits(dtype) == 4) {
      const auto [low, high] = loops.source_reach();
      by_span_ = !dense_ && (loops[0].from != 1 || loops[0].extent < 256) &&
                 high - low <= std::min(kSpareBytes, 32 * tile.elements());
    }
    if (bits(dtype) == 4 ? by_span_ : !dense_) mover_.prepare(width);
  }
  const int64_t offset = tile.offset(*operand_);
  const bool coded = is_coded(*plan_, dtype);
  if (dense_ && !coded) return operand_->data + offset * width;
  if (to == nullptr) {
    if (std::exchange(buffered_, offset) == offset) return buffer_;
    to = buffer_;
  }
  if (bits(dtype) == 4) {
    unpack(to, operand_->nibble + offset);
    return to;
  }
  const std::byte* from = operand_->data + offset * width;
  if (!dense_) mover_.run(to, from);
  if (coded) rank_hifloat8({to, tile.elements()}, dense_ ? from : to);
  return to;
}

void Reader::unpack(std::byte* to, int64_t offset) const {
  const Loops& loops = mover_.loops;
  const std::byte* data = operand_->data;
  if (by_span_) {  // Short runs that lie close together: unpack the gaps too, then move bytes.
    const auto [low, high] = loops.source_reach();
    unpack_nibbles({spare_, high - low}, data, offset + low);
    return mover_.run(to, spare_ - low);
  }
  const Loops::Axis inner = loops[0];
  loops.each(1, [&](int64_t at, int64_t from) {
    from += offset;
    if (inner.from == 1 && inner.extent > 4) {
      return unpack_nibbles({to + at, inner.extent}, data, from);
    }
    for (int64_t i = 0; i < inner.extent; ++i, from += inner.from) {
      to[at + i] = data[from >> 1] << ((from & 1) != 0 ? 0 : 4) & std::byte{0xF0};
    }
  });
}

Run Writer::begin(const Tile& tile) {
  const int width = lane_bytes(plan_.out_dtype);
  if (shape_ != tile.shape_key()) {
    shape_ = tile.shape_key();
    mover_.loops.rank = 0;
    elements_ = 1;
    for (int axis = plan_.rank; axis-- > 0;) {
      if (plan_.out.stride[axis] == 0) continue;
      mover_.loops.add({tile.extent()[axis], plan_.out.stride[axis], elements_});
      elements_ *= tile.extent()[axis];
    }
    dense_ = mover_.loops.is_run();
    if (bits(plan_.out_dtype) != 4) mover_.prepare(width);
  }
  offset_ = tile.offset(plan_.out);
  if (!dense_ || is_coded(plan_, plan_.out_dtype)) return {buffer_, elements_ * width};
  return {plan_.out.data + offset_ * width, elements_ * width, stream_};
}

void Writer::finish(const std::byte* lanes) {
  if (bits(plan_.out_dtype) == 4) return pack(lanes);
  std::byte* to = plan_.out.data + offset_ * lane_bytes(plan_.out_dtype);
  if (is_coded(plan_, plan_.out_dtype)) {
    const Run codes = {dense_ ? to : buffer_, elements_, dense_ && stream_};
    unrank_hifloat8(codes, lanes);
    lanes = codes.to;
  }
  if (!dense_ || lanes != to) mover_.run(to, lanes, stream_);
}

void Writer::pack(const std::byte* lanes) const {
  std::byte* data = plan_.out.data;
  const Loops::Axis inner = mover_.loops[0];
  mover_.loops.each(1, [&](int64_t to, int64_t from) {
    to += plan_.out.nibble + offset_;
    const int64_t end = from + inner.extent;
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
