#pragma once

#include "cpu/mover.h"
#include "cpu/scratch.h"
#include "cpu/tiles.h"

// Between an operand's memory and the dense lanes that kernels work on.
namespace ndops::cpu {

class Reader {
 public:
  /// It prefetches whole tiles, as many as make up `ahead` bytes.
  Reader(const Plan& plan, const Operand& operand, Scratch& scratch, int64_t tile_elements,
         std::byte* spare, int64_t ahead, Level level)
      : plan_(plan),
        operand_(operand),
        buffer_(scratch.take(tile_elements * lane_bytes(operand.dtype))),
        spare_(spare),
        ahead_(ahead),
        level_(level),
        runs_(operand.is_packed() ? new (scratch.take(sizeof(Loops))) Loops : nullptr) {}

  /// The tile's lanes: where they are if they are dense, else gathered into `to` or the buffer.
  Input read(const Tile& tile, std::byte* to = nullptr);

  /// The size of `spare`, which only float4 needs. Readers can share it.
  static int64_t spare_bytes(int64_t tile_elements) {
    return std::min(kTransposedTileBytes, kSparsestNibbles * tile_elements);
  }

 private:
  void prepare_nibbles(int64_t elements);
  void unpack(std::byte* to, int64_t offset, int64_t ahead) const;

  const Plan& plan_;
  const Operand& operand_;
  std::byte *buffer_, *spare_;
  uint64_t shape_ = Tile::kNoShape;
  int64_t ahead_, tiles_ahead_;
  Level level_;
  int64_t buffered_;  // The offset of the tile in the buffer. A broadcast asks for it again.
  bool dense_;
  Mover mover_;
  // float4 is unpacked in `runs_`, from nibble `low_` on. If `staged_`, they go to `spare_` first.
  Loops* runs_;
  int64_t low_;
  bool staged_;
};

class Writer {
 public:
  Writer(const Plan& plan, std::byte* buffer, bool stream)
      : plan_(plan), buffer_(buffer), stream_(stream) {}
  ~Writer() {
    if (stream_) end_streaming();
  }

  /// Where to put the lanes of the tile's outputs: `out` itself if it can take them as they are.
  Run begin(const Tile& tile);
  /// Takes the lanes from wherever they ended up.
  void finish(const Input& lanes);

 private:
  void pack(const std::byte* lanes) const;

  const Plan& plan_;
  std::byte* buffer_;
  bool stream_;
  bool dense_;
  uint64_t shape_ = Tile::kNoShape;
  int64_t offset_, elements_;
  Mover mover_;
};

}  // namespace ndops::cpu
