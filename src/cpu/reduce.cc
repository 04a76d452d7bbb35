// Reductions: each tile is folded one axis at a time, innermost first, down to its outputs' keys,
// and tiles that share outputs are merged.

#include "cpu/evaluator.h"
#include "cpu/pool.h"
#include "cpu/run.h"
#include "cpu/source.h"
#include "cpu/traffic.h"

namespace ndops::cpu {
namespace {

/// The most keys that a tile's first fold gives, so that they stay in L1.
constexpr int64_t kKeyBytes = 16 << 10;
/// The most input in a tile that is read in place.
constexpr int64_t kInPlaceTileBytes = 1 << 20;

/// The innermost reduced loop costs no keys, so it can be as long as the threads allow.
TileShape in_place_tile(const Plan& plan, int threads) {
  const int width = lane_bytes(plan.dtype);
  const int64_t budget = std::min(kInPlaceTileBytes / width,
                                  threads == 1 ? plan.size() : plan.size() * 5 / 4 / threads);
  TileShape shape(plan);
  int64_t keys = 1;
  bool folded = false;
  for (int axis = plan.rank; axis-- > 0;) {
    const bool folds = !folded && plan.out.stride[axis] == 0;
    const int64_t extent = plan.extent[axis];
    int64_t most = extent * shape.elements <= budget ? extent : budget / shape.elements;
    if (!folds && most * keys * width > kKeyBytes) most = kKeyBytes / (keys * width);
    shape.widen(plan, axis, most, threads);
    if (!folds) keys *= shape.size[axis];
    folded |= folds;
    if (folded && shape.size[axis] < extent) break;
  }
  return shape;
}

/// The time that a byte takes in cache, as a multiple of that in a plain read.
int effort(const Plan& plan, const Source& source) {
  const bool long_runs = plan.extent[plan.rank - 1] * lane_bytes(plan.dtype) >= 512;
  return source.in_place && long_runs ? 1 : 2;
}

/// One thread's share of a reduction.
class Folder {
 public:
  Folder(const Plan& plan, const Source& source, Scratch& scratch, int64_t tile_elements,
         int64_t key_bytes)
      : plan_(plan),
        source_(source),
        width_(lane_bytes(plan.dtype)),
        evaluator_(plan, scratch, source.in_place ? 0 : tile_elements),
        lanes_(scratch.take(source.in_place ? 0 : tile_elements * width_)),
        stages_{scratch.take(key_bytes), scratch.take(key_bytes)} {}

  /// Puts the keys of the tile's outputs in `keys`, or merges them in.
  void fold_tile(const Tile& tile, std::byte* keys, bool merge) {
    const std::byte* from =
        source_.in_place
            ? plan_.in[0].data + tile.offset(plan_.in[0]) * width_
            : evaluator_.evaluate(tile, source_.sign, {lanes_, tile.elements() * width_}).data;
    // `to` only marks a loop as kept, and lets kept neighbours merge.
    Loops loops;
    int64_t outputs = 1;
    for (int axis = plan_.rank; axis-- > 0;) {
      const bool kept = plan_.out.stride[axis] != 0;
      loops.add({tile.extent()[axis], kept ? outputs : 0,
                 source_.in_place ? plan_.in[0].stride[axis] : tile.dense()[axis]});
      if (kept) outputs *= tile.extent()[axis];
    }
    const Keying as_they_are;
    for (int stage = 0;; ++stage) {
      const bool last = std::count_if(loops.axes, loops.axes + loops.rank,
                                      [](const Loops::Axis& axis) { return axis.to == 0; }) <= 1;
      std::byte* to = last && !merge ? keys : stages_[stage % 2];
      fold_innermost(loops, to, from, stage == 0 ? source_.keying : as_they_are);
      from = to;
      if (last) break;
    }
    if (merge) merge_keys({keys, outputs * width_}, from, plan_.dtype);
  }

  static void merge_keys(Run keys, const std::byte* more, DType dtype) {
    pick_winners(keys, {keys.to, 0}, {more, 0}, dtype, Step{});
  }

 private:
  /// Folds the innermost reduced loop, if any, into dense keys, and leaves `loops` over those.
  void fold_innermost(Loops& loops, std::byte* to, const std::byte* from,
                      const Keying& keying) const {
    Fold f = {.from_end = from + loops.source_reach().second * width_, .depth = 1, .columns = 1};
    Loops batches;
    const int rank = std::exchange(loops.rank, 0);
    int64_t keys = 1;
    for (int i = 0; i < rank; ++i) {
      const Loops::Axis axis = loops.axes[i];
      if (axis.to == 0 && f.depth == 1) {
        f.depth = axis.extent;
        f.depth_stride = axis.from;
        continue;
      }
      if (i == 0 && axis.from == 1) {
        f.columns = axis.extent;
      } else {
        batches.add({axis.extent, keys, axis.from});
      }
      loops.add({axis.extent, axis.to, keys});
      keys *= axis.extent;
    }
    f.batch = batches[0].extent;
    f.batch_stride = batches[0].from;
    batches.each(1, [&](int64_t to_offset, int64_t from_offset) {
      f.keys = to + to_offset * width_;
      f.from = from + from_offset * width_;
      fold(f, keying, width_);
    });
  }

