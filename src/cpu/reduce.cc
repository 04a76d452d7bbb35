// Reductions: each tile is folded down to its outputs' keys, and tiles that share outputs are
// merged.

#include "cpu/evaluator.h"
#include "cpu/folds.h"
#include "cpu/keying.h"
#include "cpu/pool.h"
#include "cpu/run.h"
#include "cpu/traffic.h"

namespace ndops::cpu {
namespace {

/// The most keys that a tile's first fold gives, so that they stay in L1.
constexpr int64_t kKeyBytes = 16 << 10;
/// The most input in a tile that is read in place.
constexpr int64_t kInPlaceTileBytes = 1 << 20;

/// What the first fold reads: inputs where they lie, or else the program's results.
///
/// The maximum of a Maximum is the larger of its operands' maxima, so a program of such steps is
/// no more than a list of inputs to fold.
struct Source {
  Ref terms[kMaxInputs];
  int num_terms = 0;              ///< None, unless in place.
  const Keying* pairs = nullptr;  ///< Set if the input is bytes of float4.

  explicit Source(const Plan& plan) {
    if (!split(plan, plan.result) || !lies_well(plan)) num_terms = 0;
  }
  bool in_place() const { return num_terms > 0; }
  Keying keying(const Plan& plan, Sign sign) const {
    return pairs ? *pairs : keying_for(plan, sign);
  }

 private:
  static bool lies_well(const Plan& plan) {
    const int64_t* strides = plan.in[0].stride;
    if (is_coded(plan, plan.dtype) || plan.converts() || strides[plan.rank - 1] > kSparsest)
      return false;
    Loops loops;
    reduction_loops(plan, plan.extent, strides, loops);
    return folds_well(loops, lane_bytes(plan.dtype));
  }

  /// The inputs must all lie alike.
  bool split(const Plan& plan, Ref ref) {
    if (ref.value >= plan.num_inputs) {
      const Step& step = plan.steps[ref.value - plan.num_inputs];
      return ref.sign == Sign::keep && step.order == plan.order && split(plan, step.a) &&
             split(plan, step.b);
    }
    const int64_t* strides = plan.in[ref.value].stride;
    if (num_terms == kMaxInputs || !can_key(plan, ref.sign)) return false;
    terms[num_terms++] = ref;
    return std::equal(strides, strides + plan.rank, plan.in[0].stride,
                      [](int64_t a, int64_t b) { return a == b && a > 0; });
  }
};

/// The longest reduced loop costs no keys, so it can be as long as the threads allow.
TileShape in_place_tile(const Plan& plan, int threads) {
  int first = -1;
  for (int axis = 0; axis < plan.rank; ++axis) {
    if (plan.out.stride[axis] == 0 && (first < 0 || plan.extent[axis] > plan.extent[first]))
      first = axis;
  }
  const int64_t width = lane_bytes(plan.dtype) * plan.in[0].stride[plan.rank - 1];
  const int64_t budget = std::min(kInPlaceTileBytes / width,
                                  threads == 1 ? plan.size() : plan.size() * 5 / 4 / threads);
  TileShape shape(plan);
  int64_t keys = 1;
  for (int axis = plan.rank; axis-- > 0;) {
    const int64_t extent = plan.extent[axis];
    int64_t most = extent * shape.elements <= budget ? extent : budget / shape.elements;
    if (axis != first && most * keys * width > kKeyBytes) most = kKeyBytes / (keys * width);
    shape.widen(plan, axis, most, threads);
    if (axis != first) keys *= shape.size[axis];
    if (axis <= first && shape.size[axis] < extent) break;
  }
  return shape;
}

/// The time that a byte takes in cache, as a multiple of that in a plain read.
int effort(const Plan& plan, const Source& source) {
  const bool long_runs = plan.extent[plan.rank - 1] * lane_bytes(plan.dtype) >= 512;
  return source.in_place() && long_runs ? 1 : 2;
}

void merge_keys(Run keys, const std::byte* more, DType dtype) {
  pick_winners(keys, {keys.to, 0}, {more, 0}, dtype, Step{});
}

/// One thread's share of a reduction.
class Folder {
 public:
  Folder(const Plan& plan, const Source& source, Scratch& scratch, int64_t tile_elements,
         int64_t key_bytes, const Traffic& traffic)
      : plan_(plan),
        source_(source),
        width_(lane_bytes(plan.out_dtype)),
        ahead_(traffic.ahead),
        evaluator_(plan, scratch, source.in_place() ? 0 : tile_elements, traffic.ahead_each),
        lanes_(scratch.take(source.in_place() ? 0 : tile_elements * width_)),
        more_(scratch.take(key_bytes)) {
    for (std::byte*& stage : stages_)
      stage = scratch.take((source.in_place() ? kSparsest : 1) * key_bytes);
  }

