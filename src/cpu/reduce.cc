// Reductions: each tile is folded down to its outputs' keys, and tiles that share outputs are
// merged.

#include "cpu/evaluator.h"
#include "cpu/folds.h"
#include "cpu/keying.h"
#include "cpu/pool.h"
#include "cpu/route.h"

namespace ndops::cpu {
namespace {

/// What the first fold reads: inputs where they lie, or else the program's results.
struct Source {
  Ref terms[kMaxInputs];
  int num_terms = 0;              ///< None, unless in place.
  const Keying* pairs = nullptr;  ///< Set if the input is bytes of float4.

  bool in_place() const { return num_terms > 0; }
  Keying keying(const Plan& plan, Sign sign) const {
    return pairs ? *pairs : keying_for(plan, sign);
  }

  /// The maximum of a Maximum is the larger of its operands' maxima, so a program of such steps is
  /// no more than a list of inputs to fold; likewise for minima. Lists them, or returns false if
  /// there is any other step, or the inputs do not all have the same positive strides.
  bool list_terms(const Plan& plan) {
    terms[0] = plan.program.result;
    num_terms = 1;
    for (int i = 0; i < num_terms;) {
      const Ref ref = terms[i];
      if (ref.is_input()) {
        const Operand& x = plan.in[ref.value];
        const auto alike = [](int64_t a, int64_t b) { return a == b && a > 0; };
        if (x.is_packed() || !can_key(plan, ref.sign) ||
            !std::equal(x.stride, x.stride + plan.rank, plan.in[0].stride, alike)) {
          return false;
        }
        ++i;
        continue;
      }
      const Step& step = plan.program.steps[ref.step()];
      if (ref.sign != Sign::keep || as_extremum(step.op) != plan.program.reduction ||
          step.to != plan.out.dtype || num_terms == kMaxInputs) {
        return false;
      }
      terms[i] = step.a;
      terms[num_terms++] = step.b;
    }
    return true;
  }
};

/// The first fold removes the longest reduced loop, so that adds no keys, and can be as long as the
/// threads allow. The other loops are cut to keep the keys in L1.
TileShape in_place_tile(const Plan& plan, int threads) {
  int first = -1;
  for (int axis = 0; axis < plan.rank; ++axis) {
    if (plan.out.stride[axis] == 0 && (first < 0 || plan.extent[axis] > plan.extent[first]))
      first = axis;
  }
  const int64_t width = lane_bytes(plan.out.dtype) * plan.in[0].stride[plan.rank - 1];
  const int64_t budget = std::min<int64_t>(
      kInPlaceTileBytes / width,
      threads == 1 ? plan.size() : static_cast<int64_t>(plan.size() * kInPlaceShare / threads));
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

/// The time that a byte takes in cache, as a multiple of that in a bare read.
double effort(const Plan& plan, const Source& source) {
  const bool long_runs = plan.extent[plan.rank - 1] * lane_bytes(plan.out.dtype) >= kShortRowBytes;
  return source.in_place() && long_runs ? 1 : kBufferEffort;
}

/// One thread's share of a reduction.
class Folder {
 public:
  Folder(const Plan& plan, const Source& source, Scratch& scratch, int64_t tile_elements,
         int64_t key_bytes, const Traffic& traffic)
      : plan_(plan),
        source_(source),
        width_(lane_bytes(plan.out.dtype)),
        ahead_(traffic.ahead),
        level_(traffic.level),
        more_(scratch.take(key_bytes + kKeyOverrun)) {
    for (std::byte*& stage : stages_) {
      stage = scratch.take((source.in_place() ? kSparsestColumns : 1) * key_bytes + kKeyOverrun);
    }
    if (source.in_place()) return;
    evaluator_.emplace(plan, scratch, tile_elements, traffic);
    lanes_ = scratch.take(tile_elements * width_);
  }

  /// Puts the keys of the tile's outputs in `keys`, or merges them in.
  void fold_tile(const Tile& tile, Run keys, bool merge) {
    const auto fold_from = [&](const Input& from, const int64_t* strides, Sign sign) {
      Loops loops;
      reduction_loops(plan_, tile.extent(), strides, loops);
      fold_box(loops, width_, from, source_.keying(plan_, sign), merge ? more_ : keys.to, stages_);
      if (std::exchange(merge, true)) merge_keys(keys, more_, width_);
    };
    for (const Ref& term : std::span(source_.terms, source_.num_terms)) {
      const Operand& x = plan_.in[term.value];
      fold_from({x.data + tile.offset(x) * width_, ahead_, level_}, x.stride, term.sign);
    }
    if (source_.in_place()) return;
    const Input lanes = evaluator_->evaluate(tile, {lanes_, tile.elements() * width_});
    fold_from({lanes.data}, tile.dense(), plan_.program.result.sign);
  }

 private:
  const Plan& plan_;
  const Source& source_;
  int width_;
  int64_t ahead_;
  Level level_;
  std::byte *lanes_ = nullptr, *more_;
  std::byte* stages_[2];
  std::optional<Evaluator> evaluator_;
};

class Reducer {
 public:
  Reducer(const Plan& plan, const Source& source)
      : plan_(plan),
        source_(source),
        traffic_(plan),
        threads_(threads_for(traffic_.total * effort(plan, source))),
        shape_(source_.in_place() ? in_place_tile(plan, threads_)
                                  : buffered_tile(plan, traffic_.stream, threads_)),
        key_bytes_(std::min(shape_.elements * lane_bytes(plan.out.dtype),
                            source_.in_place() ? kKeyBytes : Scratch::kTileSpace)),
        tiling_(plan, shape_) {}

  void run() const {
    const int64_t groups = tiling_.count == 1 ? 1 : tiling_.count / tiling_.per_output;
    if (tiling_.per_output < threads_ || groups >= kPlentyPerThread * threads_ ||
        groups % threads_ == 0) {
      return share_outputs(groups);
    }
    for (int64_t group = 0; group < groups; ++group) share_inputs(group, groups);
  }

 private:
  /// Each thread takes whole groups of tiles that share their outputs.
  [[gnu::noinline]] void share_outputs(int64_t groups) const {
    Work work(groups, traffic_.total, threads_);
    work.run([&](int part) {
      prefetch(work);
      StackScratch scratch;
      Folder folder(plan_, source_, scratch, shape_.elements, key_bytes_, traffic_);
      std::byte* keys = scratch.take(key_bytes_ + kKeyOverrun);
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
  [[gnu::noinline]] void share_inputs(int64_t group, int64_t groups) const {
    const int64_t first = group * tiling_.per_output;
    Scratch shared;
    Writer writer(plan_, shared.take(key_bytes_), false);
    Tile start(plan_, tiling_);
    start.seek(first);
    const Run out = writer.begin(start);
    const int64_t slot = Scratch::padded(out.bytes + kKeyOverrun);
    Work work(tiling_.per_output, traffic_.total / groups,
              static_cast<int>(std::min<int64_t>(threads_, Scratch::kTileSpace / slot)));
    Scratch partials;
    std::byte* partial = partials.take(work.parts() * slot);
    work.run([&](int part) {
      prefetch(work);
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
      merge_keys({partial, out.bytes}, partial + part * slot, lane_bytes(plan_.out.dtype));
    }
    write(writer, out, partial);
  }

  void prefetch(const Work& work) const {
    prefetch_job(plan_, work, source_, source_.num_terms, shape_.elements, tiling_);
  }

  void write(Writer& writer, Run out, std::byte* keys) const {
    keys_to_elements(plan_, out, keys);
    writer.finish({out.to});
  }

  const Plan& plan_;
  Source source_;
  Traffic traffic_;
  int threads_;
  TileShape shape_;
  int64_t key_bytes_;
  Tiling tiling_;
};

}  // namespace

bool can_reduce_in_place(const Plan& plan) {
  const int64_t* strides = plan.in[0].stride;
  if (strides[plan.rank - 1] > kSparsestColumns || !Source().list_terms(plan)) return false;
  Loops loops;
  reduction_loops(plan, plan.extent, strides, loops);
  return folds_well(loops, lane_bytes(plan.out.dtype));
}

void reduce_in_place(const Plan& plan) {
  Source source;
  source.list_terms(plan);
  Reducer(plan, source).run();
}

void reduce_tiles(Plan& plan) {
  leave_a_keyable_sign(plan);
  Reducer(plan, Source()).run();
}

/// Both codes of each byte go to one output, so a table gives their keys, with any sign action.
void reduce_pairs(Plan& plan) {
  Keying keying = {.kind = Keying::Kind::pairs, .order = plan.order()};
  const SignMasks<int8_t> sign(std::exchange(plan.program.result.sign, Sign::keep));
  for (int code = 0; code < 16; ++code) {
    keying.table[code] = keying.order.key(sign.apply(static_cast<int8_t>(code << 4), true));
  }
  pair_nibbles(plan);
  Source source = {.pairs = &keying};
  if (can_reduce_in_place(plan)) source.list_terms(plan);
  Reducer(plan, source).run();
}

}  // namespace ndops::cpu