  const Plan& plan_;
  const Source& source_;
  int width_;
  Evaluator evaluator_;
  std::byte* lanes_;
  std::byte* stages_[2];
};

class Reduction {
 public:
  Reduction(const Plan& plan, const Source& source)
      : plan_(plan),
        source_(source),
        traffic_(plan),
        threads_(threads_for(traffic_.total() * effort(plan, source))),
        shape_(source_.in_place ? in_place_tile(plan, threads_)
                                : buffered_tile(plan, traffic_.tile_bytes(), threads_)),
        key_bytes_(std::min(shape_.elements * lane_bytes(plan.dtype),
                            source_.in_place ? kKeyBytes : Scratch::kTileBytes)),
        tiling_(plan, shape_) {}

  void run() const {
    const int64_t groups = tiling_.count == 1 ? 1 : tiling_.count / tiling_.per_output;
    if (tiling_.per_output < threads_ || groups >= 8 * threads_ || groups % threads_ == 0) {
      return share_outputs(groups);
    }
    for (int64_t group = 0; group < groups; ++group) share_inputs(group, groups);
  }

 private:
  /// Each thread takes whole groups of tiles that share their outputs.
  void share_outputs(int64_t groups) const {
    Work work(groups, traffic_.total(), threads_);
    work.run([&](int part) {
      warm_up(work);
      Scratch scratch;
      Folder folder(plan_, source_, scratch, shape_.elements, key_bytes_);
      std::byte* keys = scratch.take(key_bytes_);
      Writer writer(plan_, keys, traffic_.stream);
      Tile tile(plan_, tiling_);
      work.claim(part, [&](int64_t begin, int64_t end) {
        for (tile.seek(begin * tiling_.per_output); begin < end; ++begin) {
          const Run out = writer.begin(tile);
          for (int64_t i = 0; i < tiling_.per_output; ++i, tile.next()) {
            folder.fold_tile(tile, keys, i > 0);
          }
          write(writer, out, keys);
        }
      });
    });
  }

  /// Threads share one group's tiles, and the caller merges what each has found.
  void share_inputs(int64_t group, int64_t groups) const {
    const int64_t first = group * tiling_.per_output;
    Scratch shared;
    Writer writer(plan_, shared.take(key_bytes_), false);
    Tile start(plan_, tiling_);
    start.seek(first);
    const Run out = writer.begin(start);
    const int64_t slot = Scratch::padded(out.bytes);
    Work work(tiling_.per_output, traffic_.total() / groups,
              static_cast<int>(std::min<int64_t>(threads_, Scratch::kTileBytes / slot)));
    std::byte* partial = shared.take(work.parts() * slot);
    work.run([&](int part) {
      warm_up(work);
      Scratch scratch;
      Folder folder(plan_, source_, scratch, shape_.elements, key_bytes_);
      Tile tile(plan_, tiling_);
      bool merge = false;
      work.claim(part, [&](int64_t begin, int64_t end) {
        for (tile.seek(first + begin); begin < end; ++begin, tile.next()) {
          folder.fold_tile(tile, partial + part * slot, std::exchange(merge, true));
        }
      });
    });
    for (int part = 1; part < work.parts(); ++part) {
      Folder::merge_keys({partial, out.bytes}, partial + part * slot, plan_.dtype);
    }
    write(writer, out, partial);
  }

  void warm_up(const Work& work) const {
    warm(plan_, work, source_, source_.in_place, shape_.elements, tiling_);
  }

  void write(Writer& writer, Run out, const std::byte* keys) const {
    keys_to_lanes(out, keys, plan_.dtype, source_.keying.order);
    writer.finish({out.to, 0});
  }

  const Plan& plan_;
  Source source_;
  Traffic traffic_;
  int threads_;
  TileShape shape_;
  int64_t key_bytes_;
  Tiling tiling_;
};

/// Reads whole bytes of float4 in place, where both codes of each go to one output.
bool reduce_pairs(const Plan& plan) {
  const int inner = plan.rank - 1;
  if (plan.num_steps > 0 || plan.out.stride[inner] != 0 || !pairs_up(plan, plan.in[0])) {
    return false;
  }
  Plan bytes = plan;
  bytes.dtype = DType::uint8;
  bytes.result.sign = Sign::keep;
  bytes.extent[inner] /= 2;
  for (int axis = 0; axis < inner; ++axis) bytes.in[0].stride[axis] /= 2;
  Source source(bytes);
  source.keying = {.kind = Keying::Kind::pairs, .order = plan.order};
  for (int code = 0; code < 16; ++code) {
    const auto lane =
        SignMasks<int8_t>(plan.result.sign).apply(static_cast<int8_t>(code << 4), true);
    source.keying.table[code] = plan.order.key(lane);
  }
  Reduction(bytes, source).run();
  return true;
}

}  // namespace

void run_reduce(const Plan& plan) {
  if (bits(plan.dtype) != 4 || !reduce_pairs(plan)) Reduction(plan, Source(plan)).run();
}

}  // namespace ndops::cpu