  /// Puts the keys of the tile's outputs in `keys`, or merges them in.
  void fold_tile(const Tile& tile, Run keys, bool merge) {
    const auto fold_from = [&](Input from, const int64_t* strides, Sign sign) {
      Loops loops;
      reduction_loops(plan_, tile.extent(), strides, loops);
      fold_box(loops, width_, from, source_.keying(plan_, sign), merge ? more_ : keys.to, stages_);
      if (std::exchange(merge, true)) merge_keys(keys, more_, plan_.out_dtype);
    };
    for (const Ref& term : std::span(source_.terms, source_.num_terms)) {
      const Operand& x = plan_.in[term.value];
      fold_from({x.data + tile.offset(x) * width_, ahead_}, x.stride, term.sign);
    }
    if (source_.in_place()) return;
    const auto [early, late] = split_sign(plan_);
    fold_from({evaluator_.evaluate(tile, early, {lanes_, tile.elements() * width_}).data, 0},
              tile.dense(), late);
  }

 private:
  const Plan& plan_;
  const Source& source_;
  int width_;
  int64_t ahead_;
  Evaluator evaluator_;
  std::byte *lanes_, *more_;
  std::byte* stages_[2];
};

class Reduction {
 public:
  Reduction(const Plan& plan, const Source& source)
      : plan_(plan),
        source_(source),
        traffic_(plan),
        threads_(threads_for(traffic_.total * effort(plan, source))),
        shape_(source_.in_place() ? in_place_tile(plan, threads_)
                                  : buffered_tile(plan, traffic_.stream, threads_)),
        key_bytes_(std::min(shape_.elements * lane_bytes(plan.out_dtype),
                            source_.in_place() ? kKeyBytes : Scratch::kTileBytes)),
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
    Work work(groups, traffic_.total, threads_);
    work.run([&](int part) {
      warm_up(work);
      Scratch scratch;
      Folder folder(plan_, source_, scratch, shape_.elements, key_bytes_, traffic_);
      std::byte* keys = scratch.take(key_bytes_);
      Writer writer(plan_, keys, traffic_.stream);
      Tile tile(plan_, tiling_);
      work.claim(part, [&](int64_t begin, int64_t end) {
        for (tile.seek(begin * tiling_.per_output); begin < end; ++begin) {
          const Run out = writer.begin(tile);
          for (int64_t i = 0; i < tiling_.per_output; ++i, tile.next()) {
            folder.fold_tile(tile, {keys, out.bytes}, i > 0);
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
    Work work(tiling_.per_output, traffic_.total / groups,
              static_cast<int>(std::min<int64_t>(threads_, Scratch::kTileBytes / slot)));
    std::byte* partial = shared.take(work.parts() * slot);
    work.run([&](int part) {
      warm_up(work);
      Scratch scratch;
      Folder folder(plan_, source_, scratch, shape_.elements, key_bytes_, traffic_);
      Tile tile(plan_, tiling_);
      bool merge = false;
      work.claim(part, [&](int64_t begin, int64_t end) {
        for (tile.seek(first + begin); begin < end; ++begin, tile.next()) {
          folder.fold_tile(tile, {partial + part * slot, out.bytes}, std::exchange(merge, true));
        }
      });
    });
    for (int part = 1; part < work.parts(); ++part) {
      merge_keys({partial, out.bytes}, partial + part * slot, plan_.out_dtype);
    }
    write(writer, out, partial);
  }

  void warm_up(const Work& work) const {
    warm(plan_, work, source_, source_.num_terms, shape_.elements, tiling_);
  }

  void write(Writer& writer, Run out, const std::byte* keys) const {
    keys_to_lanes(out, keys, plan_.out_dtype, plan_.order);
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
  if (plan.num_steps > 0 || plan.out.stride[plan.rank - 1] != 0) return false;
  Plan bytes = plan;
  if (!pair_nibbles(bytes)) return false;
  bytes.result.sign = Sign::keep;
  Keying keying = {.kind = Keying::Kind::pairs, .order = plan.order};
  for (int code = 0; code < 16; ++code) {
    const auto lane =
        SignMasks<int8_t>(plan.result.sign).apply(static_cast<int8_t>(code << 4), true);
    keying.table[code] = plan.order.key(lane);
  }
  Source source(bytes);
  source.pairs = &keying;
  Reduction(bytes, source).run();
  return true;
}

}  // namespace

void run_reduce(const Plan& plan) {
  if (run_small(plan)) return;
  if (bits(plan.dtype) != 4 || !reduce_pairs(plan)) Reduction(plan, Source(plan)).run();
}

}  // namespace ndops::cpu
